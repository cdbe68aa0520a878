#include "formats/recovery/job_scan.hpp"

#include <algorithm>
#include <chrono>
#include <thread>

#include "formats/balance.hpp"
#include "formats/journal/layout/segments.hpp"
#include "formats/otf2/write/rank_result.hpp"

namespace landfall::formats::recovery {
namespace {

namespace fs = std::filesystem;
using namespace std::chrono_literals;
using journal::Liveness;

/// NTP seldom holds the hosts of a cluster closer together than this.
constexpr std::uint64_t least_wall_clock_error_ns = 1'000'000;
/// How long to wait after the cut before reading any file. It covers the error of a clock's rate
/// since its last reading.
constexpr auto time_after_cut = 10ms;
/// A rank that makes calls, or is sampled, changes its files within this time. One whose lock and
/// process cannot be seen, and whose files do not change, stays undetermined.
constexpr auto time_to_show_life = 250ms;
/// Checking a journal is about this many times as quick as loading it.
constexpr std::uint64_t checks_per_loading = 8;

std::uint64_t wall_clock_ns(std::chrono::nanoseconds ago = {}) {
  const std::chrono::nanoseconds now = std::chrono::system_clock::now().time_since_epoch();
  return static_cast<std::uint64_t>((now - ago).count());
}

/// Counts only files in the job's folder, since node-local folders are not known yet.
std::uint64_t bytes_of_records(const journal::JobFolder& job, std::uint32_t rank) {
  const fs::path folder = job.folder_with(rank, journal::state_name(rank));
  std::uint64_t bytes = 0;
  for (std::uint32_t thread = 0;; ++thread) {
    const fs::path file = folder / journal::thread_name(rank, thread);
    std::error_code error;
    const std::uint64_t size = fs::file_size(file, error);
    if (error) {
      return bytes;
    }
    bytes += size;
    for (const auto& segment : fs::directory_iterator(journal::segments_folder(file), error)) {
      const std::uint64_t more = segment.file_size(error);
      bytes += error ? 0 : more;
    }
  }
}

/// The ranks that have any file. One shard lists the folder, which can have a million names.
std::vector<std::uint32_t> listed_ranks(const journal::JobFolder& job,
                                        const shards::Exchange& exchange) {
  std::vector<std::uint32_t> ranks;
  if (exchange.is_first()) {
    for (const auto& [rank, names] : job.files()) {
      ranks.push_back(rank);
    }
  }
  return exchange.from_first(std::move(ranks));
}

/// A rank, as its definitions show it.
struct ScannedRank {
  JobScan::Rank rank;
  journal::HostClock clock;
};

ScannedRank scan_rank(const journal::JobFolder& job, const journal::Definitions& definitions,
                      journal::Sharing sharing) {
  const journal::Identity& identity = definitions.identity;
  const fs::path path = job.definitions_of(identity.rank);
  const journal::HostClock clock{definitions.clock_pairs};
  try {
    journal::ClockMap{clock};
  } catch (const journal::Error& error) {
    throw definitions.damage.empty() ? journal::Error(path, error.what())
                                     : journal::Error(definitions.damage);
  }
  return {{identity,
           journal::check_process(journal::File::open(path), identity.host, definitions.author,
                                  sharing),
           records_folder_of(job, identity)},
          clock};
}

/// Keeps the readings that reach furthest. Ranks that share a clock must share one mapping of it,
/// so that the order of their events is kept.
void keep_longest(journal::HostClock& clock, const journal::HostClock& other) {
  if (clock.pairs.empty() || other.pairs.back().tick > clock.pairs.back().tick) {
    clock = other;
  }
}

/// Reads the definitions of `own`, and adds what all shards have found in theirs.
void add_ranks(const journal::JobFolder& job, const std::vector<std::uint32_t>& own, JobScan& scan,
               const shards::Exchange& exchange) {
  const journal::Sharing sharing = journal::sharing_of(journal::File::open(job.path()));
  std::vector<ScannedRank> scanned;
  std::optional<JobScan::FirstRank> first;
  for (const std::uint32_t rank : own) {
    try {
      const journal::Definitions definitions = read_definitions(job, rank);
      scanned.push_back(scan_rank(job, definitions, sharing));
      if (!first) {
        first = {definitions.identity, otf2::write::properties_of(definitions)};
      }
    } catch (const journal::Error& error) {
      scan.unreadable[rank] = error.what();
    }
  }
  scan.first = exchange.first_of(first).value_or(JobScan::FirstRank());

  for (const auto& [rank, clock] : scanned) {
    const std::uint32_t number = rank.identity.rank;
    if (rank.identity.world_size == scan.world_size()) {
      scan.ranks[number] = rank;
      keep_longest(scan.clocks[rank.identity.clock_domain], clock);
    } else {
      const fs::path path = job.definitions_of(number);
      scan.unreadable[number] = journal::Error(path, "it belongs to a job of another size").what();
    }
  }
  scan.readable = exchange.sum(scan.ranks.size());
  scan.unreadable =
      exchange.reduce(std::move(scan.unreadable), [](auto& all, auto&& more) { all.merge(more); });
  scan.clocks = exchange.reduce(std::move(scan.clocks), [](auto& all, const auto& more) {
    for (const auto& [domain, clock] : more) {
      keep_longest(all[domain], clock);
    }
  });
}

/// Ranks leave MPI_Init, and read their second pair, at about the same moment.
std::uint64_t left_init_ns(const journal::HostClock& clock) {
  return static_cast<std::uint64_t>(clock.pairs[1].wall_ns);
}

void estimate_clock_errors(JobScan& scan) {
  const std::uint64_t first = scan.first.identity.clock_domain;
  for (auto& [domain, clock] : scan.clocks) {
    if (domain != first) {
      const auto [early, late] =
          std::minmax({left_init_ns(scan.clocks[first]), left_init_ns(clock)});
      clock.error_ns = least_wall_clock_error_ns + (late - early);
    }
  }
  if (scan.clocks.size() > 1) {
    scan.warnings.emplace_back(
        "The hosts' clocks were not compared, as they are in MPI_Finalize: times on different "
        "hosts agree only as well as their wall clocks do.");
  }
}

/// The bytes of a rank's files that change with every call, while it waits in Open MPI, and while
/// it is sampled.
std::string signs_of_life(const JobScan::Rank& rank) {
  std::string signs;
  const std::uint32_t number = rank.identity.rank;
  for (const std::string& name : {journal::state_name(number), journal::thread_name(number, 0)}) {
    std::array<char, sizeof(journal::ThreadHead::Status)> start{};
    try {
      journal::File::open(rank.records_folder / name).read_at(0, start.data(), start.size());
    } catch (const journal::Error&) {
      // The conversion meets the same error, and tells the user.
    }
    signs.append(start.data(), start.size());
  }
  std::error_code ignored;
  return signs + std::to_string(
                     fs::file_size(rank.records_folder / journal::samples_name(number), ignored));
}

/// A rank whose lock and process cannot be seen from here is running if its files change.
void watch_undetermined_ranks(JobScan& scan) {
  std::map<std::uint32_t, std::string> before;
  for (const auto& [number, rank] : scan.ranks) {
    if (rank.check.liveness == Liveness::undetermined) {
      before[number] = signs_of_life(rank);
    }
  }
  if (!before.empty()) {
    std::this_thread::sleep_for(time_to_show_life);
  }
  for (const auto& [number, signs] : before) {
    if (JobScan::Rank& rank = scan.ranks[number]; signs_of_life(rank) != signs) {
      rank.check.liveness = Liveness::running;
    }
  }
}

/// `began_ns` precedes all checks of the ranks, so every rank that was found running was alive at
/// that time.
void choose_cut(JobScan& scan, std::uint64_t began_ns, const shards::Exchange& exchange) {
  bool is_running = false;
  bool may_be_stale = false;
  for (const auto& [number, rank] : scan.ranks) {
    is_running |= rank.check.liveness == Liveness::running;
    may_be_stale |= rank.check.liveness == Liveness::running && rank.check.may_be_stale;
  }
  if (!exchange.any(is_running)) {
    return;
  }
  may_be_stale = exchange.any(may_be_stale);
  std::uint64_t error_ns = 0;
  std::uint64_t all_began_ns = 0;
  for (const auto& [domain, clock] : scan.clocks) {
    error_ns = std::max(error_ns, clock.error_ns);
    all_began_ns = std::max(all_began_ns, left_init_ns(clock));
  }
  const std::uint64_t whole_until_ns =
      exchange.least(may_be_stale ? wall_clock_ns(longest_staleness) : began_ns);
  scan.cut_ns = std::max(all_began_ns, whole_until_ns - std::min(error_ns, whole_until_ns));
  if (may_be_stale) {
    scan.warnings.push_back(
        "This file system can show other hosts' journals late, so the job is shown as it stood " +
        std::to_string(longest_staleness.count()) + " s ago.");
  }
  std::this_thread::sleep_for(time_after_cut);
}

}  // namespace

fs::path records_folder_of(const journal::JobFolder& job, const journal::Identity& identity) {
  const std::string state = journal::state_name(identity.rank);
  const fs::path here = job.folder_with(identity.rank, state);
  std::error_code ignored;
  return identity.local_folder.empty() || fs::exists(here / state, ignored)
             ? here
             : fs::path(identity.local_folder);
}

journal::Definitions read_definitions(const journal::JobFolder& job, std::uint32_t rank) {
  const fs::path path = job.definitions_of(rank);
  journal::Definitions definitions =
      journal::parse_definitions(journal::File::open(path).read_all(), path);
  if (definitions.identity.rank != rank) {
    throw journal::Error(path, "it belongs to another rank");
  }
  return definitions;
}

std::vector<std::uint32_t> JobScan::own_ranks() const {
  std::vector<std::uint32_t> own;
  for (std::uint32_t rank = 0; rank < world_size(); ++rank) {
    if (sharding.of_rank.empty() || sharding.of_rank[model::Rank(rank)] == sharding.own) {
      own.push_back(rank);
    }
  }
  return own;
}

JobScan scan_job(const journal::JobFolder& job, const model::Selection& selection,
                 const shards::Exchange& exchange) {
  const std::uint64_t began_ns = wall_clock_ns();
  const std::vector<std::uint32_t> listed = listed_ranks(job, exchange);
  const auto work_for = [&](model::Rank place) {
    const std::uint32_t rank = listed[place.index()];
    const bool is_selected = rank < journal::most_ranks && selection.includes(model::Rank(rank));
    return 1 + bytes_of_records(job, rank) / (is_selected ? 1 : checks_per_loading);
  };
  const model::Sharding of_listed = balance(listed.size(), work_for, exchange);
  std::vector<std::uint32_t> own;
  for (std::size_t place = 0; place < listed.size(); ++place) {
    if (exchange.is_alone() || of_listed.of_rank[model::Rank(place)] == exchange.own()) {
      own.push_back(listed[place]);
    }
  }

  JobScan scan;
  add_ranks(job, own, scan, exchange);
  if (scan.readable == 0) {
    throw scan.unreadable.empty() ? journal::Error(job.path(), "no rank has recorded anything")
                                  : journal::Error(scan.unreadable.begin()->second);
  }
  scan.sharding.own = exchange.own();
  // A rank without files goes to the shard of the next rank that has some, or else of the last.
  for (std::uint32_t rank = 0; !exchange.is_alone() && rank < scan.world_size(); ++rank) {
    const auto place = std::lower_bound(listed.begin(), listed.end() - 1, rank) - listed.begin();
    scan.sharding.of_rank.push_back(
        of_listed.of_rank[model::Rank(static_cast<std::size_t>(place))]);
  }
  for (const auto& [rank, cause] : scan.unreadable) {
    scan.warnings.push_back(cause + "; rank " + std::to_string(rank) + " is left out.");
  }
  estimate_clock_errors(scan);
  watch_undetermined_ranks(scan);
  choose_cut(scan, began_ns, exchange);
  return scan;
}

}  // namespace landfall::formats::recovery
