// Sends and receives: blocking, nonblocking and persistent.
#include "tracer/wrappers/forms.hpp"

namespace landfall::tracer {
namespace {

using journal::Kind;
using journal::PackedOperation;
using journal::SendMode;

/// A send, with its size if that is safe to ask for before MPI has accepted the arguments.
class Outgoing {
 public:
  Outgoing(Call& call, MPI_Count count, MPI_Datatype type, PackedOperation send)
      : count_(count), type_(type), send_(send) {
    if (send && count > 0) [[likely]] {
      send_.bytes = static_cast<std::uint64_t>(count) * call.thread.size_of(type);
    }
  }

  bool has_size() const { return send_.bytes != 0 || count_ <= 0 || !send_; }
  PackedOperation before() const { return send_; }

  /// The send with its size. Call it only once MPI has accepted the arguments.
  PackedOperation accepted() const {
    PackedOperation send = send_;
    if (!has_size()) [[unlikely]] {
      send.bytes = bytes_of(count_, type_);
    }
    return send;
  }

  void note_layout(Call& call) const { call.note_layout(send_, count_, type_); }

 private:
  MPI_Count count_;
  MPI_Datatype type_;
  PackedOperation send_;
};

Outgoing outgoing(Call& call, MPI_Count count, MPI_Datatype type, int peer, int tag,
                  MPI_Comm communicator, SendMode mode = SendMode::standard) {
  return {call, count, type, transfer(call.session, Kind::send, peer, tag, communicator, mode)};
}

/// The send of a blocking call. It is on record while the call blocks.
class BlockingSend {
 public:
  BlockingSend(Call& call, const Outgoing& send) : send_(send) {
    if (send.before() && send.has_size()) {
      call.begin(send.before());
    } else if (send.before()) {
      call.begin_unsized(send.before());
    }
  }

  void accepted(Call& call) const {
    if (!send_.has_size()) {
      call.set_sizes(send_.accepted().bytes, 0);
    }
    send_.note_layout(call);
  }

 private:
  Outgoing send_;
};

PackedOperation begin_receive(Call& call, int source, int tag, MPI_Comm communicator) {
  PackedOperation receive = transfer(call.session, Kind::receive, source, tag, communicator);
  if (receive) {
    call.begin(receive);
  }
  return receive;
}

void make_persistent_transfer(Call& call, MPI_Request handle, PackedOperation message,
                              MPI_Count count, MPI_Datatype type) {
  make_persistent(call, handle, {message, message && call.thread.is_scattered(count, type)});
}

template <SendMode mode>
struct Send {
  [[gnu::flatten]] static void run(Mpi& mpi, const void* buffer, auto count, MPI_Datatype type,
                                   int peer, int tag, MPI_Comm communicator) {
    Call call(mpi);
    const BlockingSend send(call, outgoing(call, count, type, peer, tag, communicator, mode));
    if (call.returned(mpi(buffer, count, type, peer, tag, communicator))) {
      send.accepted(call);
    }
  }
};

template <SendMode mode, Form form>
struct PostSend {
  [[gnu::flatten]] static void run(Mpi& mpi, const void* buffer, auto count, MPI_Datatype type,
                                   int peer, int tag, MPI_Comm communicator, MPI_Request* request) {
    Call call(mpi);
    const Outgoing send = outgoing(call, count, type, peer, tag, communicator, mode);
    if constexpr (form == Form::nonblocking) {
      call.announce(send.before());
    }
    if (!call.returned(mpi(buffer, count, type, peer, tag, communicator, request))) {
      return;
    }
    if constexpr (form == Form::nonblocking) {
      post(call, request, send.accepted(), send.has_size());
      send.note_layout(call);
    } else {
      make_persistent_transfer(call, *request, send.accepted(), count, type);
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
    if (code == MPI_SUCCESS) {
      call.note_layout(receive, count, type);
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
      const PackedOperation receive =
          transfer(call.session, Kind::receive, source, tag, communicator);
      if constexpr (form == Form::nonblocking) {
        post(call, request, receive);
        call.note_layout(receive, count, type);
      } else {
        make_persistent_transfer(call, *request, receive, count, type);
      }
    }
  }
};

/// `rest` are the arguments after the send's tag. In the forms that replace their buffer they are
/// only four, and the receive has the send's `count` and `type`.
void note_receiving_layout(Call& call, PackedOperation receive, MPI_Count count, MPI_Datatype type,
                           auto... rest) {
  if constexpr (sizeof...(rest) > 4) {
    count = from_end<5>(rest...);
    type = from_end<4>(rest...);
  }
  call.note_layout(receive, count, type);
}

/// Sendrecv and Sendrecv_replace agree in their first five arguments and their last four.
struct SendReceive {
  static void run(Mpi& mpi, auto buffer, auto count, MPI_Datatype type, int peer, int tag,
                  auto... rest) {
    Call call(mpi);
    const MPI_Comm communicator = from_end<1>(rest...);
    const BlockingSend send(call, outgoing(call, count, type, peer, tag, communicator));
    const auto receive =
        begin_receive(call, from_end<3>(rest...), from_end<2>(rest...), communicator);
    MPI_Status own;
    MPI_Status* status = or_own(from_end<0>(rest...), own);
    const int code = call_with_status(mpi, status, buffer, count, type, peer, tag, rest...);
    // Only the receive has failed if its message was too long.
    if (call.returned(class_of(code) == MPI_ERR_TRUNCATE ? MPI_SUCCESS : code)) {
      send.accepted(call);
      received(call, receive, *status, code);
      note_receiving_layout(call, receive, count, type, rest...);
    }
  }
};

struct PostSendReceive {
  static void run(Mpi& mpi, auto buffer, auto count, MPI_Datatype type, int peer, int tag,
                  auto... rest) {
    Call call(mpi);
    const MPI_Comm communicator = from_end<1>(rest...);
    const Outgoing sent = outgoing(call, count, type, peer, tag, communicator);
    call.announce(sent.before());
    if (call.returned(mpi(buffer, count, type, peer, tag, rest...))) {
      const MPI_Request* request = from_end<0>(rest...);
      RequestTable& table = call.session.requests;
      const PackedOperation wanted = transfer(call.session, Kind::receive, from_end<3>(rest...),
                                              from_end<2>(rest...), communicator);
      sent.note_layout(call);
      OpenRequest& send = open(call, table, key_of(*request), sent.accepted());
      note_receiving_layout(call, wanted, count, type, rest...);
      OpenRequest& receive = open(call, table, key_of(*request), wanted);
      receive.paired_send = &send;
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

#if LANDFALL_HAS_MPI_4
LANDFALL_WRAP_NEWER_LARGE(MPI_Isendrecv, 12, PostSendReceive)
LANDFALL_WRAP_NEWER_LARGE(MPI_Isendrecv_replace, 9, PostSendReceive)
// Partitioned transfers match once, when they are set up, so they are not recorded as messages.
// Open MPI does not tell when one completes.
LANDFALL_WRAP_NEWER(MPI_Psend_init, 9, TimedRequest<Form::persistent>)
LANDFALL_WRAP_NEWER(MPI_Precv_init, 9, TimedRequest<Form::persistent>)
LANDFALL_WRAP_NEWER(MPI_Pready, 2, Timed)
LANDFALL_WRAP_NEWER(MPI_Pready_list, 3, Timed)
LANDFALL_WRAP_NEWER(MPI_Pready_range, 3, Timed)
LANDFALL_WRAP_NEWER(MPI_Parrived, 3, TimedPoll<0>)
#endif

}  // namespace landfall::tracer
