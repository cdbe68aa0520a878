// Preloaded, it raises SIGALRM inside one of the tracer's writes, once the program has a handler.
// The tracer holds its locks then. It also ends a process in which the tracer meanwhile enters
// malloc, whose lock a handler could meet too.
#define _GNU_SOURCE
#include <dlfcn.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/syscall.h>
#include <unistd.h>

void* __libc_malloc(size_t bytes);
void* __libc_memalign(size_t alignment, size_t bytes);

/// The first writes define the program's module, for which the C library resolves its path.
enum { writes_before_signal = 2000, writes_before_checks = 100 };

static int writes;

static void check_caller(void* address) {
  Dl_info caller;
  if (writes > writes_before_checks && writes < writes_before_signal && dladdr(address, &caller) &&
      strstr(caller.dli_fname, "liblandfall") != NULL) {
    _exit(97);
  }
}

void* malloc(size_t bytes) {
  check_caller(__builtin_return_address(0));
  return __libc_malloc(bytes);
}

void* aligned_alloc(size_t alignment, size_t bytes) {
  check_caller(__builtin_return_address(0));
  return __libc_memalign(alignment, bytes);
}

ssize_t pwrite(int descriptor, const void* data, size_t bytes, off_t offset) {
  struct sigaction action;
  sigaction(SIGALRM, NULL, &action);
  if (action.sa_handler != SIG_DFL && ++writes == writes_before_signal) {
    raise(SIGALRM);
  }
  return syscall(SYS_pwrite64, descriptor, data, bytes, offset);
}
