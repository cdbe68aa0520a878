// Wrapper bodies for calls of which only the time is recorded, or the time and a request.
#pragma once

#include <tuple>

#include "tracer/library/requests.hpp"
#include "tracer/preload/interpose.hpp"

namespace landfall::tracer {

/// The argument at `Index` from the end: 0 is the last.
template <std::size_t Index, class... Arguments>
auto from_end(Arguments... arguments) {
  return std::get<sizeof...(Arguments) - 1 - Index>(std::tuple(arguments...));
}

template <std::size_t... Index>
int call_with(auto&& mpi, const auto& arguments, MPI_Status* status,
              std::index_sequence<Index...>) {
  return mpi(std::get<Index>(arguments)..., status);
}

/// Makes the real call with `status` in place of its last argument.
int call_with_status(auto&& mpi, MPI_Status* status, auto... arguments) {
  return call_with(mpi, std::tuple(arguments...), status,
                   std::make_index_sequence<sizeof...(arguments) - 1>());
}

inline journal::PackedOperation collective_on(std::uint32_t context, journal::CollectiveOp op) {
  return journal::PackedOperation::of(
      {.kind = journal::Kind::collective, .collective = op, .communicator = context});
}

/// The three forms of most operations. The value is how many arguments a collective adds for it.
enum class Form { blocking = 0, nonblocking = 1, persistent = 2 };

/// Posts the operation, or keeps it for MPI_Start.
template <Form form>
void hand_over(Call& call, MPI_Request* request, journal::PackedOperation operation) {
  if constexpr (form == Form::persistent) {
    make_persistent(call, *request, {operation});
  } else {
    post(call, request, operation);
  }
}

struct Timed {
  static void run(Mpi& mpi, auto... arguments) {
    Call call(mpi);
    call.returned(mpi(arguments...));
  }
};

/// Its last argument is a request that moves no point-to-point message.
template <Form form = Form::nonblocking>
struct TimedRequest {
  static void run(Mpi& mpi, auto... arguments) {
    Call call(mpi);
    if (call.returned(mpi(arguments...))) {
      hand_over<form>(call, from_end<0>(arguments...),
                      journal::PackedOperation::of({.kind = journal::Kind::other}));
    }
  }
};

/// A poll whose flag, or count of results, is the argument at `FlagIndex` from the end.
template <std::size_t FlagIndex>
struct TimedPoll {
  static void run(Mpi& mpi, auto... arguments) {
    Call call(mpi, Call::Style::poll);
    if (call.returned(mpi(arguments...)) && *from_end<FlagIndex>(arguments...) != 0 &&
        call.off_since() == 0) {
      call.force_record();
    }
  }
};

}  // namespace landfall::tracer
