// A rank's state file: how its recording stands, and the completions of its open requests.
#pragma once

#include <filesystem>
#include <mutex>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "formats/journal/file.hpp"
#include "formats/journal/layout.hpp"

namespace landfall::formats::journal {

class StateWriter {
 public:
  explicit StateWriter(const std::filesystem::path& path);

  RankState& state() { return *state_; }
  /// An entry that is the caller's for good. Any thread may ask.
  LiveRequest& new_entry();
  /// Needs no disk space, so it works on a full disk.
  void mark_stopped(Tick time, std::string_view reason);
  /// Entries stay writable, but no longer reach the file.
  void close();

 private:
  void grow();

  std::mutex mutex_;
  File file_;
  std::vector<Mapping> blocks_;
  std::uint64_t size_ = 0;
  std::span<LiveRequest> unused_;
  RankState* state_ = nullptr;
};

struct StateSnapshot {
  RankState state;
  std::vector<LiveRequest> requests;

  std::string stop_reason() const;
};

/// Throws Error if the file is unreadable.
StateSnapshot read_state(const std::filesystem::path& path);

}  // namespace landfall::formats::journal
