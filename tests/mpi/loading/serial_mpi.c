// What a serial build has in place of MPI, and a `main` that uses it.
#include <stdio.h>

int MPI_Init(int* argc, char*** argv) {
  return puts(argc == NULL && argv == NULL ? "serial" : "garbled") < 0;
}

int MPI_Comm_rank(int communicator, int* rank) {
  return *rank = communicator * 0;
}

int main(void) {
  return MPI_Init(NULL, NULL);
}
