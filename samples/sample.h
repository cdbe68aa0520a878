// What the samples share. Each takes a mode and then numbers, all optional, and prints what it
// measured as lines of "name value".
#pragma once

#include <mpi.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

typedef struct {
  int argc;
  char** argv;
  int rank;
  int size;
  const char* mode;
} Sample;

// Starts MPI. `modes` ends with NULL, and its first entry is the default.
static inline Sample start_sample(int argc, char** argv, const char* const* modes) {
  Sample sample = {.argc = argc, .argv = argv, .mode = argc > 1 ? argv[1] : modes[0]};
  MPI_Init(&argc, &argv);
  MPI_Comm_rank(MPI_COMM_WORLD, &sample.rank);
  MPI_Comm_size(MPI_COMM_WORLD, &sample.size);
  while (*modes != NULL && strcmp(*modes, sample.mode) != 0) {
    ++modes;
  }
  if (*modes == NULL || sample.size < 2) {
    fprintf(stderr, "%s needs two or more ranks, and a mode that its source lists\n", argv[0]);
    MPI_Abort(MPI_COMM_WORLD, 2);
  }
  return sample;
}

static inline int in_mode(const Sample* sample, const char* mode) {
  return strcmp(sample->mode, mode) == 0;
}

// The first number after the mode has position 1.
static inline int number(const Sample* sample, int position, int otherwise) {
  return position + 1 < sample->argc ? atoi(sample->argv[position + 1]) : otherwise;
}

// Its pages are touched, so that no page fault is timed as a transfer.
static inline char* filled_buffer(size_t bytes, char value) {
  char* buffer = malloc(bytes);
  if (buffer == NULL) {
    perror("malloc");
    exit(1);
  }
  return memset(buffer, value, bytes);
}

// MPI_Wtime moves no message.
static inline void compute(double seconds) {
  const double end = MPI_Wtime() + seconds;
  while (MPI_Wtime() < end) {
  }
}
