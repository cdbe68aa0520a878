#include "tracer/stacks/interrupted_stack.hpp"

#include <alloca.h>
#include <execinfo.h>
#include <gmock/gmock.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <csignal>
#include <memory>
#include <vector>

#include "tracer/sampling/sample_signal.hpp"
#include "tracer/stacks/unwind_tables.hpp"

extern "C" void* __libc_stack_end;

namespace landfall::tracer {
namespace {

using Addresses = std::vector<std::uintptr_t>;

/// Interrupts the C library's `syscall`, which calls nothing, and unwinds its callers in each way.
struct Interruption {
  Interruption() {
    publish_unwind_tables(loaded_modules());
    InterruptedUnwinder::prepare();
    struct sigaction action {};
    struct sigaction before {};
    action.sa_sigaction = on_signal;
    action.sa_flags = SA_SIGINFO;
    sigaction(SIGUSR1, &action, &before);
    present = this;
    through_variable_frame(48);
    present = nullptr;
    sigaction(SIGUSR1, &before, nullptr);
  }

  [[gnu::noinline]] void through_variable_frame(std::size_t bytes) {
    asm volatile("" : : "r"(alloca(bytes)));
    interrupt();
  }

  [[gnu::noinline]] void interrupt() {
    std::array<void*, 256> found{};
    for (void* address : std::span(found.data(), backtrace(found.data(), found.size()))) {
      outer.push_back(reinterpret_cast<std::uintptr_t>(address));
    }
    const auto caller = reinterpret_cast<std::uintptr_t>(__builtin_return_address(0));
    outer.erase(outer.begin(), std::ranges::find(outer, caller));
    syscall(SYS_tgkill, getpid(), syscall(SYS_gettid), SIGUSR1);
  }

  static void on_signal(int /*signal*/, siginfo_t* /*info*/, void* context) {
    const InterruptedRegisters all = registers_of(*static_cast<ucontext_t*>(context));
    present->with_all_registers = callers_from(all);
    present->as_a_sleeper = callers_from({all.instruction, all.stack_pointer});
  }

  /// Empty if the stack is cut.
  static Addresses callers_from(const InterruptedRegisters& registers) {
    const StackBounds bounds{registers.stack_pointer,
                             reinterpret_cast<std::uintptr_t>(__libc_stack_end)};
    CheckedMemory memory;
    const auto stack = std::make_unique<NativeStack>();
    std::make_unique<InterruptedUnwinder>()->unwind(registers, bounds, memory, *stack);
    Addresses callers;
    for (const Caller frame : stack->frames().subspan(1)) {
      callers.push_back(frame.return_address);
    }
    return stack->is_cut ? Addresses() : callers;
  }

  static inline Interruption* present = nullptr;
  Addresses outer;  ///< The callers of `interrupt`, by the C library's backtrace.
  Addresses with_all_registers;
  Addresses as_a_sleeper;
};

TEST(InterruptedUnwinder, FindsAllCallersOfALeafFromItsRegisters) {
  const Interruption interruption;
  const Addresses& found = interruption.with_all_registers;
  ASSERT_GT(interruption.outer.size(), 3);
  ASSERT_EQ(found.size(), interruption.outer.size() + 1);
  EXPECT_EQ(Addresses(found.begin() + 1, found.end()), interruption.outer);
}

TEST(InterruptedUnwinder, FindsTheOuterCallersOfALeafFromItsStackPointerAlone) {
  const Interruption interruption;
  const Addresses& found = interruption.as_a_sleeper;
  ASSERT_GE(found.size(), interruption.outer.size());
  EXPECT_THAT(interruption.outer,
              testing::ElementsAreArray(std::span(found).last(interruption.outer.size())));
  EXPECT_THAT(found, testing::IsSubsetOf(interruption.with_all_registers));
}

}  // namespace
}  // namespace landfall::tracer
