#include "formats/otf2/write/recovery.hpp"

#include <chrono>
#include <map>
#include <set>

#include "formats/journal/environment.hpp"
#include "formats/journal/layout.hpp"
#include "formats/otf2/write/global_definitions.hpp"
#include "formats/otf2/write/rank_converter.hpp"

namespace landfall::formats::otf2::write {
namespace {

namespace fs = std::filesystem;
using journal::Definitions;

/// NTP seldom holds the hosts of a cluster closer together than this.
constexpr std::uint64_t least_wall_clock_error_ns = 1'000'000;

Definitions read_definitions(const fs::path& folder, std::uint32_t rank) {
  const fs::path path = folder / journal::definitions_name(rank);
  Definitions definitions = journal::parse_definitions(journal::File::open(path).read_all(), path);
  if (definitions.identity.rank != rank) {
    throw journal::Error(path, "it belongs to another rank");
  }
  return definitions;
}

/// What a first pass over the definitions files shows.
class Survey {
 public:
  explicit Survey(const journal::JobFolder& job) {
    for (const std::uint32_t rank : job.ranks()) {
      try {
        add(read_definitions(job.path(), rank), job.path() / journal::definitions_name(rank));
      } catch (const journal::Error& error) {
        unreadable[rank] = error.what();
      }
    }
    if (identities.empty()) {
      throw unreadable.empty() ? journal::Error(job.path(), "no rank has recorded anything")
                               : journal::Error(unreadable.begin()->second);
    }
    estimate_clock_errors();
  }

  std::uint32_t world_size = 0;
  std::map<std::uint32_t, journal::Identity> identities;
  std::map<std::uint32_t, std::string> unreadable;
  std::map<std::uint64_t, journal::HostClock> clocks;  ///< By clock domain.

 private:
  void add(const Definitions& definitions, const fs::path& path) {
    const journal::HostClock own{definitions.clock_pairs};
    try {
      journal::ClockMap{own};
    } catch (const journal::Error& error) {
      throw journal::Error(path, error.what());
    }
    if (world_size != 0 && definitions.identity.world_size != world_size) {
      throw journal::Error(path, "it belongs to a job of another size");
    }
    world_size = definitions.identity.world_size;
    identities[definitions.identity.rank] = definitions.identity;

    // Ranks that share a clock share one map of it, so that no order among them is disturbed.
    journal::HostClock& clock = clocks[definitions.identity.clock_domain];
    if (clock.pairs.empty() || own.pairs.back().tick > clock.pairs.back().tick) {
      clock = own;
    }
  }

  /// Ranks leave MPI_Init, and read their second pair, at about the same moment.
  void estimate_clock_errors() {
    const std::uint64_t first = identities.begin()->second.clock_domain;
    const auto left_init = [this](std::uint64_t domain) {
      return static_cast<std::uint64_t>(clocks[domain].pairs[1].wall_ns);
    };
    for (auto& [domain, clock] : clocks) {
      if (domain != first) {
        const auto [early, late] = std::minmax({left_init(first), left_init(domain)});
        clock.error_ns = least_wall_clock_error_ns + (late - early);
      }
    }
  }
};

std::uint64_t wall_clock_ns() {
  const std::chrono::nanoseconds now = std::chrono::system_clock::now().time_since_epoch();
  return static_cast<std::uint64_t>(now.count());
}

/// Whether its records are in a node-local folder, and the user has not copied them in.
bool has_records_elsewhere(const fs::path& shared, const journal::Identity& identity) {
  std::error_code ignored;
  return !identity.local_folder.empty() &&
         !fs::exists(shared / journal::state_name(identity.rank), ignored);
}

RankResult recover_rank(const fs::path& shared, const journal::Identity& identity,
                        const journal::HostClock& clock, Catalog& catalog,
                        const fs::path& archive) {
  const std::uint32_t rank = identity.rank;
  const bool is_elsewhere = has_records_elsewhere(shared, identity);
  const fs::path folder = is_elsewhere ? fs::path(identity.local_folder) : shared;

  const std::uint64_t before = wall_clock_ns();
  RankSnapshot snapshot(folder, rank);
  if (journal::File::open(shared / journal::definitions_name(rank)).is_in_use()) {
    snapshot.running_at = before;
  }
  const Definitions definitions = read_definitions(shared, rank);
  if (!definitions.damage.empty() && snapshot.state.state.phase != journal::Phase::stopped &&
      !snapshot.running_at) {
    snapshot.damage.push_back(definitions.damage);
  }

  RankResult result = convert_rank(rank, snapshot, catalog.add(definitions), clock, archive);
  if (is_elsewhere && snapshot.threads.empty()) {
    result.warnings = {"Journals are on the host " + identity.host + ", in " + folder.string() +
                       ": copy those files into " + fs::canonical(shared).string() + '.'};
  }
  return result;
}

}  // namespace

Recovery convert_journals(const journal::JobFolder& job, const fs::path& archive,
                          const model::Progress& progress) {
  Survey survey(job);
  Catalog catalog(survey.world_size);
  begin_archive(archive);
  for (std::uint32_t rank = 0; rank < survey.world_size; ++rank) {
    progress.step("Converting journals", static_cast<double>(rank) / survey.world_size);
    RankResult& result = catalog.ranks[rank].result;
    if (const auto found = survey.identities.find(rank); found != survey.identities.end()) {
      const journal::Identity& identity = found->second;
      result = recover_rank(job.path(), identity, survey.clocks[identity.clock_domain], catalog,
                            archive);
    } else {
      result = write_missing_rank(rank, archive);
    }
  }

  RankResult& first = catalog.ranks[survey.identities.begin()->first].result;
  for (const auto& [rank, cause] : survey.unreadable) {
    first.warnings.push_back(cause + "; rank " + std::to_string(rank) + " is left out.");
  }
  if (survey.clocks.size() > 1) {
    first.warnings.emplace_back(
        "The hosts' clocks were not compared, as they are in MPI_Finalize: times on different "
        "hosts agree only as well as their wall clocks do.");
  }
  finish_archive(archive, catalog);

  Recovery recovery;
  recovery.has_everything = survey.unreadable.empty();
  // Where locks are missing or each host's own, a rank that seems killed may be running.
  const bool has_locks = journal::File::open(job.path()).has_locks();
  for (const auto& [rank, identity] : survey.identities) {
    recovery.has_everything &= catalog.ranks[rank].result.ending != "killed" ||
                               (has_locks && identity.host == journal::host_name());
    if (has_records_elsewhere(job.path(), identity)) {
      recovery.local_folders[rank] = identity.local_folder;
    }
  }
  std::set<std::string> seen;
  for (const Catalog::Rank& rank : catalog.ranks) {
    recovery.has_everything &= !rank.result.damaged && rank.result.ending != "running";
    for (const std::string& warning : rank.result.warnings) {
      if (seen.insert(warning).second) {
        recovery.warnings.push_back(warning);
      }
    }
  }
  return recovery;
}

}  // namespace landfall::formats::otf2::write
