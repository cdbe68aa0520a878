// The processes that do one subcommand together: those of an MPI job, or just this one.
#pragma once

#include <forward_list>
#include <functional>
#include <memory>
#include <optional>
#include <string>

#include "cli/terminal.hpp"
#include "shards/exchange.hpp"
#include "shards/mpi/job.hpp"

namespace landfall::cli {

struct ParallelOptions {
  // Whether --parallel was given.
  bool wanted = false;
  std::string mpi;        ///< Empty for that of the launcher.
  bool progress = false;  ///< Show progress even if no terminal is found.
};

class Team {
 public:
  /// This process alone.
  Team() = default;
  Team(shards::mpi::Job* job, std::optional<int> terminal) : job_(job), terminal_(terminal) {}

  shards::Exchange exchange() const {
    return job_ != nullptr ? shards::Exchange(*job_) : shards::Exchange();
  }
  /// One process writes the result and the warnings.
  bool is_root() const { return exchange().is_first(); }
  /// For messages that every process has: only the root process prints them.
  void tell(std::string_view message) const;
  void warn(std::string_view message) const;

  ProgressLine progress_line() const {
    return terminal_ ? ProgressLine(*terminal_) : ProgressLine();
  }
  /// Shows on `line`, and throws model::Cancelled once another process has failed.
  model::Progress progress(ProgressLine& line) const;

  /// Keeps `thing` alive until all processes have ended, since others may still use it after this
  /// one has failed. Things are released in reverse order.
  void keep_until_all_have_ended(std::shared_ptr<const void> thing) const {
    kept_.push_front(std::move(thing));
  }

 private:
  mutable std::forward_list<std::shared_ptr<const void>> kept_;
  shards::mpi::Job* job_ = nullptr;
  std::optional<int> terminal_;  ///< The descriptor for progress; empty for ProgressLine's default.
};

/// Returns what `work` returns on the root process, and 0 elsewhere. If it throws on any processes,
/// all end, and exactly one of them throws here. So a launcher reports one status, with one
/// message.
int work_as_team(const ParallelOptions& options, const std::function<int(const Team&)>& work);

/// Whether a launcher has started this process as any but its first.
bool is_later_process_of_a_job();

}  // namespace landfall::cli
