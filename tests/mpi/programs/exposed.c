// Does all that a sampler's signal or thread could disturb, for as many seconds as its second
// argument says, and checks every result. Each case passes untraced.
#define _GNU_SOURCE
#include <alloca.h>
#include <dlfcn.h>
#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <pthread.h>
#include <semaphore.h>
#include <setjmp.h>
#include <signal.h>
#include <spawn.h>
#include <stdint.h>
#include <sys/epoll.h>
#include <sys/random.h>
#include <sys/signalfd.h>
#include <sys/syscall.h>
#include <sys/time.h>
#include <ucontext.h>

#include "exposed.h"

static void wait_in_every_way(void) {
  const struct timespec moment = {0, 1000};
  struct timespec soon;
  struct epoll_event event;
  sem_t never;
  const int events = epoll_create1(EPOLL_CLOEXEC);
  CHECK(nanosleep(&moment, NULL) == 0);
  spin();
  CHECK(ppoll(NULL, 0, &moment, NULL) == 0);
  spin();
  CHECK(pselect(0, NULL, NULL, NULL, &moment, NULL) == 0);
  spin();
  CHECK(epoll_wait(events, &event, 1, rand() % 64 == 0) == 0);
  sem_init(&never, 0, 0);
  clock_gettime(CLOCK_REALTIME, &soon);
  CHECK(sem_timedwait(&never, &soon) != 0 && errno == ETIMEDOUT);
  close(events);
}

// With a signal pending, both calls return short.
static void stay_long_in_the_kernel(void) {
  static char bytes[1 << 20];
  const int zeros = open("/dev/zero", O_RDONLY | O_CLOEXEC);
  CHECK(read(zeros, bytes, sizeof bytes) == sizeof bytes);
  spin();
  CHECK(getrandom(bytes, sizeof bytes / 16, 0) == sizeof bytes / 16);
  close(zeros);
}

static void keep_errno(void) {
  errno = EDOM;
  spin();
  CHECK(errno == EDOM);
}

static void system_calls(void) {
  REPEAT(wait_in_every_way, stay_long_in_the_kernel, wait_in_every_way, keep_errno);
}

static void allocate(void) {
  free(realloc(malloc((size_t)rand() % 4096 + 1), (size_t)rand() % 300000 + 1));
}

static void load_a_library(void) {
  void* library = dlopen(job.arguments[3], RTLD_NOW);
  CHECK(library != NULL);
  ((void (*)(double))dlsym(library, "compute"))(0.0002);
  CHECK(dlclose(library) == 0);
}

static void* end_early(void* result) {
  spin();
  pthread_exit(result);
}

static void start_a_thread(void) {
  pthread_t thread;
  void* result = NULL;
  CHECK(pthread_create(&thread, NULL, end_early, &result) == 0);
  CHECK(pthread_join(thread, &result) == 0 && result == &result);
}

static void fork_and_exec(void) {
  char* const words[] = {"true", NULL};
  char* const nothing[] = {NULL};
  pid_t child = fork();
  if (child == 0) {
    spin();
    // The tracer's handlers for a fork run in a child too.
    const pid_t grandchild = fork();
    if (grandchild == 0) {
      _exit(0);
    }
    expect_success_of(grandchild);
    execve("/bin/true", words, nothing);
    _exit(1);
  }
  expect_success_of(child);
  CHECK(posix_spawn(&child, "/bin/true", NULL, NULL, words, nothing) == 0);
  expect_success_of(child);
}

// The C library tells every thread of this with the signal that samples use.
static void set_the_user(void) {
  CHECK(seteuid(geteuid()) == 0);
}

static void libraries(void) {
  REPEAT(allocate, load_a_library, load_a_library, start_a_thread, fork_and_exec, set_the_user);
}

static void wait_for_all_signals(void) {
  const struct timespec moment = {0, 1000};
  sigset_t all;
  struct signalfd_siginfo info;
  sigfillset(&all);
  CHECK(pthread_sigmask(SIG_BLOCK, &all, NULL) == 0);
  spin();
  CHECK(sigtimedwait(&all, NULL, &moment) < 0 && errno == EAGAIN);
  const int signals = signalfd(-1, &all, SFD_NONBLOCK);
  spin();
  CHECK(read(signals, &info, sizeof info) < 0 && errno == EAGAIN);
  close(signals);
  CHECK(sigpending(&all) == 0 && sigisemptyset(&all));
}

static void must_not_come(int signal) {
  _exit(100 + signal);
}

static void all_signals(void) {
  for (int signal = 1; signal <= SIGRTMAX; ++signal) {
    sigaction(signal, &(struct sigaction){.sa_handler = must_not_come}, NULL);
  }
  REPEAT(keep_errno, wait_for_all_signals, wait_for_all_signals);
}

static _Thread_local int is_main_thread;
static volatile sig_atomic_t ticks;
static volatile sig_atomic_t ticks_in_tracer;

static void count_tick(int signal, siginfo_t* info, void* context) {
  Dl_info place = {0};
#if defined(__x86_64__)
  dladdr((void*)((ucontext_t*)context)->uc_mcontext.gregs[REG_RIP], &place);
#elif defined(__aarch64__)
  dladdr((void*)((ucontext_t*)context)->uc_mcontext.pc, &place);
#endif
  CHECK(signal == SIGPROF && info != NULL && context != NULL);
  ++ticks;
  ticks_in_tracer += place.dli_fname != NULL && strstr(place.dli_fname, "liblandfall") != NULL;
}

static void own_profiler(void) {
  const struct itimerval every_tick = {{0, 1000}, {0, 1000}};
  sigaction(SIGPROF,
            &(struct sigaction){.sa_sigaction = count_tick, .sa_flags = SA_SIGINFO | SA_RESTART},
            NULL);
  CHECK(setitimer(ITIMER_PROF, &every_tick, NULL) == 0);
  REPEAT(spin);
  CHECK(setitimer(ITIMER_PROF, &(struct itimerval){0}, NULL) == 0);
  // Samples do take some of the time.
  CHECK(ticks > 10 && ticks_in_tracer < ticks / 3);
}

static sigjmp_buf before_work;

static void jump_out(int signal) {
  CHECK(is_main_thread);
  siglongjmp(before_work, signal);
}

static void work_until_the_alarm(void) {
  if (sigsetjmp(before_work, 1) == 0) {
    CHECK(ualarm(300, 0) == 0);
    for (;;) {
      spin();
    }
  }
}

// MPI's own threads leave the signal open, and must not get it while this one is being sampled.
static void alarms(void) {
  is_main_thread = 1;
  sigaction(SIGALRM, &(struct sigaction){.sa_handler = jump_out}, NULL);
  sleep_ms(400);  // The sampler looks for such handlers several times a second.
  REPEAT(work_until_the_alarm);
  load_a_library();
}

static _Thread_local stack_t own_stack;

static void check_the_stack(int signal) {
  const uintptr_t offset = (uintptr_t)&signal - (uintptr_t)own_stack.ss_sp;
  CHECK(offset < own_stack.ss_size);
  for (int turn = 0; turn < 20; ++turn) {
    spin();
  }
}

static void use_a_signal_stack(size_t bytes) {
  stack_t before;
  if (own_stack.ss_sp == NULL) {
    own_stack = (stack_t){.ss_sp = guarded_stack(bytes), .ss_size = bytes};
    // MPI may have given the main thread one.
    CHECK(sigaltstack(&(stack_t){.ss_flags = SS_DISABLE}, &before) == 0);
    CHECK(before.ss_flags == SS_DISABLE || syscall(SYS_gettid) == getpid());
  }
  CHECK(sigaltstack(&own_stack, &before) == 0 && before.ss_flags == SS_DISABLE);
  for (int turn = 0; turn < 20; ++turn) {
    CHECK(raise(SIGUSR1) == 0);
    spin();
  }
  CHECK(sigaltstack(&(stack_t){.ss_flags = SS_DISABLE}, &before) == 0);
  CHECK(before.ss_sp == own_stack.ss_sp && before.ss_size == bytes && before.ss_flags == 0);
}

static void use_a_tiny_signal_stack(void) {
  use_a_signal_stack(least_signal_stack());
}

static void use_a_small_signal_stack(void) {
  use_a_signal_stack((size_t)SIGSTKSZ + 4096);
}

static void use_a_large_signal_stack(void) {
  use_a_signal_stack(256 << 10);
}

static void signal_stacks(void) {
  sigaction(SIGUSR1, &(struct sigaction){.sa_handler = check_the_stack, .sa_flags = SA_ONSTACK},
            NULL);
  REPEAT(use_a_large_signal_stack, use_a_small_signal_stack, use_a_tiny_signal_stack);
}

static _Thread_local ucontext_t scheduler;
static _Thread_local ucontext_t fiber;

static void run_fiber(void) {
  for (;;) {
    spin();
    swapcontext(&fiber, &scheduler);
  }
}

// No signal's frame would fit on it.
static void switch_to_a_fiber(void) {
  if (fiber.uc_stack.ss_sp == NULL) {
    getcontext(&fiber);
    fiber.uc_stack = (stack_t){.ss_sp = guarded_stack(4096), .ss_size = 512};
    makecontext(&fiber, run_fiber, 0);
  }
  swapcontext(&scheduler, &fiber);
}

static void fibers(void) {
  REPEAT(switch_to_a_fiber, switch_to_a_fiber);
}

static void get_the_lowest_descriptor(void) {
  close(STDIN_FILENO);
  spin();
  CHECK(open("/dev/null", O_RDONLY) == STDIN_FILENO);
  usleep(20);
}

static void descriptors(void) {
  REPEAT(get_the_lowest_descriptor);
}

static void hold_a_secret(void) {
  volatile char* bytes = alloca(4096);
  for (int index = 0; index < 4096; ++index) {
    bytes[index] = (char)("RDBQDS"[index % 6] + 1);
  }
  spin();
  usleep(20);
}

static void secret(void) {
  REPEAT(hold_a_secret, hold_a_secret);
}

static void exchange_messages(void) {
  static char sent[1 << 18];
  static char received[sizeof sent];
  int goes_on_everywhere = 1;
  for (int round = 0; goes_on_everywhere; ++round) {
    const int bytes = 1 + (round * 7919) % (int)sizeof sent;
    memset(sent, round, (size_t)bytes);
    spin();
    MPI_Sendrecv(sent, bytes, MPI_CHAR, 1 - job.rank, 0, received, bytes, MPI_CHAR, 1 - job.rank, 0,
                 WORLD, MPI_STATUS_IGNORE);
    CHECK(memcmp(sent, received, (size_t)bytes) == 0);
    goes_on_everywhere = goes_on();
    MPI_Allreduce(MPI_IN_PLACE, &goes_on_everywhere, 1, MPI_INT, MPI_LAND, WORLD);
  }
}

static void messages(void) {
  deadline = host_seconds() + atof(job.arguments[2]);
  exchange_messages();
}

int main(int argc, char** argv) {
  const struct Case cases[] = {
      CASE(system_calls),  CASE(libraries), CASE(all_signals), CASE(own_profiler), CASE(alarms),
      CASE(signal_stacks), CASE(fibers),    CASE(descriptors), CASE(secret),       CASE(messages)};
  return run_case(argc, argv, MPI_THREAD_FUNNELED, cases, COUNT_OF(cases));
}
