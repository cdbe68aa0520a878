// Spends known times outside MPI. Its computing is timed by the kernel's clock of CPU time.
#define _GNU_SOURCE
#include <dlfcn.h>
#include <fcntl.h>
#include <pthread.h>
#include <sched.h>
#include <signal.h>
#include <sys/wait.h>
#include <time.h>

#include "cases.h"

static double cpu_seconds(void) {
  struct timespec time;
  clock_gettime(CLOCK_THREAD_CPUTIME_ID, &time);
  return (double)time.tv_sec + (double)time.tv_nsec * 1e-9;
}

// A function that takes this much CPU time, nearly all of it in its own code.
#define BURNER(name)                                                        \
  static void name(double length) {                                         \
    for (const double end = cpu_seconds() + length; cpu_seconds() < end;) { \
      for (volatile double sum = 0; sum < 50000; sum += 1) {                \
      }                                                                     \
    }                                                                       \
  }

BURNER(heavy)
BURNER(light)

static void exchange(void) {
  int token = 0;
  MPI_Request request;
  MPI_Irecv(&token, 1, MPI_INT, (job.rank + 1) % job.size, 0, WORLD, &request);
  MPI_Send(&job.rank, 1, MPI_INT, (job.rank + job.size - 1) % job.size, 0, WORLD);
  MPI_Wait(&request, MPI_STATUS_IGNORE);
}

static void steps(void) {
  for (int step = 0; step < 20; ++step) {
    MPI_Barrier(WORLD);  // Before the work.
    light(0.005);
    heavy(job.rank == 1 ? 0.015 : 0);
    exchange();
  }
}

static void states(void) {
  static char buffer[1 << 20];
  const int zeros = open("/dev/zero", O_RDONLY);
  MPI_Barrier(WORLD);  // Before the system calls.
  for (const double end = cpu_seconds() + 0.1; cpu_seconds() < end;) {
    CHECK(read(zeros, buffer, sizeof buffer) > 0);
  }
  MPI_Barrier(WORLD);  // Before the sleep.
  CHECK(usleep(150000) == 0);
  MPI_Barrier(WORLD);  // Before the naps.
  for (int nap = 0; nap < 3000; ++nap) {
    CHECK(usleep(50) == 0);
  }
  MPI_Barrier(WORLD);  // After the naps.
}

static void* compete(void* unused) {
  light(0.2);
  return unused;
}

static void shared_cpu(void) {
  cpu_set_t one;
  CPU_ZERO(&one);
  CPU_SET((size_t)sched_getcpu(), &one);
  CHECK(sched_setaffinity(0, sizeof one, &one) == 0);
  pthread_t other;
  pthread_create(&other, NULL, compete, NULL);
  MPI_Barrier(WORLD);
  const double begin = host_seconds();
  heavy(0.2);
  printf("without a CPU %f\n", host_seconds() - begin - 0.2);
  MPI_Barrier(WORLD);
  pthread_join(other, NULL);
}

static void long_stretch(void) {
  light(0.4);
  heavy(0.4);
}

static void between_polls(void) {
  int flag = 0;
  for (const double end = cpu_seconds() + 0.2; cpu_seconds() < end;) {
    for (int poll = 0; poll < 50; ++poll) {
      for (volatile double sum = 0; sum < 2000; sum += 1) {
      }
      MPI_Iprobe(0, 0, WORLD, &flag, MPI_STATUS_IGNORE);
    }
  }
}

static void unrecorded(void) {
  light(0.1);
  MPI_Pcontrol(0);
  heavy(0.1);
  MPI_Barrier(WORLD);
  heavy(0.05);
  MPI_Pcontrol(1);
}

static pthread_barrier_t together;

static void* work_between_calls(void* length) {
  int flag = 0;
  MPI_Iprobe(0, 0, WORLD, &flag, MPI_STATUS_IGNORE);
  pthread_barrier_wait(&together);
  heavy(*(double*)length);
  sleep_ms(11);
  MPI_Iprobe(0, 0, WORLD, &flag, MPI_STATUS_IGNORE);
  return NULL;
}

// Its arguments are the number of rounds, of threads in each, and each thread's seconds.
static void threads(void) {
  const int count = atoi(job.arguments[3]);
  double length = atof(job.arguments[4]);
  pthread_t all[256];
  pthread_barrier_init(&together, NULL, (unsigned)count);
  for (int round = atoi(job.arguments[2]); round > 0; --round) {
    for (int index = 0; index < count; ++index) {
      CHECK(pthread_create(&all[index], NULL, work_between_calls, &length) == 0);
    }
    for (int index = 0; index < count; ++index) {
      pthread_join(all[index], NULL);
    }
  }
}

static void forking(void) {
  const pid_t child = fork();
  if (child == 0) {
    heavy(0.1);
    pthread_exit(NULL);  // Runs the tracer's handler for the end of a thread.
  }
  light(0.1);
  int status = -1;
  CHECK(waitpid(child, &status, 0) == child && status == 0);
}

// Its arguments are libraries, which come to lie at one address in turn.
static void plugins(void) {
  for (char** path = job.arguments + 2; *path != NULL; ++path) {
    void* library = dlopen(*path, RTLD_NOW);
    CHECK(library != NULL);
    ((void (*)(double))dlsym(library, "compute"))(0.1);
    dlclose(library);
  }
}

static void killed(void) {
  heavy(0.1);
  sleep_ms(300);  // Samples are written ten times a second.
  raise(SIGKILL);
}

int main(int argc, char** argv) {
  const struct Case cases[] = {
      CASE(steps),      CASE(states),  CASE(shared_cpu), CASE(long_stretch), CASE(between_polls),
      CASE(unrecorded), CASE(threads), CASE(forking),    CASE(plugins),      CASE(killed)};
  return run_case(argc, argv, MPI_THREAD_MULTIPLE, cases, COUNT_OF(cases));
}
