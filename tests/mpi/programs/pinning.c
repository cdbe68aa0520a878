// Ranks that change their binding after MPI_Init. The argument is a CPU.
#define _GNU_SOURCE  // NOLINT(bugprone-reserved-identifier): glibc reads it.
#include <sched.h>

#include "cases.h"

static void work_in_rounds(int rounds) {
  for (int round = 0; round < rounds; ++round) {
    for (volatile int turn = 0; turn < 1000000; ++turn) {
    }
    MPI_Barrier(WORLD);
  }
}

static void pin(void) {
  cpu_set_t one;
  CPU_ZERO(&one);
  CPU_SET((size_t)atoi(job.arguments[2]), &one);
  CHECK(sched_setaffinity(0, sizeof one, &one) == 0);
}

static void for_good(void) {
  pin();
  work_in_rounds(80);
}

/// As a library does that finds out about the CPUs.
static void for_a_moment(void) {
  cpu_set_t given;
  CHECK(sched_getaffinity(0, sizeof given, &given) == 0);
  pin();
  sleep_ms(20);
  MPI_Barrier(MPI_COMM_SELF);
  CHECK(sched_setaffinity(0, sizeof given, &given) == 0);
  work_in_rounds(300);
}

int main(int argc, char** argv) {
  const struct Case cases[] = {CASE(for_good), CASE(for_a_moment)};
  return run_case(argc, argv, MPI_THREAD_SINGLE, cases, COUNT_OF(cases));
}
