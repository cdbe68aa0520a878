// Each step has two loops for OpenMP's threads. `serial` leaves the second to one thread, `uneven`
// gives one thread most of the first, and `even` does neither. One rank with two threads is enough.
//
//   team [serial|uneven|even]
#include "samples/sample.h"

enum { steps = 40, threads = 2 };

// A fixed amount of work, however long the thread waits for a CPU.
__attribute__((noinline)) static void relax(double seconds) {
  const double end = read_clock(CLOCK_THREAD_CPUTIME_ID) + seconds;
  while (read_clock(CLOCK_THREAD_CPUTIME_ID) < end) {
    for (volatile int turn = 0; turn < 10000; ++turn) {
    }
  }
}

__attribute__((noinline)) static void interior(int is_even) {
#pragma omp parallel for num_threads(threads)
  for (int half = 0; half < threads; ++half) {
    relax(is_even ? 0.01 : 0.001 + 0.018 * half);
  }
}

__attribute__((noinline)) static void boundary(int is_shared) {
#pragma omp parallel for num_threads(threads) if (is_shared)
  for (int half = 0; half < threads; ++half) {
    relax(0.01);
  }
}

int main(int argc, char** argv) {
  Sample sample = read_arguments(argc, argv, (const char*[]){"serial", "uneven", "even", NULL});
  start_mpi(&sample);
  for (int step = 0; step < steps; ++step) {
    interior(!in_mode(&sample, "uneven"));
    boundary(!in_mode(&sample, "serial"));
    MPI_Barrier(MPI_COMM_WORLD);
  }
  end_timed(&sample);
  return 0;
}
