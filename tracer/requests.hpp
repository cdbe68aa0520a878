// The life of a request, as the wrappers record it: posted, perhaps completed, reported.
#pragma once

#include <optional>

#include "tracer/call.hpp"

namespace landfall::tracer {

/// Nothing for MPI_PROC_NULL, or a handle that is no communicator. It may be asked before the call.
inline std::optional<journal::Operation> transfer(Session& session, journal::Kind kind, int peer,
                                                  int tag, MPI_Comm handle) {
  const Communicator* communicator = session.communicators.find(handle);
  if (communicator == nullptr || peer == MPI_PROC_NULL) {
    return std::nullopt;
  }
  return journal::Operation{.kind = kind,
                            .communicator = communicator->number,
                            .peer = peer == MPI_ANY_SOURCE ? journal::any : peer,
                            .tag = tag == MPI_ANY_TAG ? journal::any : tag};
}

/// Fills in the real source, tag and size.
inline journal::Operation as_received(journal::Operation posted, const MPI_Status& status) {
  posted.peer = posted.peer == journal::any ? status.MPI_SOURCE : posted.peer;
  posted.tag = posted.tag == journal::any ? status.MPI_TAG : posted.tag;
  posted.bytes = bytes_in(status);
  return posted;
}

/// Records the result of a blocking receive, which ended with `code`.
void received(Call& call, const std::optional<journal::Operation>& posted, const MPI_Status& status,
              int code);

/// Records a posting. The request is the caller's until it is watched or enqueued.
/// `is_described` if the call has announced this very operation, and no other.
inline OpenRequest& open(Call& call, RequestTable& table, std::uint64_t handle,
                         const std::optional<journal::Operation>& operation,
                         bool is_described = false) {
  OpenRequest& request = table.acquire(handle);
  request.operation.reset();
  if (operation) {
    // Field by field: a block copy of what was just stored in pieces stalls the CPU.
    const auto& [type, kind, mode, collective, communicator, peer, tag, bytes, received] =
        *operation;
    request.operation = {type, kind, mode, collective, communicator, peer, tag, bytes, received};
  }
  request.place = call.off_since() != 0 ? call.off_since() : call.times().enter;
  if (operation && call.off_since() == 0) {
    request.number = call.thread.new_request();
    journal::ThreadWriter& result = call.result();
    if (!is_described) {
      result.put_operation(*operation, journal::RecordType::described);
    }
    result.put_posted(request.number);
  } else if (operation && (operation->kind == journal::Kind::send ||
                           operation->kind == journal::Kind::collective)) {
    call.thread.skip(*operation, request.place);
  }
  *request.live = {.request = request.number, .handle = handle};
  return request;
}

/// Releases a request that the program can no longer wait for.
void abandon(Call& call, OpenRequest& request);

/// Follows the request from now on.
inline void watch(Call& call, OpenRequest& request, const MPI_Request* variable) {
  RequestTable& table = call.session.requests;
  if (OpenRequest* abandoned = table.take_abandoned(*request.queue)) {
    abandon(call, *abandoned);
  }
  request.variable = variable;
  if (request.number != 0 || request.twin != nullptr) {
    call.session.completions.watch(request, call.times());
  }
  table.enqueue(request);
}

/// Both of those, for the request that a call has just put into `variable`.
inline void post(Call& call, const MPI_Request* variable,
                 const std::optional<journal::Operation>& operation, bool is_described = false) {
  watch(call, open(call, call.session.requests, key_of(*variable), operation, is_described),
        variable);
}

/// Notes what MPI_Start is to post.
void make_persistent(Call& call, MPI_Request handle,
                     const std::optional<journal::Operation>& operation);

// These two release a request that was taken from `table`.
/// The program is told that it ended with `code`.
void report(Call& call, RequestTable& table, OpenRequest& request, const MPI_Status& status,
            int code);
void report_freed(Call& call, RequestTable& table, OpenRequest& request);

/// The tracer needs the status that the program ignores.
inline MPI_Status* or_own(MPI_Status* given, MPI_Status& own) {
  return given != MPI_STATUS_IGNORE ? given : &own;
}

}  // namespace landfall::tracer
