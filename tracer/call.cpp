#include "tracer/call.hpp"

namespace landfall::tracer {

std::uint32_t Call::find_site(const Origin& origin, bool as_pause) {
  const std::uintptr_t address = origin.caller.return_address;
  if (const std::optional<std::uint32_t> site =
          session.sites.find(origin.function, origin.caller)) {
    if (!session.sites.is_in_binding(address)) {
      thread.recent_site(address) = {address, origin.function, *site};
    }
    return *site;
  }
  const Tick begin = now();
  const std::uint32_t site = session.sites.define(origin.function, origin.caller);
  if (as_pause && off_since_ == 0) {
    thread.pause_since(begin);
  }
  return site;
}

journal::Operation& Call::begin_changeable(const journal::Operation& operation) {
  if (!is_written_) [[unlikely]] {
    return thread.unrecorded[unrecorded_count_++] = operation;
  }
  journal::Operation& stored =
      *thread.journal().put_changeable(operation, journal::RecordType::begun);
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
      thread.skip(journal::PackedOperation::of(operation), off_since_);
    }
  }
}

/// The program's error handler has thrown.
void Call::end_by_exception() {
  unrecorded_count_ = 0;
  returned(MPI_ERR_OTHER);
}

}  // namespace landfall::tracer
