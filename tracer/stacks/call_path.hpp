// Turns the calling thread's stack into the program's frames above an MPI call: without MPI's
// Fortran and C++ bindings at one end or the C library's start-up at the other, and with Python's
// frames in place of its interpreter's.
#pragma once

#include <optional>
#include <span>
#include <variant>
#include <vector>

#include "tracer/stacks/interpreter_code.hpp"
#include "tracer/stacks/python.hpp"
#include "tracer/stacks/stack.hpp"

namespace landfall::tracer {

/// The number of frames, from the innermost, without the C library's start-up frames. Empty if the
/// stack does not end in those, which means that frames are missing. It may correct the owner of
/// the outermost frame.
std::optional<std::size_t> count_without_start(std::span<FrameOwner> owners,
                                               const InterpreterCode& interpreter);

/// Calls `visit` with each frame that belongs in a path, from the innermost outwards: a return
/// address, or one of `python_frames`. Native frames from `count` on are left out. Returns the
/// Python frames that lie beyond the last native one.
template <class PythonFrame, class Visit>
std::span<const PythonFrame> for_each_frame(std::span<const Caller> frames,
                                            std::span<const FrameOwner> owners, std::size_t count,
                                            std::span<const PythonFrame> python_frames,
                                            Visit visit) {
  for (std::size_t index = 0; index < frames.size(); ++index) {
    for (; !python_frames.empty() &&
           python_frames.front().stack_address < frames[index].stack_pointer;
         python_frames = python_frames.subspan(1)) {
      visit(python_frames.front());
    }
    if (index < count && owners[index] != FrameOwner::tracer &&
        owners[index] != FrameOwner::interpreter) {
      visit(frames[index].return_address);
    }
  }
  return python_frames;
}

struct CallPath {
  using ReturnAddress = std::uintptr_t;
  using Frame = std::variant<ReturnAddress, Python::Frame>;

  ReturnAddress caller = 0;  ///< The immediate one.
  std::vector<Frame> outer;  ///< From its caller outwards.
  bool is_cut = false;       ///< There are further frames, or may be.
  StackMarks marks;          ///< If `is_in_python`, they do not identify the Python frames.
  bool is_in_python = false;
  bool may_be_in_handler = false;  ///< The call may come from a signal handler.
};

/// Reads the caller and at most `outer_frames` more. `caller` must be on the stack.
CallPath read_call_path(Caller caller, std::size_t outer_frames, LoadedCode& loaded,
                        const Python& python, const InterpreterCode& interpreter);

}  // namespace landfall::tracer
