// Turns the calling thread's stack into the program's frames above an MPI call: without MPI's
// Fortran and C++ bindings at one end or the C library's start-up at the other, and with Python's
// frames in place of its interpreter's.
#pragma once

#include <variant>
#include <vector>

#include "tracer/stacks/interpreter_code.hpp"
#include "tracer/stacks/python.hpp"
#include "tracer/stacks/stack.hpp"

namespace landfall::tracer {

struct CallPath {
  using ReturnAddress = std::uintptr_t;
  using Frame = std::variant<ReturnAddress, Python::Frame>;

  ReturnAddress caller = 0;  ///< The immediate one.
  std::vector<Frame> outer;  ///< From its caller outwards.
  bool is_cut = false;       ///< There are further frames, or may be.
  StackMarks marks;          ///< If `is_in_python`, they do not identify the Python frames.
  bool is_in_python = false;
};

/// With at most `outer_frames`. `caller` must be on the stack.
CallPath read_call_path(Caller caller, std::size_t outer_frames,
                        const std::vector<LoadedModule>& modules, const Python& python,
                        const InterpreterCode& interpreter);

}  // namespace landfall::tracer
