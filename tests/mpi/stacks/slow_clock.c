/* Stands in for a machine on which a reading of CLOCK_MONOTONIC takes a microsecond. */
#define _GNU_SOURCE
#include <dlfcn.h>
#include <time.h>

int clock_gettime(clockid_t clock, struct timespec* time) {
  static int (*real)(clockid_t, struct timespec*);
  if (real == NULL) {
    *(void**)&real = dlsym(RTLD_NEXT, "clock_gettime");
  }
  const int result = real(clock, time);
  for (const struct timespec start = *time; clock == CLOCK_MONOTONIC &&
                                            time->tv_sec == start.tv_sec &&
                                            time->tv_nsec < start.tv_nsec + 1000;) {
    real(clock, time);
  }
  return result;
}
