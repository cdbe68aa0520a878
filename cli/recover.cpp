#include "cli/recover.hpp"

#include <chrono>
#include <condition_variable>
#include <mutex>
#include <stdexcept>
#include <thread>

#include "cli/terminal.hpp"
#include "formats/journal/job/conversion_claim.hpp"
#include "formats/no_trace.hpp"
#include "formats/recovery/recovery.hpp"
#include "index/index.hpp"

namespace landfall::cli {
namespace {

namespace fs = std::filesystem;
namespace journal = formats::journal;
namespace recovery = formats::recovery;
using namespace std::chrono_literals;
using journal::ConversionClaim;

/// The archive's anchor file in a folder without journals. Throws if there is none.
fs::path require_archive(const fs::path& folder) {
  fs::path anchor = folder / journal::anchor_name;
  if (!fs::exists(anchor)) {
    throw std::runtime_error(folder.string() + (fs::exists(folder)
                                                    ? ": it holds no journals"
                                                    : ": No such file or directory"));
  }
  return anchor;
}

/// Renews a claim for as long as it lives, however slow a step of the conversion is.
class RenewedClaim {
 public:
  explicit RenewedClaim(std::unique_ptr<ConversionClaim> claim)
      : claim_(std::move(claim)), renewer_([this](const std::stop_token& stop) { renew(stop); }) {}

  const ConversionClaim& get() const { return *claim_; }

 private:
  void renew(const std::stop_token& stop) const {
    std::mutex mutex;
    std::unique_lock lock(mutex);
    std::condition_variable_any sleeper;
    while (!sleeper.wait_for(lock, stop, 5s, [&] { return stop.stop_requested(); })) {
      claim_->renew();
    }
  }

  std::unique_ptr<ConversionClaim> claim_;
  std::jthread renewer_;
};

/// Changes when an archive is published.
std::optional<fs::file_time_type> time_of_archive(const journal::JobFolder& job) {
  std::error_code ignored;
  const std::optional<fs::path> anchor = job.anchor_beside();
  return anchor ? std::optional(fs::last_write_time(*anchor, ignored)) : std::nullopt;
}

/// Null if another process has converted the journals meanwhile.
std::shared_ptr<const RenewedClaim> wait_for_claim(const journal::JobFolder& job) {
  const std::optional<fs::file_time_type> archive_before = time_of_archive(job);
  std::chrono::milliseconds pause = 10ms;
  for (bool has_told = false;; pause = std::min<std::chrono::milliseconds>(2 * pause, 1s)) {
    auto claim = std::make_unique<ConversionClaim>(job, ConversionClaim::Displace::dead_holders);
    if (job.is_retired()) {
      return nullptr;
    }
    if (claim->is_held()) {
      return time_of_archive(job) == archive_before
                 ? std::make_shared<const RenewedClaim>(std::move(claim))
                 : nullptr;
    }
    if (!std::exchange(has_told, true)) {
      tell("waiting for " + claim->other_holder() + ", which is converting these journals" +
           (is_later_process_of_a_job() ? ". With --parallel, processes share that work" : ""));
    }
    std::this_thread::sleep_for(pause);
  }
}

/// Only the root process has a `claim`. All processes build the archive in its folder, `staging`.
void convert_claimed(const journal::JobFolder& job, const RenewedClaim* claim,
                     const fs::path& staging, const Team& team) {
  const shards::Exchange exchange = team.exchange();
  ProgressLine line = team.progress_line();
  const model::Progress progress = team.progress(line);
  recovery::Conversion conversion(job, {}, progress, exchange);
  recovery::write_archive(conversion, staging, progress, exchange);
  fs::path anchor;
  if (claim != nullptr) {
    claim->get().check();
    anchor = job.publish(staging);
    // Any index here was made from the journals, and is stale now that there is an archive.
    index::remove_index(anchor.parent_path() / journal::index_name);
  }
  line.erase();

  for (const std::string& warning : conversion.warnings()) {
    team.warn(warning);
  }
  if (const std::string reason = recovery::reason_to_keep(job, conversion, exchange);
      reason.empty()) {
    recovery::remove_converted(job, conversion, exchange);
  } else {
    team.warn("the journals are kept, since " + reason);
  }
  team.tell("trace written to " + anchor.string());
}

/// Returns false if another process has done it.
bool convert_in_turn(const journal::JobFolder& job, const Team& team) {
  for (;;) {
    const std::shared_ptr<const RenewedClaim> claim =
        team.is_root() ? wait_for_claim(job) : nullptr;
    team.keep_until_all_have_ended(claim);
    const std::string folder = team.exchange().from_first(
        claim != nullptr ? claim->get().folder().string() : std::string());
    if (folder.empty()) {
      return false;
    }
    try {
      convert_claimed(job, claim.get(), job.path() / folder, team);
      return true;
    } catch (const std::runtime_error&) {
      if (claim == nullptr || claim->get().is_held()) {
        throw;
      }
      // The claim was lost to a job that reached MPI_Finalize. A single process can wait and try
      // again, but a parallel conversion must fail.
      if (!team.exchange().is_alone()) {
        claim->get().check();
      }
    }
  }
}

}  // namespace

int recover(const RecoverOptions& options, const Team& team) {
  formats::refuse_lookalike(options.folder);
  const std::optional<journal::JobFolder> job = journal::JobFolder::find(options.folder);
  if (!job) {
    require_archive(options.folder);
  }
  // Another conversion may remove the journals after only some of our processes have found them.
  if (team.exchange().any(!job) || !job) {
    team.tell("nothing to recover: " + require_archive(options.folder).string() + " is whole");
  } else if (!convert_in_turn(*job, team) && team.is_root()) {
    const std::optional<fs::path> anchor = job->anchor_beside();
    tell("another process has converted these journals: " +
         (anchor ? *anchor : require_archive(options.folder)).string() + " is whole");
  }
  return 0;
}

}  // namespace landfall::cli
