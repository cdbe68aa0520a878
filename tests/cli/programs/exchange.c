// Rank 0 sleeps for argv[1] ms and sends to rank 1, eight times. Then one more message completes
// while rank 1 is in a barrier. With a second argument the job aborts instead of ending.
#include <mpi.h>
#include <stdlib.h>
#include <unistd.h>

// Tests move the calls below to other lines, and to a file of another name.
#ifdef FIRST_LINE
#line FIRST_LINE FILE_NAME
#endif

int main(int argc, char** argv) {
  static int data[25];
  int rank = 0;
  MPI_Request request;
  MPI_Init(&argc, &argv);
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  for (int round = 0; round < 8; ++round) {
    if (rank == 0) {
      usleep(1000 * (unsigned)atoi(argv[1]));
      MPI_Send(data, 25, MPI_INT, 1, round, MPI_COMM_WORLD);
    } else {
      MPI_Recv(data, 25, MPI_INT, 0, round, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
    }
  }
  if (argc > 2 && rank == 1) {
    MPI_Abort(MPI_COMM_WORLD, 7);
  }

  if (rank == 0) {
    MPI_Recv(data, 1, MPI_INT, 1, 98, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
    usleep(20000);
    MPI_Isend(data, 25, MPI_INT, 1, 99, MPI_COMM_WORLD, &request);
  } else {
    MPI_Irecv(data, 25, MPI_INT, 0, 99, MPI_COMM_WORLD, &request);
    MPI_Send(&rank, 1, MPI_INT, 0, 98, MPI_COMM_WORLD);
  }
  MPI_Barrier(MPI_COMM_WORLD);
  MPI_Wait(&request, MPI_STATUS_IGNORE);
  MPI_Finalize();
  return 0;
}
