#include "tracer/thread.hpp"

#include <algorithm>

#include "formats/otf2/names.hpp"
#include "tracer/library/arguments.hpp"
#include "tracer/preload/bus_errors.hpp"
#include "tracer/session.hpp"

namespace landfall::tracer {
namespace {

/// Bounds the memory for counts while recording is off.
constexpr std::size_t most_skipped_channels = 4096;

}  // namespace

Thread::Thread(Session& session, std::uint32_t number, std::size_t window_bytes)
    : session_(session),
      census_(session.census),
      number_(number),
      journal_(session.thread_file(number), window_bytes),
      segmenter_(session, journal_),
      last_request_(std::uint64_t{number} << journal::request_count_bits),
      sites_(session.sites),
      events_(journal_, session.longest_poll(), session.housekeeping_interval()),
      polls_(session.longest_quick_poll(), session.longest_coarse_tick()),
      longest_poll_(session.longest_poll()) {}

void Thread::attach() {
  function_ = &this_thread.function;
  journal_.head().status.poll_site.publish(0);
  census_.note_attached(number_);
  end_poll_run();
}

void Thread::attach_to_mpi() {
  scheduler_.attach();
  session_.sampler.note_attached(number_);
}

void Thread::detach() {
  function_ = nullptr;
  // Without a session, the journal is closed already, or belongs to the parent of this forked
  // process.
  if (recording_session.load() != nullptr) {
    if (session_.takes_events()) {
      or_stop(session_, [this] {
        prepare_for_event(now(), true);
        write_event([](ProgramEvents& events) { events.end_all_ranges(now()); });
      });
    }
    journal::ThreadHead::Status& status = journal_.head().status;
    status.poll_enter.publish(0);
    status.poll_site.publish(journal::ThreadHead::Status::no_thread);
    census_.note_ending();
    JournalHousekeeping::save_own_thread();
  }
}

void Thread::close() {
  journal_.close();
  scheduler_.close();
}

std::uint32_t Thread::learn_site(const char* function, Caller caller, bool may_pause) {
  const OwnWork own;
  const Tick begin = now();
  if (begin >= housekeeping_due_) {
    // The pause is stored before this call's housekeeping checks the SIGBUS handler.
    keep_handling_bus_errors();
  }
  const std::uint32_t site = sites_.learn(function, caller);
  if (may_pause) {
    pause_since(begin);
  }
  return site;
}

std::uint64_t Thread::ask_size_of(MPI_Datatype type) {
  if (!is_safe_type(type)) {
    return 0;
  }
  const std::uint64_t size = bytes_of(1, type);
  // A pair type such as MPI_DOUBLE_INT is padded.
  if (is_predefined(type) && !has_gaps(2, type)) {
    predefined_type_ = type;
    predefined_size_ = size;
  }
  return size;
}

Tick Thread::do_housekeeping(Tick begin) {
  const OwnWork own;
  events_.end_run();
  census_.count();
  if (polls_.is_open() && census_.is_scan_due(begin)) {
    census_.scan(begin);
  }
  if (begin >= housekeeping_due_) {
    housekeeping_due_ = begin + session_.housekeeping_interval();
    session_.housekeeping.run(begin, journal_, write_back_due_);
    session_.note_alive(begin);
    session_.write_call_costs();
    session_.write_sampling_shortfall();
    write_counters(begin);
    if (has_untimed_polls_ && !std::exchange(has_told_of_untimed_polls_, true)) {
      session_.member.definitions->add(
          journal::Property{formats::otf2::rank_property::polls_per_timed_one,
                            std::to_string(PollRun::polls_per_timed_one)});
    }
  }
  // A flush may ask for housekeeping at once to begin a segment, but that is done here already.
  const Tick due = housekeeping_due_;
  if (!journal_.has_room(room_for_a_call + room_for_a_step)) {
    flush();
  }
  begin_segment_if_due(begin);
  housekeeping_due_ = due;
  pause_since(begin);
  return now();
}

void Thread::begin_segment_if_due(Tick time) {
  if (segmenter_.is_segment_due()) {
    flush();
    segmenter_.begin_segment(time, last_request_);
  }
}

void Thread::prepare_for_event(Tick time, bool may_be_in_handler) {
  const OwnWork own;
  if (time >= event_housekeeping_due_) {
    event_housekeeping_due_ = time + session_.housekeeping_interval();
    keep_handling_bus_errors();
    if (!may_be_in_handler) {
      session_.housekeeping.run(time, journal_, write_back_due_);
      session_.note_alive(time);
    }
  }
  end_handed_ranges();
  if (!journal_.has_room(ProgramEvents::room_for_an_event)) {
    flush();
  }
  begin_segment_if_due(time);
}

void Thread::end_events() {
  events_.note_call();
  if (events_.has_handed_ends()) {
    end_handed_ranges();
    events_.note_call();
  }
}

void Thread::end_handed_ranges() {
  if (events_.has_handed_ends()) {
    const OwnWork own;
    for (const ProgramEvents::HandedEnd end : events_.take_handed_ends()) {
      if (!journal_.has_room(ProgramEvents::room_for_an_event)) {
        flush();
      }
      events_.end_range(end.key, end.time, session_.off_since() == 0);
    }
  }
}

void Thread::write_counters(Tick time) {
  const journal::SchedulerReading before = scheduler_.total();
  const journal::SchedulerReading reading = scheduler_.advance(time);
  session_.binding.note(reading.cpu_ns - before.cpu_ns, reading.run_queue_ns - before.run_queue_ns);
  if (!journal_.has_room(room_for_a_step)) {
    flush();
  }
  journal_.put(reading);
}

void Thread::flush() {
  const OwnWork own;
  end_poll_run();
  events_.end_run();
  segmenter_.flush();
  if (segmenter_.is_segment_due()) {
    do_housekeeping_soon();
  }
}

void Thread::pause_since(Tick begin) {
  events_.end_run();
  if (!journal_.has_room(room_for_a_step)) {
    flush();
  }
  last_pause_end_ = now();
  journal_.put(journal::Pause{.begin = begin, .end = last_pause_end_});
}

void Thread::skip(journal::PackedOperation operation, Tick place) {
  count_skipped(journal::RecordType::skipped, operation, place);
}

void Thread::skip_truncated(journal::PackedOperation receive, Tick place) {
  count_skipped(journal::RecordType::truncated, receive, place);
}

void Thread::count_skipped(journal::RecordType type, journal::PackedOperation operation,
                           Tick place) {
  const bool is_collective = operation.kind() == journal::Kind::collective;
  ++skipped_[{place, type, operation.kind(), operation.communicator(),
              is_collective ? journal::any : operation.peer(), operation.tag()}];
  if (skipped_.size() >= most_skipped_channels || session_.off_since() == 0) {
    write_skipped();
  }
}

void Thread::skip_unrecorded(std::size_t count, Tick place) {
  for (const journal::Operation& operation : std::span(unrecorded.data(), count)) {
    // A receive is counted when its real source and tag are known.
    if (operation.kind == journal::Kind::send || operation.kind == journal::Kind::collective) {
      skip(journal::PackedOperation::of(operation), place);
    }
  }
}

void Thread::write_skipped() {
  for (const auto& [channel, count] : skipped_) {
    const auto& [place, type, kind, communicator, peer, tag] = channel;
    end_runs();
    make_room();
    journal_.put_operation(journal::PackedOperation::transfer(kind, {}, communicator, peer, tag, 0),
                           journal::RecordType::described);
    journal_.put(
        journal::Skipped{.type = type, .count = count & journal::low_bits<56>, .place = place});
  }
  skipped_.clear();
}

}  // namespace landfall::tracer
