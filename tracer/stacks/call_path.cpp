#include "tracer/stacks/call_path.hpp"

#include <algorithm>
#include <optional>

namespace landfall::tracer {
namespace {

using Owner = FrameOwner;

bool is_binding(Owner owner) {
  return owner == Owner::tracer || owner == Owner::mpi;
}

}  // namespace

std::optional<std::size_t> count_without_start(std::span<FrameOwner> owners,
                                               const InterpreterCode& interpreter) {
  std::size_t count = owners.size();
  if (count > 1 && owners[count - 1] != Owner::c_library) {
    --count;  // _start is a part of the program.
  }
  if (count == 0 || owners[count - 1] != Owner::c_library) {
    return std::nullopt;
  }
  while (count > 0 && owners[count - 1] == Owner::c_library) {
    --count;
  }
  // Linkers place `main` apart from the program's other code, so it can pass for the interpreter's.
  // It is the outermost frame if the stack ends in _start.
  if (interpreter.is_linked_in() && count > 0 && owners.back() != Owner::c_library) {
    owners[count - 1] = Owner::program;
  }
  return count;
}

CallPath read_call_path(Caller caller, std::size_t outer_frames, LoadedCode& loaded,
                        const Python& python, const InterpreterCode& interpreter) {
  std::vector<Owner> owners;
  std::optional<std::size_t> immediate;
  std::size_t counted = 0;
  UnwoundStack stack = unwind(caller, loaded, [&](std::uintptr_t return_address) {
    const Owner owner = interpreter.contains(return_address - 1) ? Owner::interpreter
                                                                 : loaded.owner_at(return_address);
    owners.push_back(owner);
    if (immediate) {
      counted += owner == Owner::program ? 1 : 0;
    } else if (!is_binding(owner)) {
      immediate = owners.size() - 1;
    }
    return !immediate || counted < outer_frames;
  });

  const std::size_t first = immediate.value_or(owners.size() - 1);
  const auto whole = stack.was_stopped ? std::nullopt : count_without_start(owners, interpreter);
  CallPath path{.caller = stack.frames[first].return_address,
                .is_cut = !whole,
                .marks = std::move(stack.marks)};
  // If the outermost frame is the interpreter's, this is Python's own signal handler, and its
  // frames may be half built. Any other handler is the program's code.
  path.may_be_in_handler = stack.ends_without_call;
  path.is_in_python = outer_frames > 0 &&
                      (!path.may_be_in_handler || owners.back() != Owner::interpreter) &&
                      std::ranges::count(owners, Owner::interpreter) > 0;

  std::vector<Python::Frame> python_frames;
  if (path.is_in_python) {
    python.read(python_frames, outer_frames);
  }
  const std::size_t count = std::max(whole.value_or(owners.size()), first + 1) - first - 1;
  path.outer.reserve(count + python_frames.size());
  for_each_frame<Python::Frame>(std::span(stack.frames).subspan(first + 1),
                                std::span(owners).subspan(first + 1), count, python_frames,
                                [&](const auto& frame) { path.outer.emplace_back(frame); });
  if (path.outer.size() >= outer_frames) {
    path.outer.resize(outer_frames);
    path.is_cut = true;
  }
  return path;
}

}  // namespace landfall::tracer
