/* Calls MPI_Barrier on stacks that cannot be unwound to their end, all of which work untraced.
   plugin.c is linked in without unwind tables. */
#include <alloca.h>
#include <mpi.h>
#include <signal.h>
#include <stdint.h>
#include <stdio.h>
#include <ucontext.h>

void call_back(void (*function)(void));

static void barrier(void) {
  MPI_Barrier(MPI_COMM_SELF);
}

/* As a buffer overrun would, in a function that never returns. This one puts the word back. */
static void overwrite(int word, uintptr_t value) {
  volatile uintptr_t* slot = (uintptr_t*)__builtin_frame_address(0) + word;
  const uintptr_t before = *slot;
  *slot = value;
  barrier();
  *slot = before;
}

static void bad_frame_pointer(void) {
  /* On Arm, only a frame of varying size is found by its frame pointer. */
  __asm__ volatile("" : : "r"(alloca(16)));
  overwrite(0, 0x4141414141414141);
}

static void bad_return_addresses(void) {
  static int data[4];
  const uintptr_t values[] = {0x4141414141414141, 8, 0, (uintptr_t)&data[2],
                              (uintptr_t)barrier + 1};
  for (int index = 0; index < 5; ++index) {
    overwrite(1, values[index]);
  }
}

static void on_signal(int signal) {
  (void)signal;
  barrier();
}

static void coroutine(void) {
  barrier();
}

static void run_coroutine(void) {
  static char stack[1 << 20];
  static ucontext_t own;
  static ucontext_t other;
  getcontext(&other);
  other.uc_stack = (stack_t){.ss_sp = stack, .ss_size = sizeof stack};
  other.uc_link = &own;
  makecontext(&other, coroutine, 0);
  swapcontext(&own, &other);
}

static void on_fault(int signal) {
  printf("the program's handler got signal %d\n", signal);
}

int main(int argc, char** argv) {
  MPI_Init(&argc, &argv);
  sigaction(SIGSEGV, &(struct sigaction){.sa_handler = on_fault, .sa_flags = SA_RESETHAND}, NULL);
  sigaction(SIGUSR1, &(struct sigaction){.sa_handler = on_signal}, NULL);
  for (int round = 0; round < 2; ++round) {
    call_back(barrier);
    bad_frame_pointer();
    bad_return_addresses();
    raise(SIGUSR1);
    run_coroutine();
    barrier();
  }
  puts("all were called");
  raise(SIGSEGV);
  return MPI_Finalize();
}
