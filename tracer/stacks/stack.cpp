#include "tracer/stacks/stack.hpp"

#include <algorithm>
#include <array>

#include "tracer/stacks/stack_walk.hpp"

namespace landfall::tracer {
namespace {

using Word = std::uintptr_t;

/// Bounds the time and memory for a stack of frames that do not count, such as an interpreter's.
constexpr std::size_t most_frames = 1024;

#ifdef __x86_64__

/// The length of the instruction `ff /2`, from its operand's byte and the one after that.
int length_of_indirect_call(unsigned operand, unsigned index) {
  const unsigned mode = operand >> 6;
  const bool has_index = mode != 3 && (operand & 7) == 4;
  const bool has_no_base = mode == 0 && ((has_index ? index : operand) & 7) == 5;
  return (has_index ? 3 : 2) + (mode == 1 ? 1 : mode == 2 || has_no_base ? 4 : 0);
}

/// Whether the bytes before `address` can be a call: `e8` and a distance, or `ff /2`.
bool follows_a_call(Word address) {
  constexpr Word longest_call = 7;
  constexpr Word smallest_page = 4096;
  // Code need not be readable.
  if (!is_readable(address - 1) ||
      (address % smallest_page < longest_call && !is_readable(address - longest_call))) {
    return false;
  }
  const auto* code = reinterpret_cast<const unsigned char*>(address);
  const auto is_indirect_call = [code](int length) {
    return code[-length] == 0xff && (code[1 - length] >> 3 & 7) == 2 &&
           length_of_indirect_call(code[1 - length], length > 2 ? code[2 - length] : 0) == length;
  };
  return code[-5] == 0xe8 || std::ranges::any_of(std::array{2, 3, 4, 6, 7}, is_indirect_call);
}

#else

bool follows_a_call(Word) {
  return true;
}

#endif

class Unwinder {
 public:
  Unwinder(Caller first, const std::vector<LoadedModule>& modules)
      : modules_(modules), first_(first), walk_(first) {}

  UnwoundStack run(const std::function<bool(Word)>& wants_more) && {
    UnwoundStack stack;
    do {
      stack.frames.push_back(walk_.frame());
      stack.was_stopped =
          !wants_more(walk_.frame().return_address) || stack.frames.size() == most_frames;
    } while (!stack.was_stopped && step() && is_return_address(walk_.frame().return_address));
    if (has_all_words_) {
      stack.marks.words = std::move(words_);
    }
    if (can_repeat_steps_) {
      stack.marks.steps = std::move(steps_);
    }
    return stack;
  }

 private:
  /// Returns false if the frame has no rule.
  bool step() {
    std::optional<FrameRule> rule = rule_at(walk_.frame().return_address);
    rule = rule ? rule : rule_if_realigned();
    if (!rule) {
      return false;
    }
    const Word base =
        rule->base == FrameRule::stack_pointer ? walk_.frame().stack_pointer : value_of(rule->base);
    walk_.step(*rule, base, [this](StackWord word) { words_.push_back(word); });
    steps_.push_back({*rule, walk_.frame().return_address});
    return true;
  }

  std::optional<FrameRule> rule_if_realigned() {
    const Word code = walk_.frame().return_address;
    if (followed_registers.empty() || !has_expression_for_top(code)) {
      return std::nullopt;
    }
    if (!is_realigned_frame(value_of(followed_registers.front()))) {
      can_repeat_steps_ = false;  // Another stack with these return addresses may be sound.
      return std::nullopt;
    }
    return rule_of_realigned_frame(code);
  }

  /// Such a frame has a copy of its return address above its frame pointer, and its top among the
  /// saved registers below. Only its rule tells which of them that is: others can look alike.
  bool is_realigned_frame(Word frame_pointer) {
    constexpr Word most_saved_registers = 16;
    const Word copy = walk_.word_at(frame_pointer + sizeof(Word)).value;
    for (Word place = 1; copy != 0 && place <= most_saved_registers; ++place) {
      const Word top = walk_.word_at(frame_pointer - place * sizeof(Word)).value;
      if (top > frame_pointer && walk_.word_at(top - sizeof(Word)).value == copy) {
        return true;
      }
    }
    return false;
  }

  /// Of a register, in the present frame; zero if it is lost.
  Word value_of(int number) {
    const StackWord followed = walk_.saved(number);
    StackWord word = followed;
    // A wrapper that ends in a jump has given up its slot.
    if (reinterpret_cast<Word>(followed.slot) < first_.stack_pointer) {
      word = saved_register(walk_.frame(), number);
      can_repeat_steps_ = can_repeat_steps_ && word.slot != nullptr && word == followed;
    }
    // Of the tracer's own frames, only the wrapper's slot is there on every call.
    has_all_words_ = has_all_words_ && reinterpret_cast<Word>(word.slot) >= wrappers_slot(first_);
    words_.push_back(word);
    return word.value;
  }

  /// False for a signal's trampoline, so a path inside a handler ends at the handler.
  bool is_return_address(Word address) const {
    const LoadedModule* module = module_containing(modules_, address);
    const bool is_code = module != nullptr ? module->has_code_at(address)
                                           : address != 0 && has_unwind_table(address);
    return is_code && follows_a_call(address);
  }

  const std::vector<LoadedModule>& modules_;
  Caller first_;
  StackWalk walk_;
  std::vector<StackWord> words_;
  std::vector<WalkStep> steps_;
  bool has_all_words_ = true;
  bool can_repeat_steps_ = true;
};

}  // namespace

UnwoundStack unwind(Caller first, const std::vector<LoadedModule>& modules,
                    const std::function<bool(std::uintptr_t)>& wants_more) {
  return Unwinder(first, modules).run(wants_more);
}

}  // namespace landfall::tracer
