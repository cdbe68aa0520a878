// Loops of the cheapest MPI calls. Rank 0 prints the nanoseconds per call and its peak memory in
// kB.
//
//   overhead_loops self|pingpong|poll|clock CALLS
#include <mpi.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>

static void to_self(int rank, long calls) {
  int out = 0;
  int in = 0;
  for (long call = 0; call < calls; call += 3) {
    MPI_Request requests[2];
    MPI_Irecv(&in, 1, MPI_INT, rank, 0, MPI_COMM_WORLD, &requests[0]);
    MPI_Isend(&out, 1, MPI_INT, rank, 0, MPI_COMM_WORLD, &requests[1]);
    MPI_Waitall(2, requests, MPI_STATUSES_IGNORE);
  }
}

static void ping_pong(int rank, long calls) {
  int ball = 0;
  for (long call = 0; call < calls; ++call) {
    if (call % 2 == rank) {
      MPI_Send(&ball, 1, MPI_INT, 1 - rank, 0, MPI_COMM_WORLD);
    } else {
      MPI_Recv(&ball, 1, MPI_INT, 1 - rank, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
    }
  }
}

static void poll_in_vain(int rank, long calls) {
  int token = 0;
  MPI_Request request;
  MPI_Irecv(&token, 1, MPI_INT, rank, 0, MPI_COMM_WORLD, &request);
  for (long call = 0; call < calls; ++call) {
    int flag = 0;
    MPI_Test(&request, &flag, MPI_STATUS_IGNORE);
  }
  MPI_Send(&rank, 1, MPI_INT, rank, 0, MPI_COMM_WORLD);
  MPI_Wait(&request, MPI_STATUS_IGNORE);
}

/// The least that a tracer can add to a call.
static void read_clock_twice(long calls) {
  for (long reading = 0; reading < 2 * calls; ++reading) {
#ifdef __x86_64__
    __builtin_ia32_rdtsc();
#else
    MPI_Wtime();
#endif
  }
}

static long peak_kb(void) {
  struct rusage usage;
  getrusage(RUSAGE_SELF, &usage);
  return usage.ru_maxrss;
}

int main(int argc, char** argv) {
  if (argc != 3) {
    return 2;
  }
  int rank = 0;
  const long calls = atol(argv[2]);
  MPI_Init(&argc, &argv);
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  MPI_Barrier(MPI_COMM_WORLD);
  const double begin = MPI_Wtime();
  if (strcmp(argv[1], "self") == 0) {
    to_self(rank, calls);
  } else if (strcmp(argv[1], "pingpong") == 0) {
    ping_pong(rank, calls);
  } else if (strcmp(argv[1], "poll") == 0) {
    poll_in_vain(rank, calls);
  } else {
    read_clock_twice(calls);
  }
  const double seconds = MPI_Wtime() - begin;
  MPI_Finalize();
  if (rank == 0) {
    printf("result %f %ld\n", seconds * 1e9 / (double)calls, peak_kb());
  }
  return 0;
}
