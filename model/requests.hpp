// One process's sends, receives and other requests, as columns: 44 bytes a request.
#pragma once

#include <cstdint>
#include <string_view>

#include "model/ids.hpp"
#include "model/time.hpp"

namespace landfall::model {

/// How well the moment of a completion is known, best first.
enum class Timing : std::uint8_t {
  exact,
  bounded,   ///< It lies between two known times.
  reported,  ///< Only the Wait or Test is known.
};

constexpr std::string_view name_of(Timing timing) {
  return timing == Timing::exact ? "exact" : timing == Timing::bounded ? "bounded" : "reported";
}

enum class RequestKind : std::uint8_t {
  send,
  receive,
  collective,  ///< Nonblocking; its row in Collectives refers to it.
  other,       ///< File, one-sided and neighbourhood requests.
};

enum class SendMode : std::uint8_t { standard, buffered, synchronous, ready };

enum class Outcome : std::uint8_t {
  reported,   ///< The program was told that it had completed.
  cancelled,  ///< No message moved.
  freed,      ///< By MPI_Request_free, in `reported_in`. The message still moves.
  pending,    ///< The record ends first. It has completed if its timing is exact or bounded.
};

struct alignas(2) RequestTraits {
  using BitFields = void;  ///< So it is packed as it is.

  RequestKind kind : 2 = RequestKind::send;
  SendMode mode : 2 = SendMode::standard;
  Outcome outcome : 2 = Outcome::reported;
  Timing timing : 2 = Timing::reported;
  /// Send, Recv, Sendrecv or Mrecv: the program held no request. It completes as the call returns.
  bool blocking : 1 = false;
  // Only Landfall's own traces set the next two flags, and never for a persistent request.
  bool scattered : 1 = false;  ///< Its datatype is not contiguous.
  bool any_source : 1 = false;
  /// It is pending only because the loaded part ends before it is cancelled.
  bool cancelled_later : 1 = false;
};

/// The tag of a receive for MPI_ANY_TAG that was never reported.
inline constexpr std::int32_t any_tag = -1;

/// One row, for code that builds or describes a single request.
struct Request {
  RequestTraits traits;
  /// Invalid for collectives, for a process outside the job, and for a receive from
  /// MPI_ANY_SOURCE that was never reported. Transfers with MPI_PROC_NULL have no row.
  Rank peer;
  std::int32_t tag = 0;
  /// Invalid where the trace does not say, as for another tool's receive that never completes.
  CommunicatorId communicator;
  std::uint64_t bytes = 0;  ///< Zero for a receive that was never reported.
  /// Always valid. A matched receive is posted in its Mprobe, a persistent one in its Start.
  CallId posted_in;
  /// Invalid when the timing is `reported`, or when it completed outside MPI or between bounds
  /// that span several calls.
  CallId completed_in;
  /// For a pending request: the unfinished call that waits for it, if there is one.
  CallId reported_in;
  /// The latest time at which it can have completed; `never` for an unknown future.
  Time completed{};
  Time completed_earliest{};
};

inline constexpr Time never = Time::max();

/// Ordered by the time of posting, across threads, which is MPI's order of matching.
struct Requests {
  Column<RequestId, RequestTraits> traits;
  Column<RequestId, Rank> peer;
  Column<RequestId, std::int32_t> tag;
  Column<RequestId, CommunicatorId> communicator;
  Column<RequestId, std::uint64_t> bytes;
  Column<RequestId, CallId> posted_in;
  Column<RequestId, CallId> completed_in;
  Column<RequestId, CallId> reported_in;
  Column<RequestId, Time> completed;
  /// Holds values for bounded requests only, and may end after the last of those.
  /// Read it through Process::completed_earliest.
  Column<RequestId, Time> lower_bound;

  std::size_t size() const { return traits.size(); }
  IdRange<RequestId> ids() const { return traits.ids(); }

  // Inlined, so that a row goes from registers to its columns.
  [[gnu::always_inline]] RequestId add(const Request& request) {
    if (request.traits.timing == Timing::bounded) {
      lower_bound.resize(size());
      lower_bound.add(request.completed_earliest);
    }
    peer.add(request.peer);
    tag.add(request.tag);
    communicator.add(request.communicator);
    bytes.add(request.bytes);
    posted_in.add(request.posted_in);
    completed_in.add(request.completed_in);
    reported_in.add(request.reported_in);
    completed.add(request.completed);
    return traits.add(request.traits);
  }
};

}  // namespace landfall::model
