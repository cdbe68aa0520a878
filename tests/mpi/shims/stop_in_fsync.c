// Stops the process at its first fsync, which `landfall recover` makes in the midst of its work.
#define _GNU_SOURCE
#include <signal.h>
#include <sys/syscall.h>
#include <unistd.h>

int fsync(int descriptor) {
  static int calls = 0;
  if (calls++ == 0) {
    raise(SIGSTOP);
  }
  return (int)syscall(SYS_fsync, descriptor);
}
