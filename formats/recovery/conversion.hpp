// The steps that every conversion of a job's journals takes, whether its events go to files or
// straight to the reader. Each shard converts its own ranks, on all its cores.
#pragma once

#include <filesystem>
#include <functional>
#include <map>
#include <vector>

#include "formats/otf2/write/catalog.hpp"
#include "formats/otf2/write/rank_converter.hpp"
#include "formats/recovery/job_scan.hpp"
#include "model/progress.hpp"

namespace landfall::formats::recovery {

using otf2::write::RankResult;

/// All that the converter of a rank needs.
struct RankInput {
  otf2::write::RankSnapshot snapshot;
  otf2::write::RankIds ids;
  const journal::HostClock& clock;
};

/// Changes no journal. Every member function but the accessors is collective.
class Conversion {
 public:
  /// Scans the job, and merges its ranks' definitions. Throws journal::Error if there is nothing
  /// to read.
  Conversion(const journal::JobFolder& job, const model::Selection& selection,
             const model::Progress& progress, const shards::Exchange& exchange);

  /// Calls `convert` for each rank of this shard, several at once. The input is null for a rank
  /// that has no journal.
  void convert_ranks(const std::function<RankResult(std::uint32_t rank, RankInput*)>& convert);

  /// The first shard writes the anchor and the global definitions into its `archive`.
  /// Throws WriteError there.
  void write_definitions(const std::filesystem::path& archive);

  const JobScan& job_scan() const { return scan_; }
  /// Of this shard's ranks.
  const std::map<std::uint32_t, RankResult>& results() const { return results_; }
  /// The warnings of all ranks, without repeats. Only the first shard has them, once it has written
  /// the definitions.
  const std::vector<std::string>& warnings() const { return warnings_; }

 private:
  /// What is kept of a rank's definitions.
  struct Defined {
    otf2::write::RankIds ids;
    RankResult described;  ///< Only its host and properties.
    std::string damage;
    bool is_cut_short = false;
  };

  void merge_definitions();
  RankResult convert_rank(std::uint32_t number,
                          const std::function<RankResult(std::uint32_t, RankInput*)>& convert);

  const journal::JobFolder& job_;
  const model::Progress& progress_;
  shards::Exchange exchange_;
  JobScan scan_;
  otf2::write::Catalog catalog_;  ///< Of the whole job.
  std::map<std::uint32_t, Defined> defined_;
  bool any_rank_may_drop_ = false;
  std::map<std::uint32_t, RankResult> results_;
  std::vector<std::string> warnings_;
};

}  // namespace landfall::formats::recovery
