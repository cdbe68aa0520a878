// The ring that ring.F90 and ring.py also make.
#include <mpi.h>

int main(int argc, char** argv) {
  int rank = 0;
  int size = 0;
  int out[3] = {0};
  int in[3];
  MPI_Init(&argc, &argv);
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  MPI_Comm_size(MPI_COMM_WORLD, &size);
  for (int round = 1; round <= 3; ++round) {
    MPI_Request request;
    MPI_Irecv(in, 3, MPI_INT, (rank + size - 1) % size, round, MPI_COMM_WORLD, &request);
    MPI_Send(out, round, MPI_INT, (rank + 1) % size, round, MPI_COMM_WORLD);
    MPI_Wait(&request, MPI_STATUS_IGNORE);
    MPI_Barrier(MPI_COMM_WORLD);
  }
  return MPI_Finalize();
}
