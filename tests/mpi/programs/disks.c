// Jobs that need the disk themselves. The arguments are a number of calls, and of KiB to write.
#include <fcntl.h>

#include "cases.h"

static void make_calls(void) {
  for (long call = 0; call < atol(job.arguments[2]); call += 2) {
    MPI_Send(NULL, 0, MPI_BYTE, MPI_PROC_NULL, 0, WORLD);
    MPI_Barrier(MPI_COMM_SELF);
  }
  MPI_Barrier(WORLD);
}

/// Rank 0 writes in `pieces`, and the others wait for it in one call.
static void write_result(int pieces) {
  if (job.rank == 0) {
    const size_t bytes = (size_t)atol(job.arguments[3]) * 1024 / (size_t)pieces;
    char* piece = calloc(bytes + 1, 1);
    const char* disk = getenv("SMALL_DISK");
    CHECK(piece != NULL && disk != NULL && chdir(disk) == 0);
    const int file = open("result", O_WRONLY | O_CREAT, 0666);
    for (int index = 0; index < pieces; ++index) {
      CHECK(write(file, piece, bytes) == (ssize_t)bytes);
      sleep_ms(15);
      MPI_Barrier(MPI_COMM_SELF);
    }
    CHECK(close(file) == 0);
    free(piece);
  }
  MPI_Barrier(WORLD);
}

static void calls_then_result(void) {
  make_calls();
  write_result(1);
}

static void calls_then_slow_result(void) {
  make_calls();
  write_result(64);
}

/// These calls take several times as much room in an archive as in a journal.
static void many_neighbours(void) {
  enum { degree = 64 };
  int peers[degree] = {0};
  char sent[degree] = {0};
  char received[degree];
  MPI_Comm graph = MPI_COMM_NULL;
  MPI_Dist_graph_create_adjacent(MPI_COMM_SELF, degree, peers, peers, degree, peers, peers,
                                 MPI_INFO_NULL, 0, &graph);
  for (long call = 0; call < atol(job.arguments[2]); ++call) {
    MPI_Neighbor_alltoall(sent, 1, MPI_BYTE, received, 1, MPI_BYTE, graph);
  }
}

int main(int argc, char** argv) {
  const struct Case cases[] = {CASE(calls_then_result), CASE(calls_then_slow_result),
                               CASE(many_neighbours)};
  return run_case(argc, argv, MPI_THREAD_SINGLE, cases, COUNT_OF(cases));
}
