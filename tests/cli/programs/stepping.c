// Twenty steps of computing, output and a sum, and then one write through MPI-IO.
#include <fcntl.h>
#include <mpi.h>
#include <stdio.h>
#include <time.h>
#include <unistd.h>

static char record[1000];

static void relax(long milliseconds) {
  for (const clock_t end = clock() + milliseconds * (CLOCKS_PER_SEC / 1000); clock() < end;) {
    for (volatile int spin = 0; spin < 100000; ++spin) {
    }
  }
}

int main(int argc, char** argv) {
  int rank = 0;
  int sum = 0;
  MPI_File shared;
  MPI_Init(&argc, &argv);
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  const int log = open("=log, \"1\".txt", O_WRONLY | O_CREAT | O_APPEND, 0600);
  for (int step = 0; step < 20; ++step) {
    relax(rank == 0 ? 20 : 10);
    if (write(log, record, sizeof record) < 0) {
      perror("write");
    }
    MPI_Allreduce(&rank, &sum, 1, MPI_INT, MPI_SUM, MPI_COMM_WORLD);
  }
  close(log);
  MPI_File_open(MPI_COMM_WORLD, "field.dat", MPI_MODE_CREATE | MPI_MODE_WRONLY, MPI_INFO_NULL,
                &shared);
  MPI_File_write_at(shared, 300L * rank, record, 300, MPI_BYTE, MPI_STATUS_IGNORE);
  MPI_File_close(&shared);
  MPI_Finalize();
  return 0;
}
