// Jobs whose journal can no longer be stored into, and jobs with bus errors of their own.
#define _GNU_SOURCE
#include <glob.h>
#include <setjmp.h>
#include <signal.h>
#include <sys/mman.h>

#include "cases.h"

static void exchange(int rounds) {
  for (int round = 0; round < rounds; ++round) {
    MPI_Request request = MPI_REQUEST_NULL;
    MPI_Irecv(NULL, 0, MPI_BYTE, (job.rank + 1) % job.size, 0, WORLD, &request);
    MPI_Send(NULL, 0, MPI_BYTE, (job.rank + 1) % job.size, 0, WORLD);
    MPI_Wait(&request, MPI_STATUS_IGNORE);
  }
}

/// The tracer does its housekeeping in the first call after 10 ms.
static void allow_housekeeping(void) {
  sleep_ms(12);
  MPI_Barrier(MPI_COMM_SELF);
}

/// Any access to these bytes raises SIGBUS.
static char* map_empty_file(void* address, size_t bytes) {
  // qemu, with pages larger than its host's, cannot map a file that is empty already.
  const int file = memfd_create("empty", 0);
  CHECK(ftruncate(file, (off_t)bytes) == 0);
  char* mapped = mmap(address, bytes, PROT_READ | PROT_WRITE,
                      MAP_SHARED | (address != NULL ? MAP_FIXED : 0), file, 0);
  CHECK(mapped != MAP_FAILED && ftruncate(file, 0) == 0);
  return mapped;
}

/// Does nothing in a job that is not traced.
static void cut_file(const char* name) {
  char pattern[4096];
  snprintf(pattern, sizeof pattern, "%s/journal-*/%s", getenv("LANDFALL_OUTPUT"), name);
  glob_t found;
  if (glob(pattern, 0, NULL, &found) == 0) {
    CHECK(truncate(found.gl_pathv[0], 0) == 0);
  }
}

/// As over quota on Lustre: stores fail, and the file keeps what it has.
static void refuse_stores(const char* name) {
  FILE* maps = fopen("/proc/self/maps", "r");
  char line[4096];
  while (fgets(line, sizeof line, maps) != NULL) {
    if (strstr(line, "/journal-") != NULL && strstr(line, name) != NULL) {
      char* rest = NULL;
      const unsigned long begin = strtoul(line, &rest, 16);
      map_empty_file((void*)begin, strtoul(rest + 1, NULL, 16) - begin);
    }
  }
  fclose(maps);
}

/// The arguments are `cut` or `refused`, and a file of rank 1's.
static void spoilt(void) {
  exchange(10000);
  if (job.rank == 1) {
    (strcmp(job.arguments[2], "cut") == 0 ? cut_file : refuse_stores)(job.arguments[3]);
  }
  exchange(10000);
}

static sigjmp_buf way_out;
static char* bad_page;
static char other_stack[1 << 16];
static struct sigaction before_chained;

static void on_fault(int signal, siginfo_t* info, void* context) {
  sigset_t blocked;
  sigprocmask(SIG_BLOCK, NULL, &blocked);
  const char* here = __builtin_frame_address(0);
  printf("own address %d, context %d, blocked %d %d, other stack %d\n", info->si_addr == bad_page,
         context != NULL, sigismember(&blocked, signal), sigismember(&blocked, SIGUSR1),
         here > other_stack && here < other_stack + sizeof other_stack);
  siglongjmp(way_out, 1);
}

static void pass_on(int signal, siginfo_t* info, void* context) {
  puts("passed on");
  before_chained.sa_sigaction(signal, info, context);
}

static void on_signal(int signal) {
  printf("signal %d\n", signal);
}

static void handle(void (*handler)(int, siginfo_t*, void*), int flags, struct sigaction* before) {
  struct sigaction action = {.sa_sigaction = handler, .sa_flags = SA_SIGINFO | flags};
  sigaddset(&action.sa_mask, SIGUSR1);
  sigaction(SIGBUS, &action, before);
  allow_housekeeping();
}

static void fault(void) {
  bad_page = map_empty_file(NULL, 1);
  fflush(stdout);
  if (sigsetjmp(way_out, 1) == 0) {
    *(volatile char*)bad_page = 1;
  }
}

/// Prints what its handlers see. In the end, a fault in the journal must reach none of them.
static void own_handlers(void) {
  sigaltstack(&(stack_t){.ss_sp = other_stack, .ss_size = sizeof other_stack}, NULL);
  handle(on_fault, SA_ONSTACK | SA_NODEFER, NULL);
  fault();
  handle(on_fault, 0, NULL);
  fault();
  for (int round = 0; round < 40; ++round) {
    handle(pass_on, 0, &before_chained);
    fault();
    sigaction(SIGBUS, &before_chained, NULL);
    fault();
  }
  void (*handlers[])(int) = {SIG_IGN, on_signal};
  for (int index = 0; index < COUNT_OF(handlers); ++index) {
    signal(SIGBUS, handlers[index]);
    allow_housekeeping();
    raise(SIGBUS);
  }
  signal(SIGBUS, signal(SIGBUS, SIG_DFL));
  allow_housekeeping();
  cut_file("0.0.calls");
  exchange(10);
}

static void handled_once(void) {
  handle(on_fault, (int)SA_RESETHAND, NULL);
  fault();
  fault();
}

static void unhandled_fault(void) {
  signal(SIGBUS, SIG_DFL);
  allow_housekeeping();
  fault();
}

static void unhandled_signal(void) {
  signal(SIGBUS, SIG_DFL);
  allow_housekeeping();
  raise(SIGBUS);
}

static void ignored_fault(void) {
  signal(SIGBUS, SIG_IGN);
  allow_housekeeping();
  fault();
}

static void killed_after_a_pause(void) {
  exchange(10000);
  sleep_ms(1100);
  MPI_Barrier(WORLD);
  MPI_Barrier(WORLD);
  raise(SIGKILL);
}

int main(int argc, char** argv) {
  const struct Case cases[] = {
      CASE(spoilt),           CASE(own_handlers),  CASE(handled_once),        CASE(unhandled_fault),
      CASE(unhandled_signal), CASE(ignored_fault), CASE(killed_after_a_pause)};
  return run_case(argc, argv, MPI_THREAD_SINGLE, cases, COUNT_OF(cases));
}
