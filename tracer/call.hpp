// Records one MPI call, from its entry to its last record. This is the fast path: two clock
// readings, and stores into the thread's window. All of it is inline, so that the compiler can keep
// a Call in registers as long as its address is not passed to another file.
#pragma once

#include "tracer/session.hpp"

namespace landfall::tracer {

/// The MPI function that is being called, and its caller.
struct CallOrigin {
  Session& session;
  const char* function;
  Caller caller;
  // For a poll that has been made already: see wrappers/quick_poll.hpp.
  Tick entered = 0;
  const MPI_Request* requests_before = nullptr;
};

class Call {
 public:
  enum class Style {
    plain,
    poll,    ///< Folded into a run of empty polls if it finds nothing.
    always,  ///< Recorded even while recording is off.
  };

  explicit Call(const CallOrigin& origin, Style style = Style::plain)
      : Call(origin, style, style == Style::poll ? origin.entered : 0) {}

  /// A nonzero `enter` is the entry time of a call that has already begun.
  Call(const CallOrigin& origin, Style style, Tick enter)
      : session(origin.session), thread(session.thread()), off_since_(session.off_since()) {
    site_ = thread.site_of(origin.function, origin.caller, enter == 0 && off_since_ == 0);
    if (thread.has_skipped() && off_since_ == 0) [[unlikely]] {
      thread.write_skipped();
    }
    times_.previous_return = thread.last_return;
    times_.enter = enter != 0 ? enter : off_since_ == 0 ? thread.begin_call() : now();
    if (style == Style::poll && off_since_ == 0) {
      is_poll_ = true;
      this_thread.saw_completion = this_thread.saw_completion && enter != 0;
      status().poll_site = journal::CheckedWord::of(site_);
      status().poll_enter.publish(times_.enter);
    } else if (off_since_ == 0 || style == Style::always) [[likely]] {
      write_enter();
      thread.journal().commit();
    }
  }

  Call(const Call&) = delete;
  Call& operator=(const Call&) = delete;

  ~Call() {
    if (times_.returned == 0) [[unlikely]] {
      returned(MPI_ERR_OTHER);  // The program's error handler has thrown.
    }
    const bool saw_completion = session.completions.test_open_requests(times_);
    if (is_poll_) {
      end_poll(saw_completion || this_thread.saw_completion);
    }
    thread.last_return = times_.returned;
    thread.journal().commit();
    if (is_poll_) {
      status().poll_enter.publish(0);
    }
  }

  /// When MPI_Pcontrol had turned recording off; zero if it is on.
  Tick off_since() const { return off_since_; }
  const CallTicks& times() const { return times_; }

  /// Empty unless the call's Enter record has been written.
  std::optional<std::uint32_t> written_site() const {
    return is_written_ ? std::optional(site_) : std::nullopt;
  }

  /// Records what the call is about to block on.
  void begin(journal::PackedOperation operation) {
    if (!is_written_) [[unlikely]] {
      thread.unrecorded[unrecorded_count_++] = operation.unpacked();
      return;
    }
    thread.journal().put_operation(operation, journal::RecordType::begun);
    thread.journal().commit();
  }

  /// Like `begin`, for an operation whose sizes are not known yet. Call set_sizes straight after
  /// `returned`.
  void begin_unsized(journal::PackedOperation operation) {
    if (!is_written_) [[unlikely]] {
      return begin(operation);
    }
    unsized_ = thread.journal().put_unsized(operation);
    thread.journal().commit();
  }

  void set_sizes(std::uint64_t bytes, std::uint64_t bytes_received) {
    if (unsized_ != nullptr) {
      unsized_->bytes = journal::ChangeableWord::of(bytes);
      unsized_->bytes_received = journal::ChangeableWord::of(bytes_received);
    }
  }

  /// Describes a send that the call is about to post: its message can arrive before the call
  /// returns.
  void announce(journal::PackedOperation operation) {
    if (is_written_ && operation && operation.kind() == journal::Kind::send) {
      thread.make_room();
      thread.journal().put_operation(operation, journal::RecordType::described);
      thread.journal().commit();
    }
  }

  /// Call it straight after MPI has returned. Returns true if the call succeeded.
  bool returned(int code) { return returned(code, now()); }

  bool returned(int code, Tick time) {
    times_.returned = time;
    failed_ = code != MPI_SUCCESS;
    if (is_written_) [[likely]] {
      write_return();
    } else if (unrecorded_count_ > 0 && !failed_) {
      thread.skip_unrecorded(unrecorded_count_, off_since_);
    }
    return !failed_;
  }

  /// Writes the call's own records if it has none yet: for a poll that would be folded, or a call
  /// made while recording is off.
  void force_record() {
    if (!is_written_) [[unlikely]] {
      write_late();
    }
  }

  /// Records the time since the call returned as the tracer's own.
  void pause_since_return() {
    if (off_since_ == 0) {
      thread.pause_since(times_.returned);
    }
  }

  /// Returns the journal, with room for one result and its description. Call it after `returned`.
  journal::ThreadWriter& result() {
    force_record();
    thread.make_room();
    return thread.journal();
  }

  /// Records the result of a one-sided, file or neighbourhood operation. Call it after `returned`.
  void did(journal::PackedOperation access) {
    if (off_since_ == 0) [[likely]] {
      result().put_operation(access, journal::RecordType::found);
    }
  }

  /// Notes a datatype that is not contiguous: for the next posting of this call if one follows, or
  /// else for all of its messages.
  void note_scattered() {
    if (is_written_) {
      result().put(journal::Scattered());
    }
  }

  /// Calls note_scattered if there is a message and its datatype is not contiguous. MPI must have
  /// accepted the datatype.
  void note_layout(journal::PackedOperation message, MPI_Count count, MPI_Datatype type) {
    if (message && thread.is_scattered(count, type)) [[unlikely]] {
      note_scattered();
    }
  }

  Session& session;
  Thread& thread;

 private:
  journal::ThreadHead::Status& status() { return thread.journal().head().status; }

  void write_enter() {
    if (off_since_ != 0) [[unlikely]] {
      thread.make_room();
    }
    thread.end_runs();
    thread.journal().put_enter(site_, times_.enter);
    is_written_ = true;
  }

  void write_return() { thread.journal().put_return(times_.returned, failed_); }

  void end_poll(bool saw_completion) {
    if (is_written_) {
      return;
    }
    if (failed_ || saw_completion || times_.returned - times_.enter > session.longest_poll()) {
      return write_late();
    }
    if (times_.enter > times_.previous_return + session.longest_poll()) {
      thread.end_poll_run();
    }
    thread.fold_poll(site_, times_.enter, times_.returned);
  }

  void write_late() {
    write_enter();
    write_return();
  }

  Tick off_since_;
  CallTicks times_;
  std::uint32_t site_;
  bool is_poll_ = false;
  bool is_written_ = false;
  bool failed_ = false;
  std::size_t unrecorded_count_ = 0;
  journal::UnsizedOperation* unsized_ = nullptr;
};

}  // namespace landfall::tracer
