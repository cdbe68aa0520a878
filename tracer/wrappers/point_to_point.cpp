// Sends and receives: blocking, nonblocking and persistent.
#include "tracer/wrappers/forms.hpp"

namespace landfall::tracer {
namespace {

using journal::Kind;
using journal::PackedOperation;
using journal::SendMode;

struct Outgoing {
  MPI_Count count;
  MPI_Datatype type;
  int peer;
  int tag;
  MPI_Comm communicator;
  SendMode mode = SendMode::standard;

  /// `accepted` once MPI has found the arguments valid.
  PackedOperation operation(Session& session, bool accepted = false) const {
    PackedOperation send = transfer(session, Kind::send, peer, tag, communicator, mode);
    if (send) {
      send.bytes = accepted || is_safe_type(type) ? bytes_of(count, type) : 0;
    }
    return send;
  }
};

/// The send of a blocking call. It is on record while the call blocks, with its size if that is
/// safe to ask for.
class BlockingSend {
 public:
  BlockingSend(Call& call, const Outgoing& outgoing) : outgoing_(outgoing) {
    const PackedOperation send = outgoing.operation(call.session);
    if (send && is_safe_type(outgoing.type)) {
      call.begin(send);
    } else if (send) {
      unsized_ = &call.begin_changeable(send.unpacked());
    }
  }

  void accepted() const {
    if (unsized_ != nullptr) {
      unsized_->bytes = bytes_of(outgoing_.count, outgoing_.type);
    }
  }

 private:
  const Outgoing& outgoing_;
  journal::Operation* unsized_ = nullptr;
};

PackedOperation begin_receive(Call& call, int source, int tag, MPI_Comm communicator) {
  PackedOperation receive = transfer(call.session, Kind::receive, source, tag, communicator);
  if (receive) {
    call.begin(receive);
  }
  return receive;
}

template <SendMode mode>
struct Send {
  [[gnu::flatten]] static void run(Mpi& mpi, const void* buffer, auto count, MPI_Datatype type,
                                   int peer, int tag, MPI_Comm communicator) {
    Call call(mpi);
    const Outgoing outgoing{count, type, peer, tag, communicator, mode};
    const BlockingSend send(call, outgoing);
    if (call.returned(mpi(buffer, count, type, peer, tag, communicator))) {
      send.accepted();
    }
  }
};

template <SendMode mode, Form form>
struct PostSend {
  [[gnu::flatten]] static void run(Mpi& mpi, const void* buffer, auto count, MPI_Datatype type,
                                   int peer, int tag, MPI_Comm communicator, MPI_Request* request) {
    Call call(mpi);
    const Outgoing outgoing{count, type, peer, tag, communicator, mode};
    PackedOperation send = outgoing.operation(call.session);
    if constexpr (form == Form::nonblocking) {
      call.announce(send);
    }
    if (!call.returned(mpi(buffer, count, type, peer, tag, communicator, request))) {
      return;
    }
    const bool had_size = is_safe_type(type);
    if (send && !had_size) {
      send = outgoing.operation(call.session, true);
    }
    if constexpr (form == Form::nonblocking) {
      post(call, request, send, had_size);
    } else {
      make_persistent(call, *request, send);
    }
  }
};

struct Receive {
  [[gnu::flatten]] static void run(Mpi& mpi, void* buffer, auto count, MPI_Datatype type,
                                   int source, int tag, MPI_Comm communicator, MPI_Status* given) {
    Call call(mpi);
    const PackedOperation receive = begin_receive(call, source, tag, communicator);
    MPI_Status own;
    MPI_Status* status = or_own(given, own);
    const int code = mpi(buffer, count, type, source, tag, communicator, status);
    call.returned(code);
    if (status != nullptr) {
      received(call, receive, *status, code);
    }
  }
};

template <Form form>
struct PostReceive {
  [[gnu::flatten]] static void run(Mpi& mpi, void* buffer, auto count, MPI_Datatype type,
                                   int source, int tag, MPI_Comm communicator,
                                   MPI_Request* request) {
    Call call(mpi);
    if (call.returned(mpi(buffer, count, type, source, tag, communicator, request))) {
      hand_over<form>(call, request,
                      transfer(call.session, Kind::receive, source, tag, communicator));
    }
  }
};

/// Sendrecv and Sendrecv_replace agree in their first five arguments and their last four.
struct SendReceive {
  template <std::size_t... Index>
  static int with_status(Mpi& mpi, const auto& arguments, MPI_Status* status,
                         std::index_sequence<Index...>) {
    return mpi(std::get<Index>(arguments)..., status);
  }

  static void run(Mpi& mpi, auto buffer, auto count, MPI_Datatype type, int peer, int tag,
                  auto... rest) {
    Call call(mpi);
    const MPI_Comm communicator = from_end<1>(rest...);
    const Outgoing outgoing{count, type, peer, tag, communicator};
    const BlockingSend send(call, outgoing);
    const auto receive =
        begin_receive(call, from_end<3>(rest...), from_end<2>(rest...), communicator);
    MPI_Status own;
    MPI_Status* status = or_own(from_end<0>(rest...), own);
    const int code = with_status(mpi, std::tuple(buffer, count, type, peer, tag, rest...), status,
                                 std::make_index_sequence<4 + sizeof...(rest)>());
    // Only the receive has failed if its message was too long.
    if (call.returned(class_of(code) == MPI_ERR_TRUNCATE ? MPI_SUCCESS : code)) {
      send.accepted();
      received(call, receive, *status, code);
    }
  }
};

struct PostSendReceive {
  static void run(Mpi& mpi, auto buffer, auto count, MPI_Datatype type, int peer, int tag,
                  auto... rest) {
    Call call(mpi);
    const MPI_Comm communicator = from_end<1>(rest...);
    const Outgoing outgoing{count, type, peer, tag, communicator};
    call.announce(outgoing.operation(call.session));
    if (call.returned(mpi(buffer, count, type, peer, tag, rest...))) {
      const MPI_Request* request = from_end<0>(rest...);
      RequestTable& table = call.session.requests;
      OpenRequest& send =
          open(call, table, key_of(*request), outgoing.operation(call.session, true));
      OpenRequest& receive = open(call, table, key_of(*request),
                                  transfer(call.session, Kind::receive, from_end<3>(rest...),
                                           from_end<2>(rest...), communicator));
      receive.twin = &send;
      watch(call, receive, request);
    }
  }
};

}  // namespace

LANDFALL_WRAP_LARGE(MPI_Send, 6, Send<SendMode::standard>)
LANDFALL_WRAP_LARGE(MPI_Bsend, 6, Send<SendMode::buffered>)
LANDFALL_WRAP_LARGE(MPI_Ssend, 6, Send<SendMode::synchronous>)
LANDFALL_WRAP_LARGE(MPI_Rsend, 6, Send<SendMode::ready>)
LANDFALL_WRAP_LARGE(MPI_Isend, 7, PostSend<SendMode::standard, Form::nonblocking>)
LANDFALL_WRAP_LARGE(MPI_Ibsend, 7, PostSend<SendMode::buffered, Form::nonblocking>)
LANDFALL_WRAP_LARGE(MPI_Issend, 7, PostSend<SendMode::synchronous, Form::nonblocking>)
LANDFALL_WRAP_LARGE(MPI_Irsend, 7, PostSend<SendMode::ready, Form::nonblocking>)
LANDFALL_WRAP_LARGE(MPI_Send_init, 7, PostSend<SendMode::standard, Form::persistent>)
LANDFALL_WRAP_LARGE(MPI_Bsend_init, 7, PostSend<SendMode::buffered, Form::persistent>)
LANDFALL_WRAP_LARGE(MPI_Ssend_init, 7, PostSend<SendMode::synchronous, Form::persistent>)
LANDFALL_WRAP_LARGE(MPI_Rsend_init, 7, PostSend<SendMode::ready, Form::persistent>)
LANDFALL_WRAP_LARGE(MPI_Recv, 7, Receive)
LANDFALL_WRAP_LARGE(MPI_Irecv, 7, PostReceive<Form::nonblocking>)
LANDFALL_WRAP_LARGE(MPI_Recv_init, 7, PostReceive<Form::persistent>)
LANDFALL_WRAP_LARGE(MPI_Sendrecv, 12, SendReceive)
LANDFALL_WRAP_LARGE(MPI_Sendrecv_replace, 9, SendReceive)
LANDFALL_WRAP_LARGE(MPI_Buffer_attach, 2, Timed)
LANDFALL_WRAP_LARGE(MPI_Buffer_detach, 2, Timed)

#if LANDFALL_HAS_MPI_4
LANDFALL_WRAP_LARGE(MPI_Isendrecv, 12, PostSendReceive)
LANDFALL_WRAP_LARGE(MPI_Isendrecv_replace, 9, PostSendReceive)
// Partitioned transfers match once, when they are set up, and not as messages do.
LANDFALL_WRAP(MPI_Psend_init, 9, TimedRequest<Form::persistent>)
LANDFALL_WRAP(MPI_Precv_init, 9, TimedRequest<Form::persistent>)
LANDFALL_WRAP(MPI_Pready, 2, Timed)
LANDFALL_WRAP(MPI_Pready_list, 3, Timed)
LANDFALL_WRAP(MPI_Pready_range, 3, Timed)
LANDFALL_WRAP(MPI_Parrived, 3, TimedPoll<0>)
#endif

}  // namespace landfall::tracer
