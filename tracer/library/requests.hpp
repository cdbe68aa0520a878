// The life of a request, as the wrappers record it: posted, perhaps completed, reported.
#pragma once

#include "tracer/call.hpp"
#include "tracer/library/arguments.hpp"

namespace landfall::tracer {

/// Describes a send, receive or probe. Empty for MPI_PROC_NULL, or for an invalid communicator. It
/// is safe before MPI has checked the arguments.
inline journal::PackedOperation transfer(Session& session, journal::Kind kind, int peer, int tag,
                                         MPI_Comm handle, journal::SendMode mode = {}) {
  const Communicator* communicator = session.communicators.find(handle);
  if (communicator == nullptr || peer == MPI_PROC_NULL) {
    return {};
  }
  return journal::PackedOperation::transfer(kind, mode, communicator->number,
                                            peer == MPI_ANY_SOURCE ? journal::any : peer,
                                            tag == MPI_ANY_TAG ? journal::any : tag, 0);
}

/// Fills in the real source, tag and size.
inline journal::PackedOperation as_received(journal::PackedOperation posted,
                                            const MPI_Status& status) {
  return journal::PackedOperation::transfer(
      posted.kind(), {}, posted.communicator(),
      posted.peer() == journal::any ? status.MPI_SOURCE : posted.peer(),
      posted.tag() == journal::any ? status.MPI_TAG : posted.tag(), bytes_in(status));
}

/// Records the result of a blocking receive, which ended with `code`.
void received(Call& call, journal::PackedOperation posted, const MPI_Status& status, int code);

/// Records a posting. The request belongs to the caller until it is watched or enqueued. Set
/// `is_described` if the call has announced this very operation, and no other.
inline OpenRequest& open(Call& call, RequestTable& table, std::uint64_t handle,
                         journal::PackedOperation operation, bool is_described = false) {
  OpenRequest& request = table.acquire(handle);
  request.operation = operation;
  request.place = call.off_since() != 0 ? call.off_since() : call.times().enter;
  if (operation && call.off_since() == 0) {
    request.number = call.thread.new_request();
    journal::ThreadWriter& result = call.result();
    if (!is_described) {
      result.put_operation(operation, journal::RecordType::described);
    }
    result.put_posted(request.number);
  } else if (operation && (operation.kind() == journal::Kind::send ||
                           operation.kind() == journal::Kind::collective)) {
    call.thread.skip(request.operation, request.place);
  }
  request.live->completed = request.live->not_before = {};
  request.live->request.publish(request.number);
  return request;
}

/// Releases a request that the program can no longer wait for.
void abandon(Session& session, OpenRequest& request);

/// Follows the request from now on.
inline void watch(Call& call, OpenRequest& request, const MPI_Request* variable) {
  RequestTable& table = call.session.requests;
  if (OpenRequest* abandoned = table.take_abandoned(*request.queue)) {
    abandon(call.session, *abandoned);
  }
  request.variable = variable;
  if (request.number != 0 || request.paired_send != nullptr) {
    call.session.completions.watch(request, call.times());
  }
  table.enqueue(request);
}

/// Opens and watches the request that a call has just put into `variable`.
inline void post(Call& call, const MPI_Request* variable, journal::PackedOperation operation,
                 bool is_described = false) {
  watch(call, open(call, call.session.requests, key_of(*variable), operation, is_described),
        variable);
}

/// Notes what MPI_Start is to post.
void make_persistent(Call& call, MPI_Request handle, const PersistentOperation& persistent);

/// Records the end of a request whose posting was recorded, with the completion in `times`.
inline void write_end(Call& call, const OpenRequest& request, journal::PackedOperation operation,
                      journal::Outcome outcome, journal::LiveRequest& times) {
  journal::ThreadWriter& result = call.result();
  if (operation.kind() == journal::Kind::receive || operation.kind() == journal::Kind::collective) {
    result.put_operation(operation, journal::RecordType::described);
  }
  const Tick completed = times.completed.load();
  if (times.not_before.word != 0) {
    result.put(
        journal::Moment{.type = journal::RecordType::bounded, .time = times.not_before.value()});
  }
  result.put_reported(request.number, operation.kind(), outcome, completed);
}

// These release a request that was taken from `table`.
void report_unusual(Call& call, RequestTable& table, OpenRequest& request, const MPI_Status& status,
                    int code);

/// Records that the call has reported the request, with `code`. Only the ordinary case is inline,
/// because the tests for the unusual ones would add a tenth to what a call costs.
inline void report(Call& call, RequestTable& table, OpenRequest& request, const MPI_Status& status,
                   int code) {
  if (code != MPI_SUCCESS || request.number == 0 || request.paired_send != nullptr ||
      call.session.has_cancelled.load(std::memory_order_relaxed)) [[unlikely]] {
    return report_unusual(call, table, request, status, code);
  }
  call.session.completions.unwatch(request, call.times(), true);
  const journal::PackedOperation posted = request.operation;
  const bool is_receive = posted.kind() == journal::Kind::receive;
  write_end(call, request, is_receive ? as_received(posted, status) : posted,
            journal::Outcome::reported, *request.live);
  table.release(request);
}

void report_freed(Call& call, RequestTable& table, OpenRequest& request);

/// Returns `own` in place of MPI_STATUS_IGNORE, since the tracer needs the status.
inline MPI_Status* or_own(MPI_Status* given, MPI_Status& own) {
  return given != MPI_STATUS_IGNORE ? given : &own;
}

}  // namespace landfall::tracer
