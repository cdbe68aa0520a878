// Probes and matched receives. A matched probe is what takes a message out of MPI's matching order,
// so the receive is recorded as posted there.
#include "tracer/wrappers/quick_poll.hpp"

namespace landfall::tracer {
namespace {

using journal::Kind;
using journal::PackedOperation;

/// Probe, Iprobe, Mprobe and Improbe; `flag` and `message` are null where the call has none.
template <class Real>
void probe(Mpi& mpi, Call::Style style, PackedOperation wanted, const int* flag,
           const MPI_Message* message, MPI_Status* given, Real real) {
  Call call(mpi, style);
  if (wanted && style != Call::Style::poll) {
    call.begin(wanted);
  }
  MPI_Status own;
  MPI_Status* status = or_own(given, own);
  if (!call.returned(real(status)) || !wanted || (flag != nullptr && *flag == 0)) {
    return;
  }
  const PackedOperation found = as_received(wanted, *status);
  if (call.off_since() == 0) {
    call.result().put_operation(found, journal::RecordType::found);
  }
  if (message != nullptr) {
    journal::Operation receive = found.unpacked();
    receive.kind = Kind::receive;
    RequestTable& table = call.session.matched_messages;
    table.enqueue(open(call, table, key_of(*message), PackedOperation::of(receive)));
  }
}

PackedOperation wanted(Mpi& mpi, int source, int tag, MPI_Comm communicator) {
  return transfer(mpi.session, Kind::probe, source, tag, communicator);
}

struct Probe {
  static void run(Mpi& mpi, int source, int tag, MPI_Comm comm, MPI_Status* given) {
    probe(mpi, Call::Style::plain, wanted(mpi, source, tag, comm), nullptr, nullptr, given,
          [&](MPI_Status* status) { return mpi(source, tag, comm, status); });
  }
};

struct PollProbe {
  static void run(Mpi& mpi, int source, int tag, MPI_Comm comm, int* flag, MPI_Status* given) {
    probe(mpi, Call::Style::poll, wanted(mpi, source, tag, comm), flag, nullptr, given,
          [&](MPI_Status* status) { return mpi(source, tag, comm, flag, status); });
  }
};

struct MatchedProbe {
  static void run(Mpi& mpi, int source, int tag, MPI_Comm comm, MPI_Message* message,
                  MPI_Status* given) {
    probe(mpi, Call::Style::plain, wanted(mpi, source, tag, comm), nullptr, message, given,
          [&](MPI_Status* status) { return mpi(source, tag, comm, message, status); });
  }
};

struct PollMatchedProbe {
  static void run(Mpi& mpi, int source, int tag, MPI_Comm comm, int* flag, MPI_Message* message,
                  MPI_Status* given) {
    probe(mpi, Call::Style::poll, wanted(mpi, source, tag, comm), flag, message, given,
          [&](MPI_Status* status) { return mpi(source, tag, comm, flag, message, status); });
  }
};

/// Call it before the real call, after which another thread can be given the same handle.
OpenRequest* take_matched(Session& session, const MPI_Message* message) {
  return message != nullptr ? session.matched_messages.take(key_of(*message), nullptr) : nullptr;
}

struct MatchedReceive {
  static void run(Mpi& mpi, void* buffer, auto count, MPI_Datatype type, MPI_Message* message,
                  MPI_Status* given) {
    Call call(mpi);
    RequestTable& table = call.session.matched_messages;
    OpenRequest* matched = take_matched(call.session, message);
    MPI_Status own;
    MPI_Status* status = or_own(given, own);
    const int code = mpi(buffer, count, type, message, status);
    call.returned(code);
    if (matched != nullptr && (code == MPI_SUCCESS || class_of(code) == MPI_ERR_TRUNCATE)) {
      call.session.completions.completed_in(*matched, call.times());
      report(call, table, *matched, *status, code);
    } else if (matched != nullptr) {
      table.put_back(*matched);
    }
  }
};

struct PostMatchedReceive {
  static void run(Mpi& mpi, void* buffer, auto count, MPI_Datatype type, MPI_Message* message,
                  MPI_Request* variable) {
    Call call(mpi);
    RequestTable& table = call.session.matched_messages;
    OpenRequest* matched = take_matched(call.session, message);
    if (!call.returned(mpi(buffer, count, type, message, variable))) {
      if (matched != nullptr) {
        table.put_back(*matched);
      }
      return;
    }
    OpenRequest& request = open(call, call.session.requests, key_of(*variable), {});
    if (matched != nullptr) {
      request.number = matched->number;
      request.live->request = std::exchange(matched->live->request, {});
      request.operation = matched->operation;
      request.place = matched->place;
      table.release(*matched);
    }
    watch(call, request, variable);
  }
};

}  // namespace

LANDFALL_WRAP(MPI_Probe, 4, Probe)
LANDFALL_WRAP(MPI_Iprobe, 5, QuickPoll<PollProbe, 1>)
LANDFALL_WRAP(MPI_Mprobe, 5, MatchedProbe)
LANDFALL_WRAP(MPI_Improbe, 6, QuickPoll<PollMatchedProbe, 2>)
LANDFALL_WRAP_LARGE(MPI_Mrecv, 5, MatchedReceive)
LANDFALL_WRAP_LARGE(MPI_Imrecv, 5, PostMatchedReceive)

}  // namespace landfall::tracer
