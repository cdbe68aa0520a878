#include "tracer/stacks/checked_memory.hpp"

#include <sys/syscall.h>
#include <unistd.h>

#include <cerrno>
#include <utility>

namespace landfall::tracer {

bool is_readable(std::uintptr_t address) {
  // rt_sigprocmask reads its signal set before it rejects the operation. So it fails with EFAULT
  // for an unreadable address and with EINVAL for a readable one, and changes nothing.
  constexpr int no_operation = -1;
  constexpr std::uintptr_t set_bytes = 8;
  const std::uintptr_t word = address & ~(set_bytes - 1);
  const int before = errno;
  const bool failed =
      word != 0 && syscall(SYS_rt_sigprocmask, no_operation, word, nullptr, set_bytes) < 0;
  return std::exchange(errno, before) == EINVAL && failed;
}

bool CheckedMemory::copy(std::uintptr_t address, void* to, std::size_t bytes) const {
  return pread(descriptor_.value_or(-1), to, bytes, static_cast<off_t>(address)) ==
         static_cast<ssize_t>(bytes);
}

}  // namespace landfall::tracer
