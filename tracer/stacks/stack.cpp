#include "tracer/stacks/stack.hpp"

#include <memory>

#include "tracer/stacks/stack_walk.hpp"

namespace landfall::tracer {
namespace {

using Word = std::uintptr_t;

/// Bounds the time and memory for a stack of frames that do not count, such as an interpreter's.
constexpr std::size_t most_frames = 1024;
constexpr std::size_t usual_frames = 48;

class Unwinder {
 public:
  Unwinder(Caller first, LoadedCode& loaded)
      : loaded_(loaded), first_(first), walk_(walk_from_wrapper(first)) {
    words_.reserve(usual_frames);
    steps_.reserve(usual_frames);
  }

  UnwoundStack run(const std::function<bool(Word)>& wants_more) && {
    UnwoundStack stack;
    stack.frames.reserve(usual_frames);
    while (!stack.ends_without_call) {
      stack.frames.push_back(walk_.frame());
      stack.was_stopped =
          !wants_more(walk_.frame().return_address) || stack.frames.size() == most_frames;
      if (stack.was_stopped || !step() || walk_.frame().return_address == 0) {
        break;
      }
      stack.ends_without_call = !loaded_.is_return_address(walk_.frame().return_address, code_);
    }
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
    const std::optional<FrameRule> rule = present_rule();
    if (!rule) {
      return false;
    }
    const Word base =
        rule->base == FrameRule::stack_pointer ? walk_.frame().stack_pointer : value_of(rule->base);
    walk_.step(*rule, base, [this](StackWord word) { words_.push_back(word); });
    steps_.push_back({*rule, walk_.frame().return_address});
    return true;
  }

  std::optional<FrameRule> present_rule() {
    const Word code = walk_.frame().return_address;
    if (const std::optional<FrameRule> rule = loaded_.rule_at(code)) {
      const bool knows_stack_pointer = steps_.empty() || !steps_.back().rule.is_top_unknown;
      return knows_stack_pointer ? rule : rule_by_frame_record(code, rule, code_);
    }
    if (followed_registers.empty() || !has_expression_for_top(code)) {
      return std::nullopt;
    }
    if (has_link_register) {
      return rule_by_frame_record(code, std::nullopt, code_);
    }
    if (!walk_.is_realigned_frame(value_of(followed_registers.front()))) {
      can_repeat_steps_ = false;  // Another stack with these return addresses may be sound.
      return std::nullopt;
    }
    return rule_of_realigned_frame(code, *std::make_unique<FakeStackWords>());
  }

  /// A register's value in the present frame; zero if it is lost.
  Word value_of(int number) {
    const StackWord followed = walk_.saved(number);
    StackWord word = followed;
    // A wrapper that ends in a tail call no longer has the saved register in its frame.
    if (reinterpret_cast<Word>(followed.slot) < first_.stack_pointer) {
      word = saved_register(walk_.frame(), number);
      can_repeat_steps_ = can_repeat_steps_ && word.slot != nullptr && word == followed;
    }
    // Of the tracer's own frames, only the wrapper's slot is there on every call.
    const auto slot = reinterpret_cast<Word>(word.slot);
    has_all_words_ =
        has_all_words_ && (slot >= first_.stack_pointer || slot == wrappers_slot(first_));
    words_.push_back(word);
    return word.value;
  }

  LoadedCode& loaded_;
  Caller first_;
  StackWalk<StackMemory> walk_;
  CheckedMemory code_;  ///< Code need not be readable.
  std::vector<StackWord> words_;
  std::vector<WalkStep> steps_;
  bool has_all_words_ = true;
  bool can_repeat_steps_ = true;
};

}  // namespace

UnwoundStack unwind(Caller first, LoadedCode& loaded,
                    const std::function<bool(std::uintptr_t)>& wants_more) {
  return Unwinder(first, loaded).run(wants_more);
}

}  // namespace landfall::tracer
