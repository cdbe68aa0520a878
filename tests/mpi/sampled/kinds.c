// Spends the time between its reductions in one kind of code, which its first argument names.
#include <dlfcn.h>
#include <math.h>
#include <mpi.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>
#include <time.h>
#include <unistd.h>

static int rank;
static volatile double result;

static double seconds_of(clockid_t clock) {
  struct timespec time;
  clock_gettime(clock, &time);
  return (double)time.tv_sec + (double)time.tv_nsec * 1e-9;
}

#define FOR_CPU_SECONDS(length)                                           \
  for (const double end = seconds_of(CLOCK_THREAD_CPUTIME_ID) + (length); \
       seconds_of(CLOCK_THREAD_CPUTIME_ID) < end;)                        \
    for (int turn = 0; turn < 2000; ++turn)

__attribute__((noinline)) static void rotate(double length) {
  FOR_CPU_SECONDS(length) {
    result = sin(result + turn) + sin(turn * 1e3);
  }
}

__attribute__((noinline)) static void advance(double length) {
  rotate(length);
  result += 1;
}

__attribute__((noinline)) static void ask_the_size(void) {
  FOR_CPU_SECONDS(0.01) {
    int size = 0;
    MPI_Comm_size(MPI_COMM_WORLD, &size);
    MPI_Type_size(MPI_INT, &size);
  }
}

__attribute__((noinline)) static void watch_the_clock(void) {
  for (const double end = MPI_Wtime() + 0.01; MPI_Wtime() < end;) {
  }
}

__attribute__((noinline)) static void print_values(FILE* file) {
  FOR_CPU_SECONDS(0.01) {
    fprintf(file, "%g\n", turn * 0.37);
  }
}

// The two halves of a step last one period of the default rate together, by the wall clock.
__attribute__((noinline)) static void first_half(double until) {
  while (seconds_of(CLOCK_MONOTONIC) < until) {
    result += 1;
  }
}

__attribute__((noinline)) static void second_half(double until) {
  while (seconds_of(CLOCK_MONOTONIC) < until) {
    result += 2;
  }
}

static void beat(double period, int steps) {
  const double start = seconds_of(CLOCK_MONOTONIC);
  for (int step = 0; step < steps; ++step) {
    first_half(start + (step + 0.5) * period);
    second_half(start + (step + 1) * period);
  }
}

__attribute__((noinline)) static void search_for_ever(void) {
  for (;;) {
    result = sqrt(result + 2);  // The endless loop.
  }
}

__attribute__((noinline)) static void sleep_for_ever(void) {
  for (;;) {
    sleep(1000);
  }
}

static void* take_steps(void* kind) {
  FILE* nowhere = fopen("/dev/null", "w");
  for (int step = 0; step < 40; ++step) {
    if (strcmp(kind, "uneven") == 0 || strcmp(kind, "joined") == 0) {
      advance(rank == 0 ? 0.02 : 0.002);
    } else if (strcmp(kind, "queries") == 0) {
      ask_the_size();
    } else if (strcmp(kind, "clock") == 0) {
      watch_the_clock();
    } else if (strcmp(kind, "printing") == 0) {
      print_values(nowhere);
    } else if (strcmp(kind, "device") == 0) {
      ((int (*)(void))dlsym(RTLD_DEFAULT, "cuCtxSynchronize"))();
    } else if (rank == 1 && step == 5 && strcmp(kind, "spinning") == 0) {
      search_for_ever();
    } else if (rank == 1 && step == 5 && strcmp(kind, "sleeping") == 0) {
      advance(0.1);
      sleep_for_ever();
    }
    advance(0.005);
    MPI_Barrier(MPI_COMM_WORLD);
  }
  fclose(nowhere);
  return NULL;
}

static void* take_part(void* all) {
  pthread_barrier_wait(all);
  advance(0.03);
  pthread_barrier_wait(all);
  return NULL;
}

// Prints the peak of its memory, in KiB.
static void crowd(void) {
  enum { count = 64 };
  pthread_t threads[count];
  pthread_barrier_t all;
  pthread_barrier_init(&all, NULL, count);
  for (int index = 0; index < count; ++index) {
    pthread_create(&threads[index], NULL, take_part, &all);
  }
  for (int index = 0; index < count; ++index) {
    pthread_join(threads[index], NULL);
  }
  struct rusage usage;
  getrusage(RUSAGE_SELF, &usage);
  printf("%ld\n", usage.ru_maxrss);
}

int main(int argc, char** argv) {
  int provided = 0;
  MPI_Init_thread(&argc, &argv, MPI_THREAD_SERIALIZED, &provided);
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  if (strcmp(argv[1], "beat") == 0) {
    beat(1.0 / 97, 150);
  } else if (strcmp(argv[1], "crowd") == 0) {
    crowd();
  } else if (strcmp(argv[1], "joined") == 0) {
    pthread_t other;
    pthread_create(&other, NULL, take_steps, argv[1]);
    pthread_join(other, NULL);
  } else {
    take_steps(argv[1]);
  }
  return MPI_Finalize();
}
