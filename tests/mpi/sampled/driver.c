// A stand-in for a GPU's driver, to be built as libcuda.so. It waits by spinning, and then asleep.
#include <time.h>
#include <unistd.h>

int cuCtxSynchronize(void) {
  for (const clock_t end = clock() + CLOCKS_PER_SEC / 100; clock() < end;) {
    for (volatile int turn = 0; turn < 10000; ++turn) {
    }
  }
  return usleep(10000);
}
