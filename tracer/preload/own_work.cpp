#include "tracer/preload/own_work.hpp"

#include <pthread.h>
#include <sys/mman.h>
#include <ucontext.h>

#include <array>
#include <cerrno>
#include <cstddef>
#include <ctime>
#include <exception>
#include <utility>

namespace landfall::tracer {
namespace {

// The modes and flags of floating point. <cfenv> would need libm.
#if defined(__x86_64__)

constexpr std::uint64_t default_floating_point = 0x1f80;

std::uint64_t exchange_floating_point(std::uint64_t wanted) {
  std::uint32_t before = 0;
  const auto after = static_cast<std::uint32_t>(wanted);
  asm volatile("stmxcsr %0\n\tldmxcsr %1" : "=m"(before) : "m"(after) : "memory");
  return before;
}

#elif defined(__aarch64__)

constexpr std::uint64_t default_floating_point = 0;

std::uint64_t exchange_floating_point(std::uint64_t wanted) {
  std::uint64_t modes = 0;
  std::uint64_t flags = 0;
  asm volatile("mrs %0, fpcr\n\tmrs %1, fpsr\n\tmsr fpcr, %2\n\tmsr fpsr, %3"
               : "=&r"(modes), "=&r"(flags)
               : "r"(wanted >> 32), "r"(wanted & UINT32_MAX)
               : "memory");
  return modes << 32 | flags;
}

#else

// On any other processor the state is not kept.
constexpr std::uint64_t default_floating_point = 0;

std::uint64_t exchange_floating_point(std::uint64_t wanted) {
  return wanted;
}

#endif

constexpr std::array write_signals{SIGPIPE, SIGXFSZ, SIGTTOU};

/// A multiple of every page size.
constexpr std::size_t stack_guard_bytes = std::size_t{64} << 10;
/// Conversion needs 160 KiB, and the demangler more for a long name. Only what is used takes
/// memory.
constexpr std::size_t own_stack_bytes = std::size_t{2} << 20;

struct OwnStack {
  ucontext_t programs_context;
  ucontext_t own_context;
  const std::function<void()>* work;
  std::exception_ptr* failure;  ///< Null unless the stack is in use.
  std::array<std::byte, own_stack_bytes> bytes;
} own_stack;

void run_work() {
  try {
    (*std::exchange(own_stack.work, nullptr))();
  } catch (...) {
    *own_stack.failure = std::current_exception();
  }
}

/// swapcontext would make AddressSanitizer print a warning into the job's output.
[[gnu::noinline]] void switch_to_own_stack() {
  getcontext(&own_stack.own_context);
  own_stack.own_context.uc_stack = {.ss_sp = own_stack.bytes.data(), .ss_size = own_stack_bytes};
  own_stack.own_context.uc_link = &own_stack.programs_context;
  makecontext(&own_stack.own_context, run_work, 0);
  getcontext(&own_stack.programs_context);  // Returns again once the work is done.
  if (own_stack.work != nullptr) {
    setcontext(&own_stack.own_context);
  }
}

}  // namespace

OwnWork::OwnWork()
    : errno_(errno), floating_point_(exchange_floating_point(default_floating_point)) {
  pthread_setcancelstate(PTHREAD_CANCEL_DISABLE, &cancel_state_);
}

OwnWork::~OwnWork() {
  pthread_setcancelstate(cancel_state_, nullptr);
  exchange_floating_point(floating_point_);
  errno = errno_;
}

WriteSignalsDiscarded::WriteSignalsDiscarded() {
  sigset_t blocked;
  sigemptyset(&blocked);
  for (const int signal : write_signals) {
    sigaddset(&blocked, signal);
  }
  pthread_sigmask(SIG_BLOCK, &blocked, &programs_mask_);
  sigpending(&pending_before_);
}

WriteSignalsDiscarded::~WriteSignalsDiscarded() {
  sigset_t raised;
  sigemptyset(&raised);
  for (const int signal : write_signals) {
    if (sigismember(&pending_before_, signal) == 0) {
      sigaddset(&raised, signal);
    }
  }
  for (const timespec at_once{}; sigtimedwait(&raised, nullptr, &at_once) > 0;) {
  }
  pthread_sigmask(SIG_SETMASK, &programs_mask_, nullptr);
}

void run_on_own_stack(const std::function<void()>& work) {
  const OwnWork own;
  if (own_stack.failure != nullptr) {
    return work();
  }
  const auto bottom = reinterpret_cast<std::uintptr_t>(own_stack.bytes.data());
  mprotect(reinterpret_cast<void*>((bottom / stack_guard_bytes + 1) * stack_guard_bytes),
           stack_guard_bytes, PROT_NONE);
  std::exception_ptr failure;
  own_stack.work = &work;
  own_stack.failure = &failure;
  switch_to_own_stack();
  own_stack.failure = nullptr;
  if (failure) {
    std::rethrow_exception(failure);
  }
}

}  // namespace landfall::tracer
