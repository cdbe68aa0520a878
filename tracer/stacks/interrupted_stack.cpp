#include "tracer/stacks/interrupted_stack.hpp"

#include <algorithm>

#include "formats/hash.hpp"
#include "tracer/stacks/instructions.hpp"
#include "tracer/stacks/unwind_tables.hpp"

namespace landfall::tracer {

/// One unwinding of one stack.
class InterruptedUnwinder::Search {
 public:
  Search(InterruptedUnwinder& unwinder, const InterruptedRegisters& registers, StackBounds bounds,
         CheckedMemory& memory, NativeStack& stack)
      : unwinder_(unwinder),
        registers_(registers),
        is_on_own_stack_(bounds.contains(registers.stack_pointer)),
        top_(is_on_own_stack_ ? bounds.top : UINTPTR_MAX),
        memory_(memory),
        stack_(stack) {}

  void run() {
    RegisterSlots slots{};
    for (std::size_t index = 0; index < slots.size(); ++index) {
      slots[index] =
          reinterpret_cast<std::uintptr_t>(&registers_.general[followed_registers[index]]);
    }
    stack_.count = 0;
    stack_.first_function = unwinder_.code_before(registers_.instruction + 1).function;
    const End end = follow({{registers_.instruction + 1, registers_.stack_pointer}, slots});
    // A fiber's stack has no known end, so it is neither searched nor known to be cut.
    stack_.is_cut =
        end == End::full || (end == End::lost && is_on_own_stack_ && !go_on_by_search());
  }

 private:
  using Kind = KnownCode::Kind;
  enum class End { outermost, full, lost };

  static constexpr std::uintptr_t word = sizeof(std::uintptr_t);
  /// A function may keep registers this far below the stack pointer.
  static constexpr std::uintptr_t red_zone = 128;
  /// OpenBLAS's kernels have buffers of up to 52 KiB in their frames.
  static constexpr std::uintptr_t longest_search = 64 << 10;
  static constexpr int most_candidates = 16;

  /// Where a walk begins.
  struct Start {
    Caller frame;
    RegisterSlots slots{};
    bool knows_stack_pointer = true;  ///< Otherwise the frame has only a lower bound.
  };

  struct Words {
    Search* search;

    StackWord word_at(std::uintptr_t address) const { return search->word_at(address); }
  };

  StackWord word_at(std::uintptr_t address) {
    const auto* slot = reinterpret_cast<const std::uintptr_t*>(address);
    if (address - reinterpret_cast<std::uintptr_t>(&registers_.general) <
        sizeof registers_.general) {
      return {slot, *slot};
    }
    return address >= registers_.stack_pointer - red_zone && address < top_
               ? StackWord{slot, memory_.read<std::uintptr_t>(address)}
               : StackWord{};
  }

  /// Zero if there is none, or it is not known.
  std::uintptr_t link() const {
    return has_link_register ? without_signature(registers_.general.back()) : 0;
  }

  /// Adds the first frame and its callers.
  End follow(const Start& start) {
    StackWalk walk(start.frame, Words{this}, start.slots);
    for (bool knows_stack_pointer = start.knows_stack_pointer;;) {
      const Caller frame = walk.frame();
      const bool is_innermost = stack_.count == 0;
      KnownCode& code = unwinder_.code_before(frame.return_address);
      if (code.kind == Kind::without_table && !is_innermost) {
        return End::lost;
      }
      if (stack_.count == NativeStack::most_frames) {
        return End::full;
      }
      stack_.all[stack_.count++] = frame;
      last_slots_ = walk.slots();
      if (code.kind == Kind::with_expression && !has_link_register && !followed_registers.empty() &&
          walk.is_realigned_frame(walk.saved(followed_registers.front()).value)) {
        if (const auto rule = rule_of_realigned_frame(frame.return_address, unwinder_.room_)) {
          code.kind = Kind::with_rule;
          code.rule = *rule;
        }
      }
      std::optional rule = code.kind == Kind::with_rule ? std::optional(code.rule) : std::nullopt;
      // The innermost frame may not have made its record yet, or may have given it up.
      if (has_link_register && !is_innermost &&
          (rule ? !knows_stack_pointer : code.kind == Kind::with_expression)) {
        rule = rule_by_frame_record(frame.return_address, rule, memory_);
      }
      if (!rule) {
        return code.kind == Kind::outermost && !is_innermost ? End::outermost : End::lost;
      }
      const auto number = static_cast<std::size_t>(rule->base);
      const std::uintptr_t base = rule->base == FrameRule::stack_pointer ? frame.stack_pointer
                                  : is_innermost && number < registers_.general.size()
                                      ? registers_.general[number]
                                      : walk.saved(rule->base).value;
      walk.step(*rule, base, [](StackWord /*word*/) {});
      if (rule->is_leaf && is_innermost) {
        walk.return_to(link());
      }
      knows_stack_pointer = !rule->is_top_unknown;
    }
  }

  /// Whether the call before `return_address` can have led to `function`. This rejects most of the
  /// stale return addresses that finished calls have left on the stack.
  bool may_have_called(std::uintptr_t return_address, std::uintptr_t function) {
    const CallInstruction call = call_before(return_address, memory_);
    return call.may_be_indirect || (call.target != 0 && function != 0 &&
                                    (start_of_function(call.target + 1) == function ||
                                     target_of_stub(call.target, memory_) == function));
  }

  /// Adds the frames from `start` on, if they lead all the way to the start of the stack.
  bool try_from(const Start& start) {
    const std::size_t known = stack_.count;
    const bool is_whole = follow(start) == End::outermost && stack_.count > known + 1 &&
                          may_have_called(stack_.all[known + 1].return_address,
                                          start_of_function(start.frame.return_address));
    stack_.count = is_whole ? stack_.count : known;
    return is_whole;
  }

  /// On Arm, finds the innermost frame's caller from the link register. If the frame has called
  /// anything, that register points into its own function and is of no use.
  bool go_on_by_link(std::uintptr_t function, RegisterSlots unchanged) {
    const Caller caller{link(), registers_.stack_pointer};
    if (!may_be_code(link()) || start_of_function(link()) == function ||
        !call_before(link(), memory_).is_possible()) {
      return false;
    }
    // If it has made a frame record, the frame pointer is not its caller's.
    const std::uintptr_t frame_pointer = word_at(unchanged.front()).value;
    return without_signature(word_at(frame_pointer + word).value) != link() &&
           (try_from({caller, unchanged, false}) || try_from({caller, unchanged}));
  }

  /// Returns whether it has found the rest of the stack.
  bool go_on_by_search() {
    const Caller last = stack_.all[stack_.count - 1];
    const RegisterSlots unchanged = last_slots_;
    const KnownCode code = unwinder_.code_before(last.return_address);
    if (has_link_register && stack_.count == 1 && go_on_by_link(code.function, unchanged)) {
      return true;
    }
    // Only the link register names a leaf's caller, and Linux does not show it for a sleeping
    // thread. The first return address on the stack is then that of the caller's caller.
    const bool skips_a_frame = code.rule.is_leaf && link() == 0;
    const std::uintptr_t end = std::min(top_, last.stack_pointer + longest_search);
    int candidates = 0;
    for (std::uintptr_t slot = last.stack_pointer; slot < end && candidates < most_candidates;
         slot += word) {
      const std::uintptr_t address = without_signature(word_at(slot).value);
      if (!may_be_code(address) || !has_unwind_table(address) ||
          !(skips_a_frame ? call_before(address, memory_).is_possible()
                          : may_have_called(address, code.function))) {
        continue;
      }
      ++candidates;
      const Caller caller{address, slot + word};
      RegisterSlots pushed{};
      if (!pushed.empty()) {
        pushed.front() = slot - word;  // A function that needs the frame pointer saves it first.
      }
      if (has_link_register ? try_from({caller, pushed, false})
                            : try_from({caller, unchanged}) || try_from({caller, pushed})) {
        return true;
      }
    }
    return false;
  }

  /// A quick test, which most numbers fail.
  bool may_be_code(std::uintptr_t address) const {
    constexpr std::uintptr_t lowest_code = 64 << 10;
    constexpr int address_bits = 48;
    return address >= lowest_code && address >> address_bits == 0 &&
           (address < registers_.stack_pointer || address >= top_);
  }

  InterruptedUnwinder& unwinder_;
  const InterruptedRegisters& registers_;
  bool is_on_own_stack_;
  std::uintptr_t top_;
  CheckedMemory& memory_;
  NativeStack& stack_;
  RegisterSlots last_slots_{};  ///< Of the last frame that was added.
};

void InterruptedUnwinder::unwind(const InterruptedRegisters& registers, StackBounds bounds,
                                 CheckedMemory& memory, NativeStack& stack) {
  const ModuleReadLock lock;
  if (!lock) {
    return stack.set_innermost_only(registers);
  }
  if (unloadings_ != ModuleReadLock::unloadings()) {
    unloadings_ = ModuleReadLock::unloadings();
    known_.fill({});
  }
  avoids_loader = true;
  Search(*this, registers, bounds, memory, stack).run();
  avoids_loader = false;
}

void InterruptedUnwinder::prepare() {
  const auto own_code = reinterpret_cast<std::uintptr_t>(__builtin_return_address(0));
  rule_at(own_code);
  saved_register({own_code, 0}, 0);
}

InterruptedUnwinder::KnownCode& InterruptedUnwinder::code_before(std::uintptr_t return_address) {
  using Kind = KnownCode::Kind;
  KnownCode& code = known_[formats::fibonacci_hash(return_address, index_bits)];
  // Code without a table may be in a library that was only just loaded.
  if (code.address != return_address || code.kind == Kind::without_table) {
    code = {return_address, return_address != 0 ? start_of_function(return_address) : 0};
    if (code.function != 0) {
      const std::optional<FrameRule> rule = rule_at(return_address);
      code.rule = rule.value_or(FrameRule());
      code.kind = rule                                     ? Kind::with_rule
                  : has_expression_for_top(return_address) ? Kind::with_expression
                                                           : Kind::outermost;
    }
  }
  return code;
}

}  // namespace landfall::tracer
