// A first, quick pass over a job's journals: which ranks are there, their clocks, whether they
// still run, and if so the one time at which all of them are to be cut.
#pragma once

#include <cstdint>
#include <filesystem>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "formats/journal/job/job_folder.hpp"
#include "formats/journal/layout/definitions.hpp"
#include "model/selection.hpp"
#include "model/trace.hpp"
#include "shards/exchange.hpp"

namespace landfall::formats::recovery {

/// How late another host may see a rank's stores. Linux writes a changed page back within 35 s, and
/// the rest is a margin.
inline constexpr std::chrono::seconds longest_staleness{60};

/// All but `ranks` and `sharding.own` is the same on every shard.
struct JobScan {
  struct Rank {
    journal::Identity identity;
    journal::ProcessCheck check;
    /// Holds its state and thread files: the job's folder, or a node-local one.
    std::filesystem::path records_folder;

    bool is_node_local() const { return records_folder == identity.local_folder; }
  };

  /// The first rank that can be read. Others are compared with it.
  struct FirstRank {
    journal::Identity identity;
    std::vector<journal::Property> properties;

    void fields(auto& visit) { visit(identity, properties); }
  };

  std::uint32_t world_size() const { return first.identity.world_size; }
  /// This shard's, whether or not they have files.
  std::vector<std::uint32_t> own_ranks() const;

  model::Sharding sharding;
  std::map<std::uint32_t, Rank> ranks;  ///< Those of this shard that can be read.
  std::size_t readable = 0;             ///< How many those are on all shards.
  FirstRank first;
  /// For each rank that has files but cannot be read: the file at fault, and the cause.
  std::map<std::uint32_t, std::string> unreadable;
  std::map<std::uint64_t, journal::HostClock> clocks;  ///< By clock domain.
  /// While any rank runs: a time on the common clock, in ns, up to which every rank's files are
  /// whole by now.
  std::optional<std::uint64_t> cut_ns;
  std::vector<std::string> warnings;  ///< About the job as a whole.
};

/// Divides the ranks among the shards by the work that loading `selection` takes. Each shard then
/// opens only its own ranks' files. Throws journal::Error if no rank can be read. Collective.
JobScan scan_job(const journal::JobFolder& job, const model::Selection& selection,
                 const shards::Exchange& exchange);

/// A rank's node-local folder, unless it has none or the user has copied its files from there.
std::filesystem::path records_folder_of(const journal::JobFolder& job,
                                        const journal::Identity& identity);

/// Throws journal::Error unless at least the rank's identity can be read.
journal::Definitions read_definitions(const journal::JobFolder& job, std::uint32_t rank);

}  // namespace landfall::formats::recovery
