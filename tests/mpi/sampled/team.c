// Two loops that OpenMP's threads share. `serial` leaves the second to one of them, and `uneven`
// gives one of them most of the first; `even` does neither. `sleep` has a pause in place of the
// second. It prints the seconds of each.
#include <math.h>
#include <mpi.h>
#include <stdio.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

static double cpu_time(void) {
  struct timespec time;
  clock_gettime(CLOCK_THREAD_CPUTIME_ID, &time);
  return (double)time.tv_sec + (double)time.tv_nsec * 1e-9;
}

__attribute__((noinline)) static double relax(double seconds) {
  double value = 1;
  for (const double end = cpu_time() + seconds; cpu_time() < end;) {
    for (int turn = 0; turn < 10000; ++turn) {
      value = sqrt(value + turn);
    }
  }
  return value;
}

__attribute__((noinline)) static double bulk(int is_uneven) {
  double sum = 0;
#pragma omp parallel for schedule(static) reduction(+ : sum)
  for (int half = 0; half < 2; ++half) {
    sum += relax(is_uneven ? 0.001 + 0.018 * half : 0.01);
  }
  return sum;
}

__attribute__((noinline)) static double edge(int is_shared) {
  double sum = 0;
#pragma omp parallel for if (is_shared) reduction(+ : sum)
  for (int half = 0; half < 2; ++half) {
    sum += relax(0.01);
  }
  return sum;
}

int main(int argc, char** argv) {
  int provided = 0;
  double in_bulk = 0;
  MPI_Init_thread(&argc, &argv, MPI_THREAD_FUNNELED, &provided);
  const double start = MPI_Wtime();
  for (int step = 0; step < 40; ++step) {
    in_bulk -= MPI_Wtime();
    double sum = bulk(strcmp(argv[1], "uneven") == 0);
    in_bulk += MPI_Wtime();
    sum += strcmp(argv[1], "sleep") == 0 ? usleep(20000) : edge(strcmp(argv[1], "serial") != 0);
    MPI_Allreduce(MPI_IN_PLACE, &sum, 1, MPI_DOUBLE, MPI_SUM, MPI_COMM_WORLD);
  }
  printf("%f %f\n", in_bulk, MPI_Wtime() - start - in_bulk);
  return MPI_Finalize();
}
