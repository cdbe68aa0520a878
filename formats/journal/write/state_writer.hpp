// Writes a rank's state file, which has the phase of its recording and the completions of its open
// requests.
#pragma once

#include <atomic>
#include <mutex>
#include <optional>
#include <span>
#include <string_view>
#include <vector>

#include "formats/journal/layout/file_layout.hpp"
#include "formats/journal/system/kept_file.hpp"
#include "formats/journal/system/mapping.hpp"

namespace landfall::formats::journal {

class StateWriter {
 public:
  explicit StateWriter(const PinnedPath& path);

  StateHead& state() { return *state_; }
  void set_phase(Phase phase) { state_->phase.publish(static_cast<std::uint64_t>(phase)); }
  void set_threads(std::uint64_t count);
  /// Switches as MPI_Pcontrol says, unless recording has ended for good.
  void switch_recording(bool on);
  /// A new entry, which is never given out again. Any thread may call this.
  LiveRequest& new_entry();
  /// The requests that the entries hold, in order: all open ones, and some that have ended.
  std::vector<RequestNumber> held_requests();
  std::uint64_t size();
  /// Needs no disk space, and is safe in the SIGBUS handler. Only the first time and reason are
  /// kept.
  void mark_stopped(Tick time, std::string_view reason);
  bool is_mapping_refused() const { return is_mapping_refused_; }
  /// If the mapping was refused, writes the state and the entries to the file.
  void write_back();
  /// Entries stay writable, but no longer reach the file.
  void close();

 private:
  enum class Stop { none, being_noted, noted };

  void grow();

  std::mutex mutex_;
  std::optional<KeptFile> file_;
  std::vector<Mapping> blocks_;
  std::uint64_t size_ = 0;
  std::span<LiveRequest> unused_;
  StateHead* state_ = nullptr;
  std::atomic<bool> is_mapping_refused_;
  std::atomic<std::uint64_t> threads_;
  std::atomic<Stop> stop_;
  StateHead stopped_;  ///< Outside the mapping, which may be abandoned.
};

}  // namespace landfall::formats::journal
