// Loops that do nothing but call MPI, as often as the second argument says, and one that computes.
#include "cases.h"

static long rounds(void) {
  return atol(job.arguments[2]);
}

static void calls(void) {
  for (long left = rounds(); left > 0; --left) {
    MPI_Barrier(MPI_COMM_SELF);
  }
}

static void probes(void) {
  for (long left = rounds(); left > 0; --left) {
    int is_there = 0;
    MPI_Iprobe(0, 0, WORLD, &is_there, MPI_STATUS_IGNORE);
  }
}

/// On two ranks. Over TCP, a Test that copies a part of the message is long and yet finds nothing.
static void tested_receives(void) {
  static char message[16 << 20];
  for (long left = rounds(); left > 0; --left) {
    if (job.rank == 1) {
      MPI_Send(message, sizeof message, MPI_CHAR, 0, 0, WORLD);
      continue;
    }
    MPI_Request request;
    MPI_Irecv(message, sizeof message, MPI_CHAR, 1, 0, WORLD, &request);
    for (int is_done = 0; !is_done;) {
      MPI_Test(&request, &is_done, MPI_STATUS_IGNORE);
    }
  }
}

static void computing(void) {
  for (long left = rounds(); left > 0; --left) {
    for (const double end = host_seconds() + 1e-3; host_seconds() < end;) {
    }
    MPI_Barrier(MPI_COMM_SELF);
  }
}

int main(int argc, char** argv) {
  static const struct Case cases[] = {CASE(calls), CASE(probes), CASE(tested_receives),
                                      CASE(computing)};
  return run_case(argc, argv, MPI_THREAD_SINGLE, cases, COUNT_OF(cases));
}
