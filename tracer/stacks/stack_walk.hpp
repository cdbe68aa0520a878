// Goes from frame to frame by their rules, and reads nothing that is not on the stack.
#pragma once

#include <array>
#include <cstdint>

#include "tracer/stacks/frame_rule.hpp"
#include "tracer/stacks/stack_memory.hpp"

namespace landfall::tracer {

/// Where a wrapper has saved its caller's frame pointer: see LANDFALL_FIND_CALLER. Call it on the
/// wrapper's stack.
inline std::uintptr_t wrappers_slot(Caller first) {
  if constexpr (has_link_register) {
    // All of the tracer's frames have records.
    struct Record {
      const Record* outer;
      std::uintptr_t return_address;
    };
    const auto* record = static_cast<const Record*>(__builtin_frame_address(0));
    for (std::uintptr_t inner = 0;; record = record->outer) {
      const auto address = reinterpret_cast<std::uintptr_t>(record);
      if (address <= inner || address >= first.stack_pointer) {
        break;
      }
      if (without_signature(record->return_address) == first.return_address) {
        return address;
      }
      inner = address;
    }
  }
  return first.stack_pointer - 2 * sizeof(std::uintptr_t);
}

/// Where a frame's value of each followed register lies; zero if it is lost.
using RegisterSlots = std::array<std::uintptr_t, followed_registers.size()>;

/// `Memory::word_at(address)` gives a StackWord, whose slot is null unless it is on the stack.
template <class Memory>
class StackWalk {
 public:
  StackWalk(Caller first, Memory memory, RegisterSlots slots)
      : frame_(first), memory_(memory), slots_(slots) {}

  Caller frame() const { return frame_; }
  RegisterSlots slots() const { return slots_; }

  /// The present frame's value of a register. Its slot is null unless the walk has followed it.
  StackWord saved(int number) {
    for (std::size_t index = 0; index < slots_.size(); ++index) {
      if (followed_registers[index] == number) {
        return word_at(slots_[index]);
      }
    }
    return {};
  }

  /// Whether the present frame looks like one that GCC has realigned. Such a frame has a copy of
  /// its return address above its frame pointer, and its top among the saved registers below. Only
  /// the unwind table tells which of those words is the top, since others can look alike.
  bool is_realigned_frame(std::uintptr_t frame_pointer) {
    constexpr std::uintptr_t word = sizeof(std::uintptr_t);
    constexpr std::uintptr_t most_saved_registers = 16;
    const std::uintptr_t copy = word_at(frame_pointer + word).value;
    for (std::uintptr_t place = 1; copy != 0 && place <= most_saved_registers; ++place) {
      const std::uintptr_t top = word_at(frame_pointer - place * word).value;
      if (top > frame_pointer && word_at(top - word).value == copy) {
        return true;
      }
    }
    return false;
  }

  /// Moves to the caller's frame, given the value of the rule's base, and calls `note` with each
  /// word that it reads. Where the rule leads off the stack, or is a leaf's, the return address
  /// becomes zero.
  template <class Note>
  void step(const FrameRule& rule, std::uintptr_t base, Note note) {
    const auto read = [&](std::uintptr_t address) {
      const StackWord word = address >= frame_.stack_pointer ? word_at(address) : StackWord{};
      if (word.slot != nullptr) {
        note(word);
      }
      return word.value;
    };
    std::uintptr_t top = moved(base, rule.top_offset);
    top = rule.is_top_stored ? read(top) : top;
    const bool is_leaf = has_link_register && rule.is_leaf;
    const std::uintptr_t return_address =
        top > frame_.stack_pointer && !is_leaf ? read(moved(top, rule.return_offset)) : 0;
    frame_ = {without_signature(return_address), top};

    using Place = FrameRule::Saved::Place;
    for (std::size_t index = 0; index < slots_.size(); ++index) {
      const auto [place, offset] = rule.saved[index];
      if (place == Place::unknown) {
        slots_[index] = 0;
      } else if (place != Place::unchanged) {
        slots_[index] = moved(place == Place::from_top ? top : base, offset);
      }
    }
  }

  /// Sets the return address from the link register, after the step from a leaf.
  void return_to(std::uintptr_t link) { frame_.return_address = without_signature(link); }

 private:
  StackWord word_at(std::uintptr_t address) { return memory_.word_at(address); }

  static std::uintptr_t moved(std::uintptr_t address, std::int64_t offset) {
    return address + static_cast<std::uintptr_t>(offset);
  }

  Caller frame_;
  Memory memory_;
  RegisterSlots slots_;
};

/// A walk up the calling thread's stack, from the caller of a wrapper.
inline StackWalk<StackMemory> walk_from_wrapper(Caller first) {
  const std::uintptr_t slot = wrappers_slot(first);
  RegisterSlots slots{};
  if (!slots.empty()) {
    slots.front() = slot;
  }
  return {first, StackMemory(slot), slots};
}

}  // namespace landfall::tracer
