// Whose code a frame is, and what a thread does while it is in there. All that Landfall knows of
// libraries by their names is in code_kinds.cpp.
#pragma once

#include <cstdint>

namespace landfall::model {

struct Site;

enum class CodeKind : std::uint8_t {
  own,      ///< The user's: any code that is not known to be another kind.
  library,  ///< It computes for its caller.
  system,   ///< The C library, the loader and the vDSO. They serve whoever calls them.
  openmp,   ///< An OpenMP runtime, in which a thread waits for the others.
  // The kinds below also cover the code that they call, up to the next frame of the user's own.
  spinning,     ///< Any other wait on a CPU, such as that of a BLAS's pool of threads.
  thread_wait,  ///< Asleep until another thread of the process acts.
  files,
  text,  ///< It formats, parses or compresses, which is often for a file.
  mpi,   ///< MPI's bindings, and those of its functions that are too quick to be recorded.
  mpi_clock,
  device,  ///< A GPU's driver.
};

CodeKind kind_of_code(const Site& site);

/// The kind of a whole stack, from the kind of its outer frames and that of its innermost one.
constexpr CodeKind kind_of_stack(CodeKind outer, CodeKind frame) {
  if (frame == CodeKind::own || (frame == CodeKind::mpi_clock && outer == CodeKind::mpi)) {
    return frame;
  }
  const bool serves_outer =
      frame == CodeKind::system || frame == CodeKind::spinning || frame == CodeKind::thread_wait;
  if (outer > CodeKind::spinning || (outer >= CodeKind::openmp && serves_outer)) {
    return outer;
  }
  return frame;
}

}  // namespace landfall::model
