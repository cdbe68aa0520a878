// The cancellation points of the C library that the tracer calls. The linker sends all of the
// tracer's calls through here, those of its copies of libstdc++ and libotf2 too, so a thread can be
// cancelled only where it could be untraced. CMakeLists.txt reads the list.
#include <pthread.h>

#include <cstdint>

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

WITHOUT_CANCELLATION(close)
WITHOUT_CANCELLATION(fcntl)
WITHOUT_CANCELLATION(fdatasync)
WITHOUT_CANCELLATION(fopen)
WITHOUT_CANCELLATION(fopen64)
WITHOUT_CANCELLATION(fsync)
WITHOUT_CANCELLATION(msync)
WITHOUT_CANCELLATION(nanosleep)
WITHOUT_CANCELLATION(open)
WITHOUT_CANCELLATION(openat)
WITHOUT_CANCELLATION(poll)
WITHOUT_CANCELLATION(posix_fallocate)
WITHOUT_CANCELLATION(pread)
WITHOUT_CANCELLATION(pwrite)
WITHOUT_CANCELLATION(read)
WITHOUT_CANCELLATION(sigtimedwait)
WITHOUT_CANCELLATION(waitpid)
WITHOUT_CANCELLATION(write)
WITHOUT_CANCELLATION(writev)
