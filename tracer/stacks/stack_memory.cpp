#include "tracer/stacks/stack_memory.hpp"

#include <pthread.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <cerrno>
#include <utility>

namespace landfall::tracer {
namespace {

/// The stack that the thread was started with.
struct ThreadStack {
  bool is_known = false;
  std::uintptr_t limit = 0;   ///< It can grow down to here.
  std::uintptr_t mapped = 0;  ///< It has been seen to reach down to here.
  std::uintptr_t top = 0;
};

[[gnu::tls_model("initial-exec")]] constinit thread_local ThreadStack thread_stack;

std::uintptr_t page_bytes() {
  return static_cast<std::uintptr_t>(getpagesize());
}

std::uintptr_t start_of_page(std::uintptr_t address) {
  return address & ~(page_bytes() - 1);
}

/// Returns the call's error number or zero, and leaves errno alone.
int error_of_system_call(long number, auto... arguments) {
  const int before = errno;
  const bool failed = syscall(number, arguments...) < 0;
  const int error = std::exchange(errno, before);
  return failed ? error : 0;
}

/// Whether there is no hole between the two. MS_ASYNC does nothing but check that.
bool is_mapped(std::uintptr_t begin, std::uintptr_t end) {
  const std::uintptr_t first = start_of_page(begin);
  return error_of_system_call(SYS_msync, first, end - first, MS_ASYNC) == 0;
}

ThreadStack find_thread_stack() {
  const int before = errno;
  void* lowest = nullptr;
  std::size_t size = 0;
  if (pthread_attr_t attributes; pthread_getattr_np(pthread_self(), &attributes) == 0) {
    pthread_attr_getstack(&attributes, &lowest, &size);
    pthread_attr_destroy(&attributes);
  }
  errno = before;
  const auto limit = reinterpret_cast<std::uintptr_t>(lowest);
  return {true, limit, limit + size, limit + size};
}

}  // namespace

bool is_readable(std::uintptr_t address) {
  // The kernel copies the set of signals before it refuses the invalid operation.
  constexpr int no_operation = -1;
  constexpr std::uintptr_t set_bytes = 8;
  const std::uintptr_t word = address & ~(set_bytes - 1);
  return word != 0 &&
         error_of_system_call(SYS_rt_sigprocmask, no_operation, word, nullptr, set_bytes) == EINVAL;
}

StackMemory::StackMemory(std::uintptr_t bottom) : bottom_(bottom) {
  ThreadStack& stack = thread_stack;
  if (!stack.is_known) [[unlikely]] {
    stack = find_thread_stack();
  }
  // Under `ulimit -s unlimited`, the heap and its fibers can lie above the limit too.
  if (bottom >= stack.limit && bottom < stack.mapped && is_mapped(bottom, stack.mapped)) {
    stack.mapped = start_of_page(bottom);
  }
  is_end_final_ = bottom >= stack.mapped && bottom < stack.top;
  known_end_ = is_end_final_ ? stack.top : start_of_page(bottom) + page_bytes();
}

bool StackMemory::has_page_of(std::uintptr_t address) {
  const std::uintptr_t page = start_of_page(address);
  if (page != last_page_ && !(is_mapped(bottom_, address) && is_readable(address))) {
    return false;
  }
  last_page_ = page;
  return true;
}

}  // namespace landfall::tracer
