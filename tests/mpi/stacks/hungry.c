/* Rank 1 touches so many MB and frees them. Each rank prints its peak in kB, by the kernel.
 * With a second argument, the ranks then go on calling MPI until they are killed. */
#include <mpi.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

static long peak_kb(void) {
  FILE* status = fopen("/proc/self/status", "r");
  char line[256];
  while (fgets(line, sizeof line, status) != NULL && strncmp(line, "VmHWM:", 6) != 0) {
  }
  fclose(status);
  return strtol(line + 6, NULL, 10);
}

int main(int argc, char** argv) {
  MPI_Init(&argc, &argv);
  int rank = 0;
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  if (rank == 1) {
    const size_t bytes = strtoul(argv[1], NULL, 10) * 1000000;
    void* block = mmap(NULL, bytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    memset(block, 1, bytes);
    munmap(block, bytes);
  }
  MPI_Barrier(MPI_COMM_WORLD);
  printf("%d %ld\n", rank, peak_kb());
  fflush(stdout);
  while (argc > 2) {
    usleep(10000);
    MPI_Barrier(MPI_COMM_WORLD);
  }
  MPI_Finalize();
  return 0;
}
