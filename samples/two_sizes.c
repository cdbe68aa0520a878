// Each step broadcasts two arrays of nearly the same size. A library that changes its algorithm
// between the two sizes may be far slower on one.
//
//   two_sizes [bcast [BYTES [BYTES]]]
#include "samples/sample.h"

enum { steps = 800 };

int main(int argc, char** argv) {
  Sample sample = read_arguments(argc, argv, (const char*[]){"bcast", NULL});
  const int sizes[] = {number(&sample, 1, 60000), number(&sample, 2, 70000)};
  char* buffer = filled_buffer((size_t)sizes[0] + (size_t)sizes[1], 1);
  start_mpi(&sample);
  for (int step = 0; step < steps; ++step) {
    for (int array = 0; array < 2; ++array) {
      compute(0.0005);
      MPI_Bcast(buffer, sizes[array], MPI_BYTE, 0, MPI_COMM_WORLD);
    }
  }
  end_timed(&sample);
  free(buffer);
  return 0;
}
