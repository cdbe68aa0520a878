#include "tracer/call.hpp"

namespace landfall::tracer {

std::uint32_t Call::define_site(const Origin& origin, bool as_pause) {
  const Tick begin = now();
  const std::uint32_t site = session.sites.define(origin.function, origin.caller);
  if (as_pause && off_since_ == 0) {
    thread.pause_since(begin);
  }
  return site;
}

journal::Operation& Call::begin(const journal::Operation& operation) {
  if (!is_written_) [[unlikely]] {
    return thread.unrecorded[unrecorded_count_++] = operation;
  }
  journal::Operation& stored = *thread.journal().put(operation, journal::RecordType::begun);
  thread.journal().commit();
  return stored;
}

void Call::write_late() {
  write_enter();
  write_return();
}

void Call::skip_begun() {
  for (const journal::Operation& operation :
       std::span(thread.unrecorded.data(), unrecorded_count_)) {
    // A receive is counted when its real source and tag are known.
    if (!failed_ &&
        (operation.kind == journal::Kind::send || operation.kind == journal::Kind::collective)) {
      thread.skip(operation, off_since_);
    }
  }
}

Call::~Call() {
  if (times_.returned == 0) [[unlikely]] {
    // An error handler has thrown.
    unrecorded_count_ = 0;
    returned(MPI_ERR_OTHER);
  }
  const bool saw_completion = session.completions.look(times_) || this_thread.saw_completion;
  if (!is_written_ && off_since_ == 0) {
    if (failed_ || saw_completion || times_.returned - times_.enter > session.longest_poll()) {
      write_late();
    } else {
      thread.fold_poll(site_, times_.enter, times_.returned);
    }
  }
  thread.last_return = times_.returned;
  thread.journal().commit();
  journal::publish(status().poll_enter, Tick{0});
}

}  // namespace landfall::tracer
