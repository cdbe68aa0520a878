/* Computes and calls MPI in inlined functions. With an argument, it then waits to be killed. */
#include <mpi.h>
#include <stdio.h>
#include <time.h>
#include <unistd.h>

static volatile double sink;

static inline __attribute__((always_inline)) void relax_cells(void) {
  for (int cell = 0; cell < 200000; ++cell) {
    sink = sink * 0.5 + cell;
  }
}

static inline __attribute__((always_inline)) void meet_neighbours(void) {
  MPI_Barrier(MPI_COMM_WORLD);
}

static __attribute__((noinline)) void take_step(void) {
  for (const clock_t end = clock() + CLOCKS_PER_SEC / 50; clock() < end;) {
    relax_cells();
  }
  meet_neighbours();
}

int main(int argc, char** argv) {
  MPI_Init(&argc, &argv);
  for (int step = 0; step < 10; ++step) {
    take_step();
  }
  if (argc > 1) {
    puts("waiting");
    fflush(stdout);
    pause();
  }
  MPI_Finalize();
  return 0;
}
