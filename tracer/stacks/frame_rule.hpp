// How to get from a stack frame to its caller's, as libgcc reads it from the unwind tables. All
// that the tracer knows of libgcc's private layouts is in frame_rule.cpp.
//
// libgcc's own walk trusts the stack, and faults on a damaged one. So it is only asked for the
// rules, which depend on the code alone, and stack_walk.hpp applies them.
#pragma once

#include <array>
#include <cstdint>
#include <optional>

#include "tracer/stacks/checked_memory.hpp"

namespace landfall::tracer {

/// DWARF's numbers of the registers that a walk follows, since frames of varying size are found
/// from them. The frame pointer comes first.
#if defined(__x86_64__)
inline constexpr std::array<int, 2> followed_registers{6, 3};
#elif defined(__aarch64__)
inline constexpr std::array<int, 1> followed_registers{29};
#else
inline constexpr std::array<int, 0> followed_registers{};
#endif

/// Arm's calls leave their return address in a register. A function that calls others saves it in a
/// frame record, just above its caller's frame pointer. That can lie anywhere in its frame.
#ifdef __aarch64__
inline constexpr bool has_link_register = true;
#else
inline constexpr bool has_link_register = false;
#endif

/// Arm's pointer authentication signs a return address in its upper bits.
inline std::uintptr_t without_signature(std::uintptr_t return_address) {
#ifdef __aarch64__
  asm("mov x30, %0\n\thint 7\n\tmov %0, x30" : "+r"(return_address) : : "x30");  // xpaclri
#endif
  return return_address;
}

/// A stack frame, as the function that it called sees it.
struct Caller {
  std::uintptr_t return_address = 0;
  std::uintptr_t stack_pointer = 0;
};

/// A return address or a saved register, with the address at which it was found.
struct StackWord {
  const std::uintptr_t* slot = nullptr;
  std::uintptr_t value = 0;

  friend bool operator==(StackWord, StackWord) = default;
};

/// One row of an unwind table. A frame's top is its caller's stack pointer, which DWARF calls the
/// CFA. Offsets are in bytes.
struct FrameRule {
  static constexpr std::int16_t stack_pointer = -1;

  /// Where the frame keeps its caller's value of a register.
  struct Saved {
    enum class Place : std::uint8_t { unchanged, from_top, from_base, unknown };

    Place place = Place::unchanged;
    std::int32_t offset = 0;
  };

  std::int16_t base = stack_pointer;  ///< Or the number of a register.
  bool is_top_stored = false;         ///< `top_offset` leads to a word that holds the top.
  /// `top_offset` leads to the end of the frame record, which may be below the top.
  bool is_top_unknown : 1 = false;
  bool is_leaf : 1 = false;        ///< The return address is still in the link register.
  std::int32_t return_offset = 0;  ///< From the top.
  std::int64_t top_offset = 0;     ///< From the base.
  std::array<Saved, followed_registers.size()> saved{};
};

// A signal handler may call all of these but the last, once each has been called outside one: see
// unwind_tables.hpp.

/// Zero for code without an unwind table.
std::uintptr_t start_of_function(std::uintptr_t return_address);
inline bool has_unwind_table(std::uintptr_t return_address) {
  return start_of_function(return_address) != 0;
}

/// Empty for code without a table, for the outermost frame, and for a frame whose top is given by a
/// DWARF expression.
std::optional<FrameRule> rule_at(std::uintptr_t return_address);
bool has_expression_for_top(std::uintptr_t return_address);

/// On Arm: a rule that needs only the frame pointer, if the code has a frame record. It replaces
/// `rule` where the stack pointer is not known. With an empty `rule`, it replaces a DWARF
/// expression, as in a frame whose size depends on the length of SVE's vectors.
std::optional<FrameRule> rule_by_frame_record(std::uintptr_t return_address,
                                              std::optional<FrameRule> rule, CheckedMemory& code);

using FakeStackWords = std::array<std::uintptr_t, 768>;
/// On x86-64: turns a DWARF expression into a rule, if the frame looks like one that GCC has
/// realigned. Such a frame keeps its top in a word near its frame pointer.
std::optional<FrameRule> rule_of_realigned_frame(std::uintptr_t return_address,
                                                 FakeStackWords& room);

/// The frame's value of a register, with the slot in which an inner frame has saved it; null if
/// none has. libgcc walks up to the frame, so all inner ones must be known to be sound.
StackWord saved_register(Caller frame, int number);

}  // namespace landfall::tracer
