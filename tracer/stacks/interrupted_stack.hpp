// Unwinds a stack from any instruction: in a signal handler, or for another thread that sleeps. It
// takes no lock, allocates nothing and never faults.
//
// Generated code has no unwind table, the kernels of some BLAS have a wrong one, and most registers
// of a sleeping thread are unknown. So where unwinding fails, the stack is scanned for a return
// address from which it succeeds all the way to the stack's start. The frames in between are then
// missing.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <span>

#include "tracer/stacks/checked_memory.hpp"
#include "tracer/stacks/stack_walk.hpp"

namespace landfall::tracer {

/// The stack that a thread was started with. Empty if it is not known.
struct StackBounds {
  std::uintptr_t lowest = 0;
  std::uintptr_t top = 0;

  bool contains(std::uintptr_t address) const { return lowest <= address && address < top; }
};

struct InterruptedRegisters {
  std::uintptr_t instruction = 0;
  std::uintptr_t stack_pointer = 0;
  /// By DWARF's numbers; zero where unknown. A link register is the last.
  std::array<std::uintptr_t, has_link_register ? 31 : 16> general{};
};

struct NativeStack {
  static constexpr std::size_t most_frames = 384;

  /// From the innermost outwards. The first has the address of its instruction plus one, so that
  /// every address lies just behind the code that it stands for.
  std::span<const Caller> frames() const { return {all.data(), count}; }
  void set_innermost_only(const InterruptedRegisters& registers) {
    count = 1;
    is_cut = true;
    first_function = 0;
    all.front() = {registers.instruction + 1, registers.stack_pointer};
  }

  std::size_t count = 0;
  bool is_cut = false;                ///< Outer frames are known to be missing.
  std::uintptr_t first_function = 0;  ///< Where the innermost function begins, if that is known.
  std::array<Caller, most_frames> all;
};

/// It caches the rules that it has used, so each thread that unwinds needs its own.
class InterruptedUnwinder {
 public:
  /// While a library is being unloaded, it finds only the innermost frame.
  void unwind(const InterruptedRegisters& registers, StackBounds bounds, CheckedMemory& memory,
              NativeStack& stack);

  /// Has libgcc do its first-time work, which takes locks.
  static void prepare();

 private:
  class Search;

  struct KnownCode {
    enum class Kind : std::uint8_t { without_table, with_rule, with_expression, outermost };

    std::uintptr_t address = 0;
    std::uintptr_t function = 0;
    Kind kind = Kind::without_table;
    FrameRule rule;
  };

  /// The result holds until the next call.
  KnownCode& code_before(std::uintptr_t return_address);

  static constexpr int index_bits = 10;

  std::array<KnownCode, std::size_t{1} << index_bits> known_;
  std::uint64_t unloadings_ = 0;
  FakeStackWords room_{};
};

}  // namespace landfall::tracer
