/* Calls MPI through frames of every shape.
   chains SEED   random chains of f0 to f5. A message's size spells its chain in base 7.
   sizes CALLS   one path, through a stack array with a new size nearly every time. */
#include <alloca.h>
#include <mpi.h>
#include <stdlib.h>
#include <string.h>

#define KEEP(pointer) __asm__ volatile("" : : "r"(pointer) : "memory")
#define LINK(name) __attribute__((noinline)) void name(int left, int code)
#define GO_ON(digit)                                                       \
  if (left > 0) {                                                          \
    links[rand() % 6](left - 1, code * 7 + (digit) + 1);                   \
  } else {                                                                 \
    MPI_Send(sent, code * 7 + (digit) + 1, MPI_CHAR, 0, 0, MPI_COMM_SELF); \
  }                                                                        \
  KEEP(0)

extern void (*links[6])(int, int);
static char sent[7 * 7 * 7 * 7];
static char received[sizeof sent];

LINK(f0) {
  GO_ON(0);
}

LINK(f1) {
  char variable[16 + rand() % 6 * 16];
  KEEP(variable);
  GO_ON(1);
  KEEP(variable);
}

LINK(f2) {
  _Alignas(64) char aligned[64];
  KEEP(aligned);
  GO_ON(2);
  KEEP(aligned);
}

LINK(f3) {
  _Alignas(128) char aligned[32];
  char* variable = alloca(16 + rand() % 8 * 16);
  KEEP(variable);
  KEEP(aligned);
  GO_ON(3);
  KEEP(variable);
  KEEP(aligned);
}

LINK(f4) {
  if (rand() % 2 == 1) {
    KEEP(alloca(32 + rand() % 2 * 32));
  }
  GO_ON(4);
}

LINK(f5) {
  char fixed[48];
  KEEP(fixed);
  GO_ON(5);
  KEEP(fixed);
}

void (*links[6])(int, int) = {f0, f1, f2, f3, f4, f5};

__attribute__((noinline)) void exchange(int length) {
  double values[length];
  values[0] = length;
  MPI_Allreduce(MPI_IN_PLACE, values, 1, MPI_DOUBLE, MPI_SUM, MPI_COMM_WORLD);
}

int main(int argc, char** argv) {
  MPI_Init(&argc, &argv);
  const int number = atoi(argv[2]);
  const int has_chains = strcmp(argv[1], "chains") == 0;
  srand((unsigned)number);
  for (int call = 0; call < (has_chains ? 30000 : number); ++call) {
    if (has_chains) {
      MPI_Request request;
      MPI_Irecv(received, sizeof received, MPI_CHAR, 0, 0, MPI_COMM_SELF, &request);
      links[rand() % 6](rand() % 4, 0);
      MPI_Wait(&request, MPI_STATUS_IGNORE);
    } else {
      exchange(2 + rand() % 100000);
    }
  }
  MPI_Finalize();
  return 0;
}
