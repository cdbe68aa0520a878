// What the samples share. Each needs two or more ranks, takes a mode and then numbers, all
// optional, and prints what it measured as lines of "name value".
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

// `modes` ends with NULL, and its first entry is the default.
static inline Sample read_arguments(int argc, char** argv, const char* const* modes) {
  const Sample sample = {.argc = argc, .argv = argv, .mode = argc > 1 ? argv[1] : modes[0]};
  while (*modes != NULL && strcmp(*modes, sample.mode) != 0) {
    ++modes;
  }
  if (*modes == NULL) {
    fprintf(stderr, "%s has no mode %s: see the top of its source\n", argv[0], sample.mode);
    exit(2);
  }
  return sample;
}

// Large buffers are filled before this, or the first collective would wait for the slowest filler.
static inline void start_mpi(Sample* sample) {
  MPI_Init(NULL, NULL);
  MPI_Comm_rank(MPI_COMM_WORLD, &sample->rank);
  MPI_Comm_size(MPI_COMM_WORLD, &sample->size);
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
