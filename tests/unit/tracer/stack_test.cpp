#include "tracer/stacks/stack.hpp"

#include <alloca.h>
#include <execinfo.h>
#include <gtest/gtest.h>
#include <sys/mman.h>
#include <ucontext.h>

#include <array>
#include <map>
#include <random>
#include <span>

#include "tracer/stacks/checked_memory.hpp"
#include "tracer/stacks/stack_cache.hpp"
#include "tracer/stacks/stack_memory.hpp"
#include "tracer/stacks/walk_cache.hpp"

namespace landfall::tracer {
namespace {

using Addresses = std::vector<std::uintptr_t>;

/// Stands in for an MPI wrapper, and holds each answer of the cache against glibc's backtrace.
class Wrapper {
 public:
  [[gnu::noinline]] void call() {
    asm("" : : "r"(__builtin_frame_address(0)));
    const Caller caller{reinterpret_cast<std::uintptr_t>(__builtin_return_address(0)),
                        reinterpret_cast<std::uintptr_t>(__builtin_dwarf_cfa())};
    std::array<void*, 256> found{};
    Addresses expected;
    for (void* address : std::span(found.data(), backtrace(found.data(), found.size()))) {
      if (!expected.empty() || reinterpret_cast<std::uintptr_t>(address) == caller.return_address) {
        expected.push_back(reinterpret_cast<std::uintptr_t>(address));
      }
    }
    const StackCache::Known* known = cache_.find(function, caller);
    known = known != nullptr ? known : walks_.find(function, caller);
    if (known != nullptr) {
      ++hits;
      wrong += paths_[known->number] != expected ? 1 : 0;
      return;
    }
    const UnwoundStack stack = unwind(caller, loaded_, [](std::uintptr_t) { return true; });
    Addresses& path = paths_.emplace_back();
    for (const Caller frame : stack.frames) {
      path.push_back(frame.return_address);
    }
    wrong += path != expected ? 1 : 0;
    const StackCache::Known fresh{static_cast<std::uint32_t>(paths_.size() - 1)};
    if (stack.marks.words) {
      cache_.add(function, caller, *stack.marks.words, fresh);
    }
    walks_.add(function, caller, stack.marks, fresh);
  }

  int hits = 0;
  int wrong = 0;

 private:
  static constexpr const char* function = "MPI_Send";
  LoadedCode loaded_{loaded_modules()};
  StackCache cache_;
  WalkCache walks_;
  std::vector<Addresses> paths_;
};

/// A chain of calls, each through a frame of another shape.
struct Chain {
  using Link = void (*)(Chain&);
  struct Step {
    Link link = nullptr;
    std::size_t bytes = 0;
  };

  [[gnu::always_inline]] void go_on() {
    if (next == steps.size()) {
      wrapper.call();
    } else {
      steps[next++].link(*this);
    }
    asm volatile("");
  }

  Wrapper wrapper;
  std::vector<Step> steps;
  std::size_t next = 0;
};

template <int Twin>
[[gnu::noinline]] void fixed_frame(Chain& chain) {
  chain.go_on();
}

/// Leaves its memory as it finds it, old return addresses included.
[[gnu::noinline]] void variable_frame(Chain& chain) {
  asm volatile("" : : "r"(alloca(chain.steps[chain.next - 1].bytes)));
  chain.go_on();
}

[[gnu::noinline]] void aligned_variable_frame(Chain& chain) {
  alignas(64) char aligned = 0;
  asm volatile("" : : "r"(alloca(chain.steps[chain.next - 1].bytes)), "r"(&aligned));
  chain.go_on();
}

TEST(StackCache, GivesThePathOfAFullUnwindThroughFramesOfAnyShape) {
  constexpr std::array<Chain::Link, 4> links{fixed_frame<0>, fixed_frame<1>, variable_frame,
                                             aligned_variable_frame};
  constexpr int calls = 30'000;
  std::mt19937 random(1);
  Chain chain;
  for (int call = 0; call < calls; ++call) {
    chain.steps.resize(random() % 4);
    for (Chain::Step& step : chain.steps) {
      step = {links[random() % links.size()],
              (call % 2 == 0 ? random() % 6 : random() % 1000) * 16};
    }
    chain.next = 0;
    chain.go_on();
  }
  EXPECT_EQ(chain.wrapper.wrong, 0);
  EXPECT_GT(chain.wrapper.hits, calls * 9 / 10);
}

TEST(StackCache, TellsApartAnyStacksThatShareTheirFirstFrame) {
  std::array<std::uintptr_t, 12> stack{};
  std::map<decltype(stack), std::uint32_t> numbers;
  std::mt19937 random(2);
  StackCache cache;
  for (int call = 0; call < 20'000; ++call) {
    stack[random() % stack.size()] = random() % 2;
    const auto [entry, is_new] = numbers.try_emplace(stack, numbers.size());
    const StackCache::Known* known = cache.find("MPI_Send", {1, 2});
    ASSERT_EQ(known == nullptr, is_new);
    if (is_new) {
      std::vector<StackWord> words;
      words.reserve(stack.size());
      for (const std::uintptr_t& slot : stack) {
        words.push_back({&slot, slot});
      }
      cache.add("MPI_Send", {1, 2}, words, {entry->second});
    } else {
      ASSERT_EQ(known->number, entry->second);
    }
  }
}

/// Unwinds through frames of every shape, while each word of theirs is overwritten in turn.
class DamagedStack {
 public:
  static void run() {
    static DamagedStack stack;
    stack.shortened_ = 0;
    stack.top_ = static_cast<std::uintptr_t*>(__builtin_frame_address(0));
    stack.through_realigned_frame(48);
    EXPECT_GT(stack.shortened_, 0);
  }

  /// Addresses that must not be read.
  static inline std::vector<std::uintptr_t> bad_addresses;

 private:
  [[gnu::noinline]] void through_realigned_frame(std::size_t bytes) {
    alignas(64) char aligned = 0;
    asm volatile("" : "+r"(bytes));
    asm volatile("" : : "r"(alloca(bytes)), "r"(&aligned));
    through_variable_frame(bytes);
    asm volatile("");
  }

  [[gnu::noinline]] void through_variable_frame(std::size_t bytes) {
    asm volatile("" : : "r"(alloca(bytes)));
    damage_each_word();
    asm volatile("");
  }

  [[gnu::noinline, gnu::no_sanitize_address]] void damage_each_word() {
    const std::size_t whole = count_frames();
    auto* bottom = static_cast<volatile std::uintptr_t*>(__builtin_frame_address(0));
    // On Arm this function's own variables lie between its frame record and its caller's frame.
    auto* callers = static_cast<volatile std::uintptr_t*>(__builtin_dwarf_cfa());
    for (volatile std::uintptr_t* slot = bottom; slot < top_;
         slot = slot == bottom + 1 ? callers : slot + 1) {
      for (const std::uintptr_t value : bad_addresses) {
        const std::uintptr_t before = *slot;
        *slot = value;
        const std::size_t found = count_frames();
        *slot = before;
        shortened_ += found < whole ? 1 : 0;
      }
    }
  }

  [[gnu::noinline]] static std::size_t count_frames() {
    asm("" : : "r"(__builtin_frame_address(0)));
    const Caller caller{reinterpret_cast<std::uintptr_t>(__builtin_return_address(0)),
                        reinterpret_cast<std::uintptr_t>(__builtin_dwarf_cfa())};
    static LoadedCode loaded(loaded_modules());
    return unwind(caller, loaded, [](std::uintptr_t) { return true; }).frames.size();
  }

  std::uintptr_t* top_ = nullptr;
  int shortened_ = 0;
};

TEST(Unwinding, ReadsNothingOffADamagedStackOfAThreadOrAFiber) {
  constexpr std::size_t bytes = std::size_t{1} << 20;
  auto* memory = static_cast<char*>(
      mmap(nullptr, 3 * bytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0));
  mprotect(memory + bytes, bytes, PROT_NONE);
  munmap(memory + 2 * bytes, bytes);
  const auto guard = reinterpret_cast<std::uintptr_t>(memory + bytes);
  EXPECT_TRUE(is_readable(guard - 1));
  EXPECT_FALSE(is_readable(guard));
  DamagedStack::bad_addresses = {0,     8,          0x4141414141414140, ~std::uintptr_t{7},
                                 guard, guard + 64, guard + bytes + 64, guard - 8};
  DamagedStack::run();

  ucontext_t own{};
  ucontext_t fiber{};
  getcontext(&fiber);
  fiber.uc_stack = {.ss_sp = memory, .ss_size = bytes};
  fiber.uc_link = &own;
  makecontext(&fiber, DamagedStack::run, 0);
  swapcontext(&own, &fiber);
  munmap(memory, 2 * bytes);
}

}  // namespace
}  // namespace landfall::tracer
