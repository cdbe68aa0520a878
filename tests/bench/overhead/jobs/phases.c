// Fifty steps of two phases, which MPI_Pcontrol names.
#include <math.h>
#include <mpi.h>

static void phase(const char* name, int length) {
  static volatile double sum;
  MPI_Pcontrol(1, name);
  for (int index = 0; index < length; ++index) {
    sum += sqrt(index);
  }
  MPI_Barrier(MPI_COMM_WORLD);
  MPI_Pcontrol(-1, name);
}

int main(int argc, char** argv) {
  MPI_Init(&argc, &argv);
  for (int step = 0; step < 50; ++step) {
    phase("solve", 3000000);
    phase("output", 1000000);
  }
  MPI_Finalize();
  return 0;
}
