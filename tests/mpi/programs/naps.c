// Rank 1 computes, while rank 0 waits for its result in one of several ways.
#include "cases.h"

static void compute_and_send(void) {
  for (const double end = host_seconds() + 0.4; host_seconds() < end;) {
  }
  MPI_Send(NULL, 0, MPI_INT, 0, 0, WORLD);
}

static void wait_by(void (*pass_the_time)(void)) {
  MPI_Barrier(WORLD);
  if (job.rank == 1) {
    TIMED(compute_and_send());
    return;
  }
  TIMED(pass_the_time());
  MPI_Recv(NULL, 0, MPI_INT, 1, 0, WORLD, MPI_STATUS_IGNORE);
}

static void probe_and_nap(void) {
  for (int has_come = 0; !has_come; sleep_ms(1)) {
    MPI_Iprobe(1, 0, WORLD, &has_come, MPI_STATUS_IGNORE);
  }
}

static void sleep_once(void) {
  sleep_ms(400);
}

static void napping(void) {
  wait_by(probe_and_nap);
}

static void sleeping(void) {
  wait_by(sleep_once);
}

int main(int argc, char** argv) {
  const struct Case cases[] = {CASE(napping), CASE(sleeping)};
  return run_case(argc, argv, MPI_THREAD_SINGLE, cases, COUNT_OF(cases));
}
