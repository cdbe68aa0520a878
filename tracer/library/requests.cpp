#include "tracer/library/requests.hpp"

namespace landfall::tracer {
namespace {

using journal::Kind;
using journal::Outcome;
using journal::PackedOperation;
using journal::RecordType;

bool is_definite(PackedOperation receive) {
  return receive.peer() != journal::any && receive.tag() != journal::any;
}

void release(RequestTable& table, OpenRequest& request) {
  if (request.paired_send != nullptr) {
    table.release(*request.paired_send);
  }
  table.release(request);
}

/// Records the request's end, or counts a receive whose posting was not recorded. A freed wildcard
/// receive is counted with its wildcards, which tells a reader that it took an unknown message.
void end(Call& call, OpenRequest& request, PackedOperation operation, Outcome outcome) {
  if (request.number != 0) {
    write_end(call, request, operation, outcome, *request.live);
  } else if (operation.kind() == Kind::receive && outcome != Outcome::cancelled) {
    call.thread.skip(operation, request.place);
  }
}

void end_paired_send(Call& call, const OpenRequest& request, Outcome outcome) {
  if (const OpenRequest* paired_send = request.paired_send;
      paired_send != nullptr && paired_send->number != 0) {
    write_end(call, *paired_send, paired_send->operation, outcome, *request.live);
  }
}

}  // namespace

[[gnu::flatten]] void received(Call& call, PackedOperation posted, const MPI_Status& status,
                               int code) {
  if (!posted) {
    return;
  }
  if (code == MPI_SUCCESS && call.off_since() == 0) {
    call.result().put_operation(as_received(posted, status), RecordType::found);
  } else if (code == MPI_SUCCESS) {
    call.thread.skip(as_received(posted, status), call.off_since());
  } else if (class_of(code) == MPI_ERR_TRUNCATE) {
    call.thread.skip_truncated(as_received(posted, status),
                               call.off_since() != 0 ? call.off_since() : call.times().enter);
  }
}

void abandon(Session& session, OpenRequest& request) {
  session.completions.unwatch(request, {}, false);
  release(session.requests, request);
}

void make_persistent(Call& call, MPI_Request handle, const PersistentOperation& persistent) {
  call.session.requests.queue(key_of(handle)).persistent = persistent;
}

void report_unusual(Call& call, RequestTable& table, OpenRequest& request, const MPI_Status& status,
                    int code) {
  call.session.completions.unwatch(request, call.times(), true);
  const bool moved =
      code == MPI_SUCCESS &&
      !(call.session.has_cancelled.load(std::memory_order_relaxed) && was_cancelled(status));
  const Outcome outcome = moved ? Outcome::reported : Outcome::cancelled;
  if (request.operation) {
    const PackedOperation posted = request.operation;
    const bool is_receive = posted.kind() == Kind::receive;
    if (!is_open_mpi && request.paired_send != nullptr && moved) {
      // MPICH leaves the status of an MPI_Isendrecv unset, so only what was posted is known.
      end(call, request, posted, is_definite(posted) ? outcome : Outcome::freed);
    } else {
      end(call, request, is_receive && moved ? as_received(posted, status) : posted, outcome);
    }
    if (is_receive && class_of(code) == MPI_ERR_TRUNCATE) {
      call.thread.skip_truncated(as_received(posted, status), request.place);
    }
  }
  end_paired_send(call, request, outcome);
  release(table, request);
}

void report_freed(Call& call, RequestTable& table, OpenRequest& request) {
  call.session.completions.unwatch(request, call.times(), false);
  if (request.operation) {
    // Neither library cancels a send that is under way.
    const bool is_cancelled =
        request.cancelled_in_time && request.operation.kind() == Kind::receive;
    end(call, request, request.operation, is_cancelled ? Outcome::cancelled : Outcome::freed);
  }
  end_paired_send(call, request, Outcome::freed);
  release(table, request);
}

}  // namespace landfall::tracer
