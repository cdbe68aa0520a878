#include "formats/recovery/conversion.hpp"

#include <fcntl.h>
#include <sys/resource.h>
#include <tbb/parallel_for_each.h>
#include <tbb/task_arena.h>
#include <unistd.h>

#include <set>

#include "formats/journal/job/thread_scanner.hpp"
#include "formats/journal/read/state_snapshot.hpp"
#include "formats/otf2/names.hpp"
#include "formats/otf2/write/global_definitions.hpp"

namespace landfall::formats::recovery {
namespace {

namespace fs = std::filesystem;
namespace write = otf2::write;
using journal::Liveness;

/// Each thread has a few files open, so this many stay within `ulimit -n 256`.
constexpr int most_threads = 48;

/// Merges the catalogs in the order of the shards, which gives the same numbering as one shard.
write::Catalog::Contents merged(write::Catalog::Contents own, const shards::Exchange& exchange) {
  return exchange.reduce(std::move(own), [](auto& sum, const auto& more) {
    write::Catalog both;
    both.merge(sum);
    both.merge(more);
    sum = both.contents();
  });
}

/// Opens the executable through /proc, which still works after a new build has replaced the file.
int open_running_program(const std::vector<pid_t>& processes, const journal::Module& module) {
  for (const pid_t process : processes) {
    const int descriptor =
        open(("/proc/" + std::to_string(process) + "/exe").c_str(), O_RDONLY | O_CLOEXEC);
    if (module.has_size_and_date_of(descriptor)) {
      return descriptor;
    }
    if (descriptor >= 0) {
      close(descriptor);
    }
  }
  return -1;
}

/// The segments of running ranks stay open until they have been read.
void allow_all_descriptors() {
  if (rlimit limit{}; getrlimit(RLIMIT_NOFILE, &limit) == 0) {
    limit.rlim_cur = limit.rlim_max;
    setrlimit(RLIMIT_NOFILE, &limit);
  }
}

/// Which threads of a rank on this host are awake, where that decides whether it can go on.
std::optional<journal::AwakeThreads> scan_threads(const JobScan::Rank& rank) try {
  if (!rank.check.process) {
    return std::nullopt;
  }
  const journal::ThreadCensus census =
      journal::read_state(rank.records_folder / journal::state_name(rank.identity.rank),
                          journal::RequestList::unwanted)
          .census;
  return census.level > journal::ThreadLevel::one_at_a_time
             ? journal::ThreadScanner::scan_twice(*rank.check.process, census)
             : std::nullopt;
} catch (const journal::Error&) {
  return std::nullopt;  // The snapshot meets the same error, and tells the user.
}

}  // namespace

Conversion::Conversion(const journal::JobFolder& job, const model::Selection& selection,
                       const model::Progress& progress, const shards::Exchange& exchange)
    : job_(job),
      progress_(progress),
      exchange_(exchange),
      scan_(scan_job(job, selection, exchange)) {
  merge_definitions();
  if (any_rank_may_drop_) {
    allow_all_descriptors();
  }
}

/// Definitions that are read after the scan cover all that was recorded before its cut.
void Conversion::merge_definitions() {
  write::Catalog own;
  std::vector<pid_t> running_here;
  for (const auto& [number, rank] : scan_.ranks) {
    progress_.step("Reading definitions",
                   static_cast<double>(defined_.size()) / static_cast<double>(scan_.ranks.size()));
    journal::Definitions definitions = read_definitions(job_, number);
    definitions.sampled_code = journal::SampleLog::read(rank.records_folder, number).code;
    if (definitions.author && rank.check.is_on_this_host &&
        rank.check.liveness == Liveness::running) {
      running_here.push_back(definitions.author->process);
    }
    Defined& defined = defined_[number];
    any_rank_may_drop_ = any_rank_may_drop_ || write::may_drop(definitions);
    defined = {own.add(definitions), {}, definitions.damage, definitions.is_cut_short};
    const bool is_first = number == scan_.first.identity.rank;
    defined.described.describe(
        definitions, is_first ? std::vector<journal::Property>() : scan_.first.properties);
  }
  any_rank_may_drop_ = exchange_.any(any_rank_may_drop_);
  catalog_.merge(merged(own.contents(), exchange_));
  const write::Renumbering to_job = catalog_.merge(own.contents());
  const auto open_mapped = [&](const journal::Module& module) {
    return open_running_program(running_here, module);
  };
  const write::Renumbering to_archive = exchange_.from_first(
      exchange_.is_first() ? catalog_.resolve(open_mapped) : write::Renumbering());
  for (auto& [number, defined] : defined_) {
    defined.ids = to_archive(to_job(std::move(defined.ids)));
  }
}

RankResult Conversion::convert_rank(
    std::uint32_t number, const std::function<RankResult(std::uint32_t, RankInput*)>& convert) {
  if (!scan_.ranks.contains(number)) {
    return convert(number, nullptr);
  }
  const JobScan::Rank& rank = scan_.ranks.at(number);
  Defined& defined = defined_.at(number);
  // Scan the threads before the snapshot, so that it shows every call that they made up to the
  // scan.
  const std::optional<journal::AwakeThreads> awake = scan_threads(rank);
  RankInput input{{rank.records_folder, number, rank.check.liveness},
                  std::move(defined.ids),
                  scan_.clocks.at(rank.identity.clock_domain)};
  write::RankSnapshot& snapshot = input.snapshot;
  snapshot.wants_totals = any_rank_may_drop_;
  snapshot.cut_ns = scan_.cut_ns;
  if (awake) {
    snapshot.state.census.scanned_at = UINT64_MAX;
    snapshot.state.census.awake = *awake;
  }
  // A full disk, or a write that is under way, cuts the last entry short. No record uses it yet.
  const bool may_be_cut_short =
      snapshot.state.phase == journal::Phase::stopped || snapshot.liveness == Liveness::running;
  if (!defined.damage.empty() && !(may_be_cut_short && defined.is_cut_short)) {
    snapshot.damage.push_back(defined.damage);
  }

  const bool has_records = !snapshot.threads.empty();
  RankResult result = convert(number, &input);
  result.host = std::move(defined.described.host);
  result.properties = std::move(defined.described.properties);
  if (!result.other_threads.empty()) {
    result.properties.push_back({otf2::rank_property::other_threads, result.other_threads});
  }
  if (rank.is_node_local() && !has_records) {
    result.warnings = {"Journals are on the host " + rank.identity.host + ", in " +
                       rank.records_folder.string() + ": copy those files into " +
                       fs::canonical(job_.path()).string() + '.'};
  } else if (result.damaged && rank.check.liveness != Liveness::ended) {
    result.warnings.emplace_back(
        "The files of a rank that is still running can seem damaged while it starts, or when they "
        "are read from another host.");
  }
  if (number == scan_.first.identity.rank) {
    result.warnings.insert(result.warnings.end(), scan_.warnings.begin(), scan_.warnings.end());
  }
  return result;
}

void Conversion::convert_ranks(
    const std::function<RankResult(std::uint32_t, RankInput*)>& convert) {
  const std::vector<std::uint32_t> own = scan_.own_ranks();
  for (const std::uint32_t rank : own) {
    results_[rank] = {};
  }
  tbb::task_arena arena(std::min(tbb::this_task_arena::max_concurrency(), most_threads));
  arena.execute([&] {
    tbb::parallel_for_each(
        own, [&](std::uint32_t rank) { results_.at(rank) = convert_rank(rank, convert); });
  });
}

void Conversion::write_definitions(const fs::path& archive) {
  shards::PerShard<std::vector<RankResult>> outgoing(exchange_.size());
  for (const auto& [rank, result] : results_) {
    outgoing.front().push_back(result);
  }
  std::vector<RankResult> all;
  std::set<std::string> seen;
  for (std::vector<RankResult>& of_shard : exchange_.all_to_all(std::move(outgoing))) {
    for (RankResult& result : of_shard) {
      for (const std::string& warning : result.warnings) {
        if (seen.insert(warning).second) {
          warnings_.push_back(warning);
        }
      }
      all.push_back(std::move(result));
    }
  }
  if (exchange_.is_first()) {
    write::finish_archive(archive, catalog_, all);
  }
}

}  // namespace landfall::formats::recovery
