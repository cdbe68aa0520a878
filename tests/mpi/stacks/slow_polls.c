/* Lies between the tracer and MPI. Of each EVERY probes, the last takes MICROSECONDS. */
#define _GNU_SOURCE
#include <mpi.h>
#include <time.h>

#ifndef EVERY
#define EVERY 1000
#define MICROSECONDS 500
#endif

static long microseconds(void) {
  struct timespec time;
  clock_gettime(CLOCK_MONOTONIC, &time);
  return time.tv_sec * 1000000 + time.tv_nsec / 1000;
}

int MPI_Iprobe(int source, int tag, MPI_Comm communicator, int* flag, MPI_Status* status) {
  static long calls;
  (void)source, (void)tag, (void)communicator, (void)status;
  if (++calls % EVERY == 0) {
    for (const long end = microseconds() + MICROSECONDS; microseconds() < end;) {
    }
  }
  *flag = 0;
  return MPI_SUCCESS;
}
