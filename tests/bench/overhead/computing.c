// The share of a CPU that is taken from a compute-bound loop, which calls MPI every 6 ms from a
// stack of 20 frames. The loop reads the clock all the time, so it sees each interruption: the
// tracer's signals, its thread, its calls, and the machine's own noise. The speed of a shared
// machine varies by far more than these, so two run times could not show them.
#include <mpi.h>
#include <stdio.h>
#include <time.h>

enum { depth = 20, seconds = 5 };

static const double between_calls = 6e-3;
static const double least_interruption = 1e-6;
// A longer one is another process, or the hypervisor.
static const double longest_interruption = 2e-3;

static double read_clock(void) {
  struct timespec time;
  clock_gettime(CLOCK_MONOTONIC, &time);
  return (double)time.tv_sec + (double)time.tv_nsec * 1e-9;
}

static double share_taken(void) {
  const double begin = read_clock();
  double taken = 0;
  double next_call = begin;
  for (double last = begin; last < begin + seconds;) {
    if (last > next_call) {
      MPI_Barrier(MPI_COMM_SELF);
      next_call += between_calls;
    }
    const double now = read_clock();
    taken += now - last > least_interruption && now - last < longest_interruption ? now - last : 0;
    last = now;
  }
  return taken / seconds;
}

// NOLINTNEXTLINE(misc-no-recursion)
__attribute__((noinline)) static double descend(int levels) {
  volatile double share = levels > 0 ? descend(levels - 1) : share_taken();
  return share;
}

int main(int argc, char** argv) {
  MPI_Init(&argc, &argv);
  printf("result %f\n", descend(depth));
  return MPI_Finalize();
}
