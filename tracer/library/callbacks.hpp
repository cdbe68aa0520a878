// MPI calls that are made while another is under way on the same thread: by the library itself, by
// another tool, or by a callback of the program's.
//
// Calls such as MPI_Comm_free run attributes' delete callbacks before their own work, and libraries
// communicate there. For each call from such a callback, the outer call's Enter is withdrawn, the
// inner call is recorded as usual, and the outer call is entered again. Calls inside any other call
// are not recorded. A send or receive among them leaves a warning, unless it seems to come from MPI
// itself, as one from Fortran or a tail call does.
#pragma once

#include <optional>

#include "tracer/call.hpp"

namespace landfall::tracer {

/// While this lives, calls inside `call` are recorded, and `call` is withdrawn for each.
class RunsDeleteCallbacks {
 public:
  /// `argument` is the call's first argument. `begun` is the operation that it has begun, and
  /// `freed` the communicator that it frees, if it has either.
  RunsDeleteCallbacks(Call& call, const void* argument, journal::PackedOperation begun = {},
                      std::optional<MPI_Comm> freed = {});
  RunsDeleteCallbacks(const RunsDeleteCallbacks&) = delete;
  RunsDeleteCallbacks& operator=(const RunsDeleteCallbacks&) = delete;
  ~RunsDeleteCallbacks() { thread_.outer_call.reset(); }

 private:
  Thread& thread_;
};

/// Lives for as long as a call inside another.
class InnerCall {
 public:
  InnerCall(Session& session, const char* function, Caller caller, std::uintptr_t first_argument);
  InnerCall(const InnerCall&) = delete;
  InnerCall& operator=(const InnerCall&) = delete;
  ~InnerCall();

  bool is_recorded() const { return outer_.has_value(); }

 private:
  void withdraw_outer(Thread& thread);
  void warn_if_programs_message(const char* function, Caller caller);

  Session& session_;
  const char* outer_function_;
  std::optional<OuterCall> outer_;
};

}  // namespace landfall::tracer
