#include "tracer/stacks/frame_rule.hpp"

#include <unwind.h>

#include <algorithm>
#include <cstring>

#include "tracer/stacks/instructions.hpp"
#include "tracer/stacks/unwind_tables.hpp"

/// In libgcc's static library. Its layout is frozen, since it serves code from before GCC 3.
extern "C" void* __frame_state_for(std::uintptr_t instruction, void* state);

namespace landfall::tracer {
namespace {

using Place = FrameRule::Saved::Place;

/// The result of __frame_state_for: two unused words, the top's offset and one more; an offset for
/// each register; the numbers of the top's register and the return address's; and a byte for each
/// register, which says how it is saved.
class FrameState {
 public:
  static constexpr std::uint8_t not_saved = 0;
  static constexpr std::uint8_t saved_at_offset = 1;

  /// The instruction must have an unwind table, or libgcc would look for a signal's frame.
  bool read(std::uintptr_t instruction) {
    bytes_.fill(untouched);
    return __frame_state_for(instruction, bytes_.data()) != nullptr;
  }

  long top_offset() const { return at<long>(2 * sizeof(long)); }
  long offset_of(int number) const { return at<long>(head_bytes + number * sizeof(long)); }
  unsigned top_register() const { return at<std::uint16_t>(numbers_begin()); }
  int return_register() const { return at<std::uint16_t>(numbers_begin() + 2); }
  std::uint8_t how(int number) const { return bytes_.at(numbers_begin() + 4 + number); }

 private:
  static constexpr std::size_t head_bytes = 4 * sizeof(long);
  static constexpr std::size_t bytes_per_register = sizeof(long) + 1;
  static constexpr std::size_t most_registers = 256;
  static constexpr std::uint8_t untouched = 0xff;

  /// The number of registers depends on the processor, and shows in how much libgcc writes.
  std::size_t numbers_begin() const {
    static const std::size_t registers = [this] {
      const auto last = std::find_if(bytes_.rbegin(), bytes_.rend(),
                                     [](std::uint8_t byte) { return byte != untouched; });
      return (static_cast<std::size_t>(bytes_.rend() - last) - head_bytes - 4) / bytes_per_register;
    }();
    return head_bytes + registers * sizeof(long);
  }

  template <class T>
  T at(std::size_t offset) const {
    T value;
    std::memcpy(&value, &bytes_[offset], sizeof value);
    return value;
  }

  alignas(long) std::array<std::uint8_t, head_bytes + most_registers * bytes_per_register> bytes_;
};

/// libgcc has no call that gives the address of a register's saved value. But its context begins
/// with those addresses, and that cannot change, since its copies in different libraries share
/// contexts.
const std::uintptr_t*& slot_in(_Unwind_Context* context, int number) {
  return reinterpret_cast<const std::uintptr_t**>(context)[number];
}

/// Calls `visit` for each frame from this one's outwards, until it returns false. This frame is
/// found by its frame pointer.
template <class Visit>
[[gnu::noinline]] void walk_with_libgcc(Visit visit) {
  _Unwind_Backtrace(
      [](_Unwind_Context* context, void* own) {
        return (*static_cast<Visit*>(own))(context) ? _URC_NO_REASON : _URC_END_OF_STACK;
      },
      &visit);
  asm volatile("" : : "r"(__builtin_frame_address(0)));
}

/// A fake stack with one frame of the given code, on which libgcc can safely evaluate that code's
/// rule. The words around the frame pointer all differ, so the result shows which of them holds the
/// top.
class FakeStack {
 public:
  FakeStack(std::uintptr_t return_address, FakeStackWords& room) : words_(room) {
    words_.fill(0);
    for (std::size_t index = 0; index < zone_words; ++index) {
      words_[others + index] = address_of(zeros + 1);
      words_[frame + index] = address_of(zeros + index);
    }
    words_[record] = frame_pointer();
    words_[record + 1] = return_address;
  }

  /// Makes the code's frame the caller of the present one.
  void enter(_Unwind_Context* context) const { slot_in(context, followed(0)) = &record_address_; }

  /// In the code's frame: gives all other registers a harmless value.
  void fill_registers(_Unwind_Context* context) const {
    constexpr int general_registers = 16;
    for (int number = 0; number < general_registers; ++number) {
      if (number != followed(0) && number != static_cast<int>(__builtin_dwarf_sp_column())) {
        slot_in(context, number) = &record_address_;
      }
    }
  }

  /// In the frame of the code's caller.
  std::optional<FrameRule> rule(_Unwind_Context* context) const {
    const std::uintptr_t stored_at = _Unwind_GetCFA(context) - zone_words * sizeof(std::uintptr_t);
    const std::optional<std::int32_t> top_offset = offset_in_frame(stored_at);
    if (!top_offset) {
      return std::nullopt;
    }
    FrameRule rule{.base = static_cast<std::int16_t>(followed(0)),
                   .is_top_stored = true,
                   .return_offset = -8,
                   .top_offset = *top_offset};
    for (std::size_t index = 0; index < rule.saved.size(); ++index) {
      const std::uintptr_t* slot = slot_in(context, followed(index));
      if (const auto offset = offset_in_frame(reinterpret_cast<std::uintptr_t>(slot))) {
        rule.saved[index] = {Place::from_base, *offset};
      } else if (slot != &record_address_) {
        rule.saved[index] = {Place::unknown};
      }
    }
    return rule;
  }

 private:
  // Three zones. All return addresses are among the zeros, which ends libgcc's walk.
  static constexpr std::size_t zone_words = std::tuple_size_v<FakeStackWords> / 3;
  static constexpr std::size_t others = 0;
  static constexpr std::size_t frame = zone_words;
  static constexpr std::size_t zeros = 2 * zone_words;
  /// The frame pointer and the return address that the code's callee has saved.
  static constexpr std::size_t record = others + zone_words / 4;

  static int followed(std::size_t index) { return followed_registers.at(index); }
  std::uintptr_t address_of(std::size_t word) const {
    return reinterpret_cast<std::uintptr_t>(&words_[word]);
  }
  std::uintptr_t frame_pointer() const { return address_of(frame + zone_words / 2); }

  std::optional<std::int32_t> offset_in_frame(std::uintptr_t address) const {
    return address > address_of(frame + 1) && address < address_of(zeros)
               ? std::optional(static_cast<std::int32_t>(address - frame_pointer()))
               : std::nullopt;
  }

  FakeStackWords& words_;
  std::uintptr_t record_address_ = address_of(record);
};

}  // namespace

std::uintptr_t start_of_function(std::uintptr_t return_address) {
  wanted_code = return_address - 1;
  return reinterpret_cast<std::uintptr_t>(
      _Unwind_FindEnclosingFunction(reinterpret_cast<void*>(return_address)));
}

std::optional<FrameRule> rule_at(std::uintptr_t return_address) {
  const unsigned stack_pointer = __builtin_dwarf_sp_column();
  FrameState state;
  if (!has_unwind_table(return_address) || !state.read(return_address - 1) ||
      state.how(static_cast<int>(stack_pointer)) != FrameState::not_saved) {
    return std::nullopt;
  }
  const std::uint8_t how_returns = state.how(state.return_register());
  const bool is_leaf = has_link_register && how_returns == FrameState::not_saved;
  if (how_returns != FrameState::saved_at_offset && !is_leaf) {
    return std::nullopt;
  }
  FrameRule rule{
      .base = state.top_register() == stack_pointer
                  ? FrameRule::stack_pointer
                  : static_cast<std::int16_t>(state.top_register()),
      .is_leaf = is_leaf,
      .return_offset = static_cast<std::int32_t>(state.offset_of(state.return_register())),
      .top_offset = state.top_offset()};
  for (std::size_t index = 0; index < rule.saved.size(); ++index) {
    const int number = followed_registers[index];
    if (state.how(number) == FrameState::saved_at_offset) {
      rule.saved[index] = {Place::from_top, static_cast<std::int32_t>(state.offset_of(number))};
    } else if (state.how(number) != FrameState::not_saved) {
      rule.saved[index] = {Place::unknown};
    }
  }
  return rule;
}

bool has_expression_for_top(std::uintptr_t return_address) {
  return has_unwind_table(return_address) && !FrameState().read(return_address - 1);
}

std::optional<FrameRule> rule_by_frame_record(std::uintptr_t return_address,
                                              std::optional<FrameRule> rule, CheckedMemory& code) {
  constexpr std::int32_t word = sizeof(std::uintptr_t);
  if (rule && rule->base != FrameRule::stack_pointer) {
    return rule;
  }
  if (!rule) {
    rule = {.is_top_unknown = true, .return_offset = -word};
    rule->saved.front() = {Place::from_top, -2 * word};
  }
  const FrameRule::Saved record = rule->saved.front();
  if (rule->is_leaf || record.place != Place::from_top ||
      rule->return_offset != record.offset + word ||
      !sets_frame_pointer(start_of_function(return_address), return_address, code)) {
    return std::nullopt;
  }
  rule->base = static_cast<std::int16_t>(followed_registers.front());
  rule->top_offset = -record.offset;
  return rule;
}

std::optional<FrameRule> rule_of_realigned_frame(std::uintptr_t return_address,
                                                 FakeStackWords& room) {
  wanted_code = return_address - 1;
  const FakeStack stack(return_address, room);
  std::optional<FrameRule> rule;
  walk_with_libgcc([&, frames = 0](_Unwind_Context* context) mutable {
    if (++frames == 1) {
      stack.enter(context);
    } else if (frames == 2 && _Unwind_GetIP(context) == return_address) {
      stack.fill_registers(context);
    } else {
      rule = frames == 3 ? stack.rule(context) : std::nullopt;
      return false;
    }
    return true;
  });
  return rule;
}

StackWord saved_register(Caller frame, int number) {
  StackWord found;
  walk_with_libgcc([&](_Unwind_Context* context) {
    if (_Unwind_GetCFA(context) != frame.stack_pointer) {
      return _Unwind_GetCFA(context) < frame.stack_pointer;
    }
    const std::uintptr_t* slot = slot_in(context, number);
    if (slot > __builtin_frame_address(0) &&
        reinterpret_cast<std::uintptr_t>(slot) < frame.stack_pointer) {
      found = {slot, _Unwind_GetGR(context, number)};
    }
    return false;
  });
  return found;
}

}  // namespace landfall::tracer
