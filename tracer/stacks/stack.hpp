// Unwinds the calling thread's stack, and notes what decided the result. Unwinding takes
// microseconds, and checking those notes on a later call takes nanoseconds.
#pragma once

#include <cstdint>
#include <functional>
#include <optional>
#include <vector>

#include "tracer/stacks/frame_rule.hpp"
#include "tracer/stacks/loaded_code.hpp"

namespace landfall::tracer {

inline constexpr bool can_compare_stacks = !followed_registers.empty();

/// One step of a walk: the rule of the frame that it leaves, and the return address that it finds.
struct WalkStep {
  FrameRule rule;
  std::uintptr_t return_address = 0;
};

/// Two ways to recognise a stack that has the same first return address. Each is empty if the
/// frames depend on a register that it cannot read.
struct StackMarks {
  /// A stack with the same first frame has the same frames if it has all these words. Each lies in
  /// a live frame if those before it are unchanged, so compare them in order.
  std::optional<std::vector<StackWord>> words;
  /// A stack has the same return addresses, whatever the sizes of its frames, if a StackWalk takes
  /// these steps on it.
  std::optional<std::vector<WalkStep>> steps;
};

struct UnwoundStack {
  std::vector<Caller> frames;  ///< From the first outwards, so never empty.
  StackMarks marks;
  /// It ended because `wants_more` said so or it was too deep, and not because unwinding failed.
  bool was_stopped = false;
  /// Its outermost frame was not called: it is a signal's handler, or the start of a fiber.
  bool ends_without_call = false;
};

/// Begins at `first`, which must be on the stack, and goes on for as long as `wants_more` says so
/// of each return address. Ends before a frame that cannot be trusted, and never faults.
UnwoundStack unwind(Caller first, LoadedCode& loaded,
                    const std::function<bool(std::uintptr_t)>& wants_more);

}  // namespace landfall::tracer
