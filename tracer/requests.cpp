#include "tracer/requests.hpp"

namespace landfall::tracer {
namespace {

using journal::Kind;
using journal::Operation;
using journal::Outcome;
using journal::RecordType;

bool was_cancelled(const MPI_Status& status) {
  int cancelled = 0;
  OWN(MPI_Test_cancelled)(&status, &cancelled);
  return cancelled != 0;
}

void release(RequestTable& table, OpenRequest& request) {
  if (request.twin != nullptr) {
    table.release(*request.twin);
  }
  table.release(request);
}

void write_end(Call& call, const OpenRequest& request, const Operation& operation, Outcome outcome,
               journal::LiveRequest& times) {
  if (operation.kind == Kind::receive || operation.kind == Kind::collective) {
    call.add(operation, RecordType::described);
  }
  const Tick completed = std::atomic_ref(times.completed).load(std::memory_order_acquire);
  if (times.not_before != 0) {
    call.add(journal::Moment{.type = RecordType::bounded, .time = times.not_before});
  }
  call.add(journal::Reported{.kind = operation.kind,
                             .outcome = outcome,
                             .request = request.number & journal::low_bits<48>,
                             .completed = completed});
}

/// Records the end, or counts a receive whose posting was not recorded.
void end(Call& call, OpenRequest& request, const Operation& operation, Outcome outcome) {
  if (request.number != 0) {
    write_end(call, request, operation, outcome, *request.live);
  } else if (operation.kind == Kind::receive && outcome != Outcome::cancelled &&
             operation.peer != journal::any && operation.tag != journal::any) {
    call.thread.skip(operation, request.place);
  }
}

void end_twin(Call& call, const OpenRequest& request, Outcome outcome) {
  if (const OpenRequest* twin = request.twin; twin != nullptr && twin->number != 0) {
    write_end(call, *twin, *twin->operation, outcome, *request.live);
  }
}

}  // namespace

Operation as_received(Operation posted, const MPI_Status& status) {
  posted.peer = posted.peer == journal::any ? status.MPI_SOURCE : posted.peer;
  posted.tag = posted.tag == journal::any ? status.MPI_TAG : posted.tag;
  int small = 0;
  OWN(MPI_Get_count)(&status, MPI_BYTE, &small);
  MPI_Count bytes = small;
  if (small == MPI_UNDEFINED) {
    OWN(MPI_Get_elements_x)(&status, MPI_BYTE, &bytes);
  }
  posted.bytes = static_cast<std::uint64_t>(bytes);
  return posted;
}

void received(Call& call, const std::optional<Operation>& posted, const MPI_Status& status,
              int code) {
  // A message that was too long is no message, but it has taken its place in the order.
  if (!posted || (code != MPI_SUCCESS && class_of(code) != MPI_ERR_TRUNCATE)) {
    return;
  }
  if (code == MPI_SUCCESS && call.off_since() == 0) {
    call.add(as_received(*posted, status), RecordType::found);
  } else {
    call.thread.skip(as_received(*posted, status),
                     call.off_since() != 0 ? call.off_since() : call.times().enter);
  }
}

OpenRequest& open(Call& call, RequestTable& table, std::uint64_t handle,
                  const std::optional<Operation>& operation) {
  OpenRequest& request = table.acquire(handle);
  request.operation = operation;
  request.place = call.off_since() != 0 ? call.off_since() : call.times().enter;
  if (operation && call.off_since() == 0) {
    request.number = call.thread.new_request();
    call.add(*operation, RecordType::described);
    call.add(journal::Posted{.request = request.number & journal::low_bits<48>});
  } else if (operation && (operation->kind == Kind::send || operation->kind == Kind::collective)) {
    call.thread.skip(*operation, request.place);
  }
  *request.live = {.request = request.number, .handle = handle};
  return request;
}

void watch(Call& call, OpenRequest& request, const MPI_Request* variable) {
  RequestTable& table = call.session.requests;
  if (OpenRequest* abandoned = table.take_abandoned(*request.queue)) {
    call.session.completions.unwatch(*abandoned, call.times(), false);
    release(table, *abandoned);
  }
  request.variable = variable;
  if (request.number != 0 || request.twin != nullptr) {
    call.session.completions.watch(request, call.times());
  }
  table.enqueue(request);
}

void make_persistent(Call& call, MPI_Request handle, const std::optional<Operation>& operation) {
  call.session.requests.queue(key_of(handle)).persistent = operation;
}

void report(Call& call, RequestTable& table, OpenRequest& request, const MPI_Status& status,
            int code) {
  call.session.completions.unwatch(request, call.times(), true);
  const bool moved =
      code == MPI_SUCCESS &&
      !(call.session.has_cancelled.load(std::memory_order_relaxed) && was_cancelled(status));
  const Outcome outcome = moved ? Outcome::reported : Outcome::cancelled;
  if (request.operation) {
    const Operation& posted = *request.operation;
    const bool is_receive = posted.kind == Kind::receive;
    end(call, request, is_receive && moved ? as_received(posted, status) : posted, outcome);
    if (is_receive && class_of(code) == MPI_ERR_TRUNCATE) {
      call.thread.skip(as_received(posted, status), request.place);
    }
  }
  end_twin(call, request, outcome);
  release(table, request);
}

void report_freed(Call& call, RequestTable& table, OpenRequest& request) {
  call.session.completions.unwatch(request, call.times(), false);
  if (request.operation) {
    // Neither library cancels a send that is under way.
    const bool is_cancelled = request.cancelled_in_time && request.operation->kind == Kind::receive;
    end(call, request, *request.operation, is_cancelled ? Outcome::cancelled : Outcome::freed);
  }
  end_twin(call, request, Outcome::freed);
  release(table, request);
}

}  // namespace landfall::tracer
