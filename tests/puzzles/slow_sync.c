// A preloaded stand-in for a disk on which every sync takes 1 ms. Real disks differ by a factor of
// thousands. It spins, so that a rank's CPU time still shows whether its run was disturbed.
#include <time.h>
#include <unistd.h>

static double now(void) {
  struct timespec time;
  clock_gettime(CLOCK_MONOTONIC, &time);
  return (double)time.tv_sec + (double)time.tv_nsec / 1e9;
}

int fsync(int descriptor) {
  (void)descriptor;
  const double end = now() + 0.001;
  while (now() < end) {
  }
  return 0;
}
