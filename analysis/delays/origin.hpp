// What a delay consisted of.
#pragma once

#include <cstdint>

#include "analysis/code/call_site.hpp"

namespace landfall::analysis {

struct Origin {
  enum class Kind : std::uint8_t {
    computing,  ///< More time between the calls `from` and `to`.
    in_call,    ///< More time in the call `from`, apart from waiting.
    stall,      ///< Being outside MPI while a transfer needed the rank; `from` is its call for it.
    without_cpu,  ///< Outside MPI.
    unrecorded,   ///< The tracer's pauses, and time with recording off.
    start_up,     ///< Before the return of MPI_Init.
    unexplained,
  };

  Kind kind = Kind::unexplained;
  CallSite from;
  CallSite to;

  friend auto operator<=>(const Origin&, const Origin&) = default;
};

}  // namespace landfall::analysis
