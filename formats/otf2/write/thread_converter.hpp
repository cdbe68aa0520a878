// Turns one thread's journal records into OTF2 events, in one pass and in constant memory.
// Records that are out of place or out of range throw journal::Error; finish() still works then.
#pragma once

#include <algorithm>
#include <optional>
#include <span>
#include <vector>

#include "formats/journal/read/thread_reader.hpp"
#include "formats/otf2/write/access_events.hpp"
#include "formats/otf2/write/operation_events.hpp"
#include "formats/otf2/write/poll_events.hpp"
#include "formats/otf2/write/range_and_file_events.hpp"
#include "formats/otf2/write/sample_events.hpp"

namespace landfall::formats::otf2::write {

/// The events that follow a thread's last record. Working them out takes the records of all the
/// rank's threads.
struct ThreadEnding {
  std::uint64_t ns = 0;             ///< The time of an unfinished call's Leave.
  std::vector<RequestEnd> awaited;  ///< The requests that the unfinished call waits for.
  std::vector<RequestEnd> others;   ///< The rank's other open requests.
  std::vector<journal::Total> totals;
};

class ThreadConverter {
 public:
  ThreadConverter(const journal::ThreadReader& reader,
                  std::span<const journal::StackSample> samples, EventWriter& events,
                  journal::ClockMap& clock, const RankIds& ids);

  void operator()(const journal::Enter& record);
  void operator()(const journal::Return& record);
  void operator()(const journal::Operation& record);
  void operator()(const journal::Posted& record);
  void operator()(const journal::Reported& record);
  void operator()(const journal::Moment& record);
  void operator()(const journal::Polls& record);
  void operator()(const journal::Pause& record);
  void operator()(const journal::SchedulerReading& record);
  void operator()(const journal::Sample& record);
  void operator()(const journal::Skipped& record);
  void operator()(const journal::Scattered& record);
  void operator()(const journal::Gap& record);
  void operator()(const journal::RangeEdge& record);
  void operator()(const journal::Fold& record);
  void operator()(const journal::Total& /*record*/) {}

  /// Visits all records, then enters the poll that was in progress, if there was one. Returns false
  /// if the reader's cut has left records out.
  bool convert_records();
  bool is_inside_call() const { return stage_ == Stage::entered; }
  /// Its last entry to a call, or return from one.
  journal::Tick last_move() const { return std::max(enter_, latest_); }
  /// Requests posted, less those reported.
  std::int64_t request_balance() const { return request_balance_; }

  const std::optional<journal::Gap>& gap() const { return gap_; }

  void finish(const ThreadEnding& ending);

 private:
  enum class Stage {
    outside,
    entered,   ///< Nothing of it is written yet, since it may be withdrawn.
    returned,  ///< Its results follow, and its Leave is not yet written.
  };

  void require(bool condition) const;
  RankIds::Site site(std::uint64_t number) const;
  void enter(std::uint64_t site_number, journal::Tick time);
  /// Writes the call's Enter, and the records that begin its operations.
  void write_start();
  /// Writes the records that end the call's operations, and sets the attributes of its Leave.
  void end_operations();
  void note_source(const journal::Operation& operation);
  void move_to_return();
  /// Writes the rest of the last call, or the last run of folds.
  void leave();
  void forget_call();
  /// Posts operations that the journal has no Posted for, under numbers that no real request has.
  std::vector<RequestEnd> post_in_place(const std::vector<journal::Operation>& operations);
  std::vector<journal::Operation> unposted_sends() const;
  void leave_unfinished(std::uint64_t ns, std::span<const RequestEnd> awaited);
  void write_left_open(std::span<const RequestEnd> requests, bool awaited);
  /// Other tools see a gap as a time with recording off, so each kept call is written between a
  /// switch on and a switch off.
  void switch_in_gap(OTF2_MeasurementMode mode);
  void write_pause(const journal::Pause& pause);
  /// Finishes what comes before `time`, so that an event that belongs to no call can be written
  /// there.
  void move_between_calls(journal::Tick time);
  void write_samples_until(journal::Tick time);

  const journal::ThreadReader& reader_;
  EventWriter& events_;
  journal::ClockMap& clock_;
  const RankIds& ids_;
  OperationEvents operations_;
  AccessEvents accesses_;
  PollEvents polls_;
  RangeAndFileEvents ranges_and_files_;
  SampleEvents samples_;

  Stage stage_ = Stage::outside;
  RankIds::Site site_;
  journal::Tick enter_ = 0;
  journal::Tick latest_ = 0;  ///< The last return.
  std::uint64_t return_ns_ = 0;
  std::vector<journal::Operation> begun_;
  std::vector<journal::Operation> announced_;  ///< The sends that the call is about to post.
  std::size_t posted_sends_ = 0;               ///< How many of them have had their Posted.
  std::optional<journal::Operation> probed_;
  bool is_scattered_ = false;
  bool from_any_source_ = false;
  std::vector<journal::Pause> pauses_;  ///< Those met among a call's records.
  journal::Operation described_;
  journal::Tick not_before_ = 0;
  std::int64_t request_balance_ = 0;
  std::optional<journal::Gap> gap_;
  bool is_in_gap_ = false;
};

}  // namespace landfall::formats::otf2::write
