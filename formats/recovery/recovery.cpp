#include "formats/recovery/recovery.hpp"

#include <atomic>

#include "formats/journal/job/rendezvous.hpp"
#include "formats/journal/layout/file_layout.hpp"
#include "formats/otf2/write/fixed_ids.hpp"
#include "formats/otf2/write/global_definitions.hpp"

namespace landfall::formats::recovery {
namespace {

namespace fs = std::filesystem;
namespace write = otf2::write;
using journal::Liveness;

/// A network file system may report a failed write only here, and only on the host that wrote.
void sync_rank(const fs::path& archive, std::uint32_t rank, const RankResult& result) {
  for (const fs::path& file : write::files_of_rank(archive, rank, result.event_counts.size())) {
    journal::File::open(file).sync();
  }
}

/// Whether there is a file beyond those that the conversion of `rank` has read.
bool has_unread_threads(const JobScan::Rank& rank, const RankResult& result) {
  std::error_code ignored;
  const auto next = static_cast<std::uint32_t>(result.threads_with_journals());
  return fs::exists(rank.records_folder / journal::thread_name(rank.identity.rank, next), ignored);
}

std::optional<std::string> reason_among_own_ranks(const Conversion& conversion) {
  for (const auto& [number, rank] : conversion.job_scan().ranks) {
    const RankResult& result = conversion.results().at(number);
    const std::string name = "rank " + std::to_string(number);
    if (rank.check.liveness == Liveness::running) {
      return name + " is still running";
    }
    if (result.damaged || has_unread_threads(rank, result)) {
      return "not all that " + name + " recorded could be read";
    }
    // Deleting needs more certainty than a lock on a network file system gives.
    const bool has_ended = rank.check.liveness == Liveness::ended && rank.check.is_on_this_host;
    if (!has_ended && result.ending != otf2::ending::finalized &&
        result.ending != otf2::ending::stopped) {
      return "this host cannot make sure that " + name + " has ended, on " + rank.identity.host;
    }
  }
  return std::nullopt;
}

}  // namespace

void write_archive(Conversion& conversion, const fs::path& archive, const model::Progress& progress,
                   const shards::Exchange& exchange) {
  if (exchange.is_first()) {
    write::begin_archive(archive);
  }
  exchange.barrier();
  const auto own = static_cast<double>(conversion.job_scan().own_ranks().size());
  std::atomic<std::size_t> done = 0;
  conversion.convert_ranks([&](std::uint32_t rank, RankInput* input) {
    progress.step("Converting journals", static_cast<double>(done) / own);
    RankResult result = input == nullptr ? write::write_missing_rank(rank, archive)
                                         : write::convert_rank(rank, std::move(input->snapshot),
                                                               input->ids, input->clock, archive);
    ++done;
    return result;
  });
  for (const auto& [rank, result] : conversion.results()) {
    progress.step("Waiting for the disk", 1 - static_cast<double>(done--) / own);
    sync_rank(archive, rank, result);
  }
  conversion.write_definitions(archive);
  if (exchange.is_first()) {
    for (const fs::directory_entry& entry : fs::directory_iterator(archive)) {
      journal::File::open(entry.path()).sync();
    }
  }
}

std::string reason_to_keep(const journal::JobFolder& job, const Conversion& conversion,
                           const shards::Exchange& exchange) {
  const JobScan& scan = conversion.job_scan();
  if (!scan.unreadable.empty()) {
    return "the files of rank " + std::to_string(scan.unreadable.begin()->first) +
           " could not be read";
  }
  if (const auto reason = exchange.first_of(reason_among_own_ranks(conversion))) {
    return *reason;
  }
  if (exchange.any(job.is_running())) {
    return "the job is still running";
  }
  using Stage = journal::Rendezvous::Stage;
  if (scan.readable < scan.world_size() &&
      exchange.any(journal::Rendezvous::stage_in(job.path()) != Stage::not_all_traced)) {
    return "some ranks have no files here, and without the others theirs could never be read";
  }
  return "";
}

void remove_converted(const journal::JobFolder& job, const Conversion& conversion,
                      const shards::Exchange& exchange) {
  if (exchange.is_first()) {
    job.retire();
  }
  exchange.barrier();
  std::error_code ignored;
  for (const auto& [number, rank] : conversion.job_scan().ranks) {
    fs::remove(job.definitions_of(number), ignored);
    journal::remove_records(rank.records_folder, number,
                            conversion.results().at(number).threads_with_journals());
    if (rank.is_node_local()) {
      fs::remove(rank.records_folder, ignored);  // This succeeds only if it is empty.
    }
  }
  exchange.barrier();
  if (exchange.is_first()) {
    job.remove();
  }
}

}  // namespace landfall::formats::recovery
