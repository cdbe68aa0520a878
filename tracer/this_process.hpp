// The tracer's process-wide state, from its loading to the process's exit.
#pragma once

#include <unistd.h>

#include <optional>

#include "tracer/call.hpp"

namespace landfall::tracer {

/// Nothing here has a destructor, because MPI_Finalize may be called after those have run.
struct ThisProcess {
  pid_t id = 0;                ///< A forked child has another, and is no rank.
  bool is_first_rank = false;  ///< The launcher itself started this process as rank 0.
  bool saw_init = false;
  Membership* member = nullptr;  ///< Null unless this is a traced rank.
  SamplingConfig* sampling = nullptr;
  Session* session = nullptr;  ///< Null, too, if recording could not begin.
  std::optional<Call>* finalize_call = nullptr;
  bool has_left_rendezvous = false;  ///< It has met the other ranks in MPI_Finalize, or never will.
  bool has_ended = false;

  bool is_traced_rank() const { return member != nullptr && id == getpid(); }
};

inline constinit ThisProcess this_process;

}  // namespace landfall::tracer
