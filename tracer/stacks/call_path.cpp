#include "tracer/stacks/call_path.hpp"

#include <algorithm>
#include <optional>

namespace landfall::tracer {
namespace {

enum class Owner : std::uint8_t { program, tracer, mpi, c_library, interpreter };

Owner owner_of(const LoadedModule* module) {
  if (module == nullptr) {
    return Owner::program;
  }
  return module->is_tracer()      ? Owner::tracer
         : module->is_mpi()       ? Owner::mpi
         : module->is_c_library() ? Owner::c_library
                                  : Owner::program;
}

bool is_binding(Owner owner) {
  return owner == Owner::tracer || owner == Owner::mpi;
}

/// How many frames are left without those that started the process or the thread. Nothing if the
/// stack does not end in those, and so has more frames than were found.
std::optional<std::size_t> count_without_start(const std::vector<Owner>& owners) {
  std::size_t count = owners.size();
  if (count > 1 && owners[count - 1] != Owner::c_library) {
    --count;  // _start is a part of the program.
  }
  if (owners[count - 1] != Owner::c_library) {
    return std::nullopt;
  }
  while (count > 0 && owners[count - 1] == Owner::c_library) {
    --count;
  }
  return count;
}

}  // namespace

CallPath read_call_path(Caller caller, std::size_t outer_frames,
                        const std::vector<LoadedModule>& modules, const Python& python,
                        const InterpreterCode& interpreter) {
  std::vector<Owner> owners;
  std::optional<std::size_t> immediate;
  std::size_t counted = 0;
  UnwoundStack stack = unwind(caller, modules, [&](std::uintptr_t return_address) {
    const Owner owner = interpreter.contains(return_address - 1)
                            ? Owner::interpreter
                            : owner_of(module_containing(modules, return_address));
    owners.push_back(owner);
    if (immediate) {
      counted += owner == Owner::program ? 1 : 0;
    } else if (!is_binding(owner)) {
      immediate = owners.size() - 1;
    }
    return !immediate || counted < outer_frames;
  });

  const std::size_t first = immediate.value_or(owners.size() - 1);
  const auto whole = stack.was_stopped ? std::nullopt : count_without_start(owners);
  // Linkers put `main` apart from the program's other code. Only its stack ends in _start.
  if (interpreter.is_linked_in() && whole && *whole > 0 && owners.back() != Owner::c_library) {
    owners[*whole - 1] = Owner::program;
  }
  CallPath path{.caller = stack.frames[first].return_address,
                .is_cut = !whole,
                .marks = std::move(stack.marks)};
  path.is_in_python = outer_frames > 0 && std::ranges::count(owners, Owner::interpreter) > 0;

  std::vector<Python::Frame> python_frames;
  if (path.is_in_python) {
    python.read(python_frames, outer_frames);
  }
  auto next_python = python_frames.begin();
  for (std::size_t index = first + 1; index < owners.size(); ++index) {
    const Caller& frame = stack.frames[index];
    for (; next_python != python_frames.end() && next_python->stack_address < frame.stack_pointer;
         ++next_python) {
      path.outer.emplace_back(*next_python);
    }
    if (index < whole.value_or(owners.size()) && owners[index] != Owner::tracer &&
        owners[index] != Owner::interpreter) {
      path.outer.emplace_back(frame.return_address);
    }
  }
  if (path.outer.size() >= outer_frames) {
    path.outer.resize(outer_frames);
    path.is_cut = true;
  }
  return path;
}

}  // namespace landfall::tracer
