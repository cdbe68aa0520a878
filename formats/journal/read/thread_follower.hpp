// Follows a running thread's journal. Each check (a call of `read_activity`) reads only what the
// window has gained since the last.
#pragma once

#include <filesystem>
#include <functional>
#include <optional>
#include <vector>

#include "formats/journal/layout/file_layout.hpp"
#include "formats/journal/read/record_decoder.hpp"

namespace landfall::formats::journal {

/// What a thread did between two checks. If it has filled windows meanwhile, the figures cover only
/// the newest window.
struct ThreadActivity {
  Tick span = 0;
  Tick in_mpi = 0;
  std::uint64_t calls = 0;
  /// Whether it entered or left any call but an empty poll, in all the time since the last check.
  bool has_moved = false;
  std::uint64_t empty_polls = 0;
  /// The shares of the time for which it had a CPU, and had or wanted one; 1 where that is not
  /// known.
  double on_cpu = 1;
  double awake = 1;
  bool is_of_new_window = false;  ///< If so, the figures leave out the time before that window.
  bool has_ended = false;
  std::optional<std::uint32_t> inside;  ///< The site of the call that it has been in throughout.
};

class ThreadFollower {
 public:
  using IsPoll = std::function<bool(std::uint32_t site)>;

  explicit ThreadFollower(std::string name) : name_(std::move(name)) {}

  /// `now` is on the rank's clock. Throws Error if the file cannot be read, or not just now; the
  /// next check then finds that the thread has moved.
  ThreadActivity read_activity(const std::filesystem::path& folder, Tick now, double ns_per_tick,
                               const IsPoll& is_poll);

 private:
  class Reader;

  /// The last known state of a record of polls, which grows in place.
  struct KnownPolls {
    std::uint64_t offset = 0;  ///< In the window, in bytes.
    Polls polls;
    bool is_fold = false;
  };

  /// All that is known after a check.
  struct Position {
    std::uint64_t blocks = 0;
    LengthAndChecksum checksum;  ///< Of the words of the window that were read.
    Restart context;
    std::optional<Enter> open_call;
    bool last_call_polls = false;
    std::vector<KnownPolls> run;
    std::optional<SchedulerReading> reading;
    Tick poll_enter = 0;
    Tick time = 0;
  };

  bool has_moved_in_blocks(const std::filesystem::path& file, const Position& from,
                           std::uint64_t end, const IsPoll& is_poll) const;

  std::string name_;
  std::optional<Position> position_;
};

}  // namespace landfall::formats::journal
