// The linker sends the tracer's calls of these functions through here, those of its copies of
// libstdc++ and libotf2 too. CMakeLists.txt reads the list.
//
// Cancellation is disabled around each, so a thread can be cancelled only where it could be
// untraced. A thread with its own descriptor table makes raw system calls, since a preloaded
// library such as Darshan would mistake its descriptors for the program's.
#include <fcntl.h>
#include <pthread.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <cstdint>

#include "tracer/this_thread.hpp"

namespace {

using Word = std::intptr_t;
/// Fits every listed function, since all their arguments and results travel in integer registers.
using Function = Word(Word, Word, Word, Word, Word, Word);

Word call_without_cancellation(Function* function, auto... words) {
  int before = 0;
  pthread_setcancelstate(PTHREAD_CANCEL_DISABLE, &before);
  const Word result = function(words...);
  pthread_setcancelstate(before, nullptr);
  return result;
}

}  // namespace

#define WITHOUT_CANCELLATION(name)                                                \
  extern "C" Function __real_##name;                                              \
  extern "C" Word __wrap_##name(Word a, Word b, Word c, Word d, Word e, Word f) { \
    return call_without_cancellation(__real_##name, a, b, c, d, e, f);            \
  }

/// The rest are the first arguments of `syscall`.
#define ON_DESCRIPTOR(name, ...)                                                  \
  extern "C" Function __real_##name;                                              \
  extern "C" Word __wrap_##name(Word a, Word b, Word c, Word d, Word e, Word f) { \
    return landfall::tracer::this_thread.has_own_descriptors                      \
               ? syscall(__VA_ARGS__, a, b, c, d, e)                              \
               : call_without_cancellation(__real_##name, a, b, c, d, e, f);      \
  }

ON_DESCRIPTOR(close, SYS_close)
ON_DESCRIPTOR(fcntl, SYS_fcntl)
ON_DESCRIPTOR(fstat, SYS_fstat)
ON_DESCRIPTOR(ftruncate, SYS_ftruncate)
ON_DESCRIPTOR(ioctl, SYS_ioctl)
ON_DESCRIPTOR(open, SYS_openat, AT_FDCWD)
ON_DESCRIPTOR(openat, SYS_openat)
ON_DESCRIPTOR(pread, SYS_pread64)
ON_DESCRIPTOR(pwrite, SYS_pwrite64)
ON_DESCRIPTOR(read, SYS_read)
ON_DESCRIPTOR(renameat, SYS_renameat)
ON_DESCRIPTOR(statx, SYS_statx)
ON_DESCRIPTOR(unlinkat, SYS_unlinkat)

WITHOUT_CANCELLATION(fdatasync)
WITHOUT_CANCELLATION(fopen)
WITHOUT_CANCELLATION(fopen64)
WITHOUT_CANCELLATION(fsync)
WITHOUT_CANCELLATION(msync)
WITHOUT_CANCELLATION(nanosleep)
WITHOUT_CANCELLATION(poll)
WITHOUT_CANCELLATION(posix_fallocate)
WITHOUT_CANCELLATION(pthread_cond_wait)
WITHOUT_CANCELLATION(sigtimedwait)
WITHOUT_CANCELLATION(waitpid)
WITHOUT_CANCELLATION(write)
WITHOUT_CANCELLATION(writev)
