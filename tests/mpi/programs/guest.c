// Programs that notice when something else uses their stack, their threads or their stderr.
#define _GNU_SOURCE
#include <errno.h>
#include <fcntl.h>
#include <fenv.h>
#include <pthread.h>
#include <signal.h>
#include <sys/mman.h>
#include <ucontext.h>

#include "cases.h"

/// Makes a call under one of many paths, which `path` chooses.
static void descend(unsigned path) {
  if (path <= 1) {
    MPI_Send(NULL, 0, MPI_BYTE, MPI_PROC_NULL, 0, MPI_COMM_SELF);
  } else if (path % 2 == 0) {  // NOLINT(bugprone-branch-clone): each branch is a call site.
    descend(path / 2);
  } else {
    descend(path / 2);
  }
}

/// Leads the tracer into all of its slow work, with calls that never look at the network, and calls
/// `after` after each.
static void keep_the_tracer_busy(void (*after)(void)) {
  static MPI_Request requests[3000];
  for (int index = 0; index < COUNT_OF(requests); ++index) {
    MPI_Irecv(NULL, 0, MPI_BYTE, MPI_PROC_NULL, index, MPI_COMM_SELF, &requests[index]);
    after();
  }
  MPI_Waitall(COUNT_OF(requests), requests, MPI_STATUSES_IGNORE);
  after();
  for (int level = 0; level < 2; ++level) {
    MPI_Pcontrol(level);
    MPI_Comm_set_name(MPI_COMM_SELF, level == 0 ? "off" : "on");
    after();
  }
  struct timespec begin;
  struct timespec time;
  clock_gettime(CLOCK_MONOTONIC, &begin);
  time = begin;
  for (unsigned round = 0;
       round < 100000 ||
       (time.tv_sec - begin.tv_sec) * 1000000000 + time.tv_nsec - begin.tv_nsec < 50000000;
       ++round) {
    descend(round % 256);
    after();
    clock_gettime(CLOCK_MONOTONIC, &time);
  }
}

static void nothing(void) {}

static void finish(void) {
  MPI_Finalize();  // NOLINT(bugprone-signal-handler): programs do this, and it works untraced.
  static const char line[] = "finished\n";
  _exit(write(STDOUT_FILENO, line, sizeof line - 1) > 0 ? 0 : 1);
}

static void work_and_finish(void) {
  keep_the_tracer_busy(nothing);
  finish();
}

static void on_fiber(void) {
  const size_t guard = 1 << 20;
  const size_t size = 32 << 10;
  char* pages = mmap(NULL, guard + size, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  CHECK(mprotect(pages + guard, size, PROT_READ | PROT_WRITE) == 0);
  static ucontext_t fiber;
  getcontext(&fiber);
  fiber.uc_stack = (stack_t){.ss_sp = pages + guard, .ss_size = size};
  makecontext(&fiber, work_and_finish, 0);
  setcontext(&fiber);
}

static void finish_on_signal(int number) {
  (void)number;
  finish();
}

static void exit_on_signal(int number) {
  (void)number;
  exit(0);  // NOLINT(bugprone-signal-handler): programs do, whatever POSIX says.
}

/// Its arguments are what the handler calls, and after how many microseconds, or 0 to leave the
/// signal to a shim.
static void until_signal(void) {
  struct sigaction action = {
      .sa_handler = strcmp(job.arguments[2], "exit") == 0 ? exit_on_signal : finish_on_signal};
  sigaction(SIGALRM, &action, NULL);
  ualarm((useconds_t)atoi(job.arguments[3]), 0);
  for (unsigned path = 0;; ++path) {
    descend(path % 16384);
  }
}

static void signal_between_calls(void) {
  signal(SIGTERM, finish_on_signal);
  MPI_Barrier(WORLD);
  raise(SIGTERM);
}

static void finish_on_error(MPI_Comm* communicator, int* code, ...) {
  (void)communicator, (void)code;
  pthread_exit(NULL);
}

static void* fail_in_mpi(void* unused) {
  MPI_Send(NULL, 0, MPI_BYTE, 77, 0, WORLD);
  return unused;
}

/// The thread unwinds as one does that is cancelled inside MPI.
static void thread_ends_in_mpi(void) {
  MPI_Errhandler handler;
  MPI_Comm_create_errhandler(finish_on_error, &handler);
  MPI_Comm_set_errhandler(WORLD, handler);
  pthread_t thread;
  pthread_create(&thread, NULL, fail_in_mpi, NULL);
  pthread_join(thread, NULL);
}

static void* work_with_cancel_pending(void* has_finished) {
  pthread_cancel(pthread_self());
  keep_the_tracer_busy(nothing);
  *(int*)has_finished = 1;
  pthread_testcancel();
  return NULL;
}

static void cancelled(void) {
  int has_finished = 0;
  void* result = NULL;
  pthread_t thread;
  pthread_create(&thread, NULL, work_with_cancel_pending, &has_finished);
  pthread_join(thread, &result);
  CHECK(has_finished && result == PTHREAD_CANCELED);
}

static void check_errno(void) {
  CHECK(errno == EDOM);
}

static void keeps_errno(void) {
  errno = EDOM;
  keep_the_tracer_busy(check_errno);
}

static void check_floating_point(void) {
  CHECK(fetestexcept(FE_ALL_EXCEPT) == 0 && fegetround() == FE_UPWARD);
}

static void keeps_floating_point(void) {
  fesetround(FE_UPWARD);
  feclearexcept(FE_ALL_EXCEPT);
  keep_the_tracer_busy(check_floating_point);
  feenableexcept(FE_ALL_EXCEPT);
  keep_the_tracer_busy(check_floating_point);
  fedisableexcept(FE_ALL_EXCEPT);
  MPI_Finalize();
  printf("flags %d, rounding %d\n", fetestexcept(FE_ALL_EXCEPT), fegetround());
  exit(0);
}

/// Its argument is a file, which takes the number of stderr.
static void replaces_stderr(void) {
  close(STDERR_FILENO);
  CHECK(open(job.arguments[2], O_WRONLY | O_CREAT | O_TRUNC, 0666) == STDERR_FILENO);
  CHECK(write(STDERR_FILENO, "mine", 4) == 4);
}

int main(int argc, char** argv) {
  const struct Case cases[] = {CASE(nothing),
                               CASE(on_fiber),
                               CASE(until_signal),
                               CASE(signal_between_calls),
                               CASE(thread_ends_in_mpi),
                               CASE(cancelled),
                               CASE(keeps_errno),
                               CASE(keeps_floating_point),
                               CASE(replaces_stderr)};
  return run_case(argc, argv, MPI_THREAD_SERIALIZED, cases, COUNT_OF(cases));
}
