// Before 2.33, glibc did not export `stat` and its relatives: its headers turn them into `__xstat`
// and so on. The linker sends the calls here only in a build for such a glibc.
#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "tracer/this_thread.hpp"

#ifdef _STAT_VER

// A call by the new name, as from a libotf2 that was compiled elsewhere, would reach the tracer's
// own wrapper, which has nothing to pass it on to.
extern "C" int __wrap_stat(const char* path, struct stat* status) {
  return __xstat(_STAT_VER, path, status);
}

extern "C" int __wrap_fstatat(int folder, const char* path, struct stat* status, int flags) {
  return __fxstatat(_STAT_VER, folder, path, status, flags);
}

// What system_calls.cpp does for `fstat`.
extern "C" decltype(__fxstat) __real___fxstat;
extern "C" int __wrap___fxstat(int version, int descriptor, struct stat* status) {
  return landfall::tracer::this_thread.has_own_descriptors
             ? static_cast<int>(syscall(SYS_fstat, descriptor, status))
             : __real___fxstat(version, descriptor, status);
}

#endif
