// Each rank updates a strip of a field, and then needs its neighbours' edge rows.
//
//   field [MODE]
//
//   whole  every step gathers the whole field on all ranks
//   edges  every step exchanges only those rows
#include "samples/sample.h"

enum { columns = 1024, rows = 1024, steps = 200 };

static void share_edges(const Sample* sample, double* strip, int length, double* ghosts) {
  const int above = sample->rank > 0 ? sample->rank - 1 : MPI_PROC_NULL;
  const int below = sample->rank + 1 < sample->size ? sample->rank + 1 : MPI_PROC_NULL;
  MPI_Sendrecv(strip, columns, MPI_DOUBLE, above, 0, ghosts, columns, MPI_DOUBLE, below, 0,
               MPI_COMM_WORLD, MPI_STATUS_IGNORE);
  MPI_Sendrecv(strip + length - columns, columns, MPI_DOUBLE, below, 1, ghosts + columns, columns,
               MPI_DOUBLE, above, 1, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
}

int main(int argc, char** argv) {
  static double strip[rows * columns];
  Sample sample = read_arguments(argc, argv, (const char*[]){"whole", "edges", NULL});
  memset(strip, 1, sizeof strip);
  start_mpi(&sample);
  double* field = calloc((size_t)sample.size, sizeof strip);
  for (int step = 0; step < steps; ++step) {
    compute(0.001);
    if (in_mode(&sample, "whole")) {
      MPI_Allgather(strip, rows * columns, MPI_DOUBLE, field, rows * columns, MPI_DOUBLE,
                    MPI_COMM_WORLD);
    } else {
      share_edges(&sample, strip, rows * columns, field);
    }
  }
  free(field);
  end_timed(&sample);
  return 0;
}
