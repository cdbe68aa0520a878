// Writes what one thread does between its MPI calls: its calls on files, and its ranges.
//
// Events that follow one another closely are folded into a run, which has one record for each kind
// of event and updates it in place. File calls are always folded. A range is folded only if it was
// short the last time and there have been many events since the last MPI call; empty polls among
// such ranges are folded too. When a run ends, the ranges that are still open get records of their
// own. Call `end_run` before writing any other record.
#pragma once

#include <array>
#include <atomic>
#include <bitset>
#include <mutex>
#include <vector>

#include "formats/journal/write/thread_writer.hpp"

namespace landfall::tracer {

/// An end closes the innermost open range that has its key.
using RangeKey = std::uint64_t;

class ProgramEvents {
 public:
  using Tick = formats::journal::Tick;

  /// The most that one event writes, with the end of its run and room for an MPI call after that.
  static constexpr std::size_t room_for_an_event =
      6 * formats::journal::deepest_range * sizeof(formats::journal::RangeEdge);

  /// Neither an event nor the gap before it is folded if it is longer than `longest_folded`.
  ProgramEvents(formats::journal::ThreadWriter& journal, Tick longest_folded, Tick longest_run)
      : journal_(journal), longest_folded_(longest_folded), longest_run_(longest_run) {}

  void add_file_call(std::uint32_t site, std::uint32_t file, Tick enter, Tick returned,
                     std::uint64_t bytes);
  /// Returns false, having ended the run, if the poll is no part of it.
  bool add_poll(std::uint32_t site, Tick enter, Tick returned);

  // While recording is off, ranges are still tracked, but only their ends are written.
  void begin_range(RangeKey key, std::uint32_t name, Tick time, bool is_recording);
  /// Ranges inside it end too, and resume at once. Returns false if none with this key is open.
  bool end_range(RangeKey key, Tick time, bool is_recording);
  bool is_open(RangeKey key) const;
  /// Writes the beginnings of the open ranges, when recording is turned on again.
  void resume_ranges(Tick time);
  /// Call it when the thread ends.
  void end_all_ranges(Tick time);

  /// Asks this object's thread to end a range. Any thread may call it.
  void hand_over_end(RangeKey key, Tick time);
  struct HandedEnd {
    RangeKey key = 0;
    Tick time = 0;
  };
  bool has_handed_ends() const { return has_handed_ends_.load(std::memory_order_relaxed); }
  std::vector<HandedEnd> take_handed_ends();

  bool has_run() const { return members_in_run_ != 0; }
  void end_run();
  /// Whether there has been an event since the last `note_call`, or there are handed ends.
  bool is_active() const { return is_active_.load(std::memory_order_relaxed); }
  /// Call it before writing the records of an MPI call.
  void note_call();

 private:
  using FoldKey = formats::journal::FoldKey;
  using GrowingFold = formats::journal::GrowingFold;

  struct OpenRange {
    RangeKey key = 0;
    Tick begin = 0;
    std::uint32_t name = 0;
    std::uint8_t member = 0;  ///< Its position in the run, if it is folded.
  };

  /// Ends the run unless an event at `time` can go on with it.
  void begin_event(Tick time);
  /// Returns the key's position in the run. It adds the key, or begins a run, if need be.
  std::uint8_t member_for(FoldKey key, Tick time);
  std::uint8_t add_member(FoldKey key, Tick time);
  void write_ends_down_to(std::size_t depth, Tick time);
  /// Begins the ranges up to `depth` that are not on record.
  void resume_up_to(std::size_t depth, Tick time);

  formats::journal::ThreadWriter& journal_;
  const Tick longest_folded_;
  const Tick longest_run_;
  Tick last_event_ = 0;
  Tick run_begin_ = 0;
  /// The number of events in a row with no long gap and no MPI call between them.
  std::uint32_t close_events_ = 0;
  std::uint32_t polls_in_a_row_ = 0;
  std::atomic<bool> is_active_ = false;
  std::atomic<bool> has_handed_ends_ = false;

  std::uint8_t members_in_run_ = 0;
  std::uint8_t last_member_ = 0;
  std::array<std::uint64_t, formats::journal::most_folds_in_a_run> keys_{};
  std::array<GrowingFold*, formats::journal::most_folds_in_a_run> members_{};

  // Of the open ranges, the outermost `edges_` have a RangeEdge record, and the next ones up to
  // `recorded_` are folded. `beyond_` counts those that did not fit into `open_`.
  std::size_t edges_ = 0;
  std::size_t recorded_ = 0;
  std::size_t depth_ = 0;
  std::size_t beyond_ = 0;
  std::array<OpenRange, 2 * formats::journal::deepest_range> open_{};
  /// Whether a range was short the last time, by its name's number. Names can share a bit.
  std::bitset<4096> was_quick_;

  std::mutex mutex_;
  std::vector<HandedEnd> handed_ends_;
};

}  // namespace landfall::tracer
