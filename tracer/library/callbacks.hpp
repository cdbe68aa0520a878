// MPI calls that are made while another is under way on the same thread: by the library itself, by
// another tool, or by a callback of the program's.
//
// The calls that run attributes' delete callbacks do so before their own work, and libraries clean
// up and communicate there. Such a call is withdrawn for each call inside it, which is recorded
// like any other, and is then entered anew. Inside any other call nothing is recorded, and a
// message from the program's own code leaves a warning.
#pragma once

#include <optional>

#include "tracer/call.hpp"

namespace landfall::tracer {

/// While this lives, calls inside `call` are recorded, and `call` is withdrawn for each.
class RunsDeleteCallbacks {
 public:
  /// `argument` is the call's first. `begun` is what it has begun, and `freed` the communicator
  /// that it frees, if it has either.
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
