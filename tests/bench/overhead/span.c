// Preloaded before any tracer, it prints the seconds from MPI_Init's return to the call of
// MPI_Finalize.
#include <mpi.h>
#include <stdio.h>

static double begin;

int MPI_Init(int* argc, char*** argv) {
  const int code = PMPI_Init(argc, argv);
  begin = PMPI_Wtime();
  return code;
}

int MPI_Finalize(void) {
  printf("span %f\n", PMPI_Wtime() - begin);
  return PMPI_Finalize();
}
