/* Lives on SIGSEGV, as a Java virtual machine does: one thread faults on purpose and reads its
   handler back, while the other calls MPI from ever new stacks. Link it with -rdynamic, so that it
   sees every call of sigaction. */
#define _GNU_SOURCE
#include <dlfcn.h>
#include <mpi.h>
#include <pthread.h>
#include <setjmp.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdio.h>

static atomic_int changes;
static atomic_int other_handlers;
static atomic_int is_done;
static sigjmp_buf after_fault;

int sigaction(int signal, const struct sigaction* action, struct sigaction* old) {
  int (*real)(int, const struct sigaction*, struct sigaction*) = NULL;
  *(void**)&real = dlsym(RTLD_NEXT, "sigaction");
  changes += signal == SIGSEGV && action != NULL;
  return real(signal, action, old);
}

static void on_fault(int signal) {
  siglongjmp(after_fault, signal);
}

static void* keep_faulting(void* nowhere) {
  while (!is_done) {
    struct sigaction found;
    sigaction(SIGSEGV, NULL, &found);
    other_handlers += found.sa_handler != on_fault;
    if (sigsetjmp(after_fault, 0) == 0) {
      *(volatile int*)nowhere = 1;
    }
  }
  return NULL;
}

static void descend(int depth) {
  if (depth == 0) {
    MPI_Barrier(MPI_COMM_SELF);
    return;
  }
  descend(depth - 1);
  descend(depth - 1);
}

int main(int argc, char** argv) {
  int level;
  MPI_Init_thread(&argc, &argv, MPI_THREAD_FUNNELED, &level);
  sigaction(SIGSEGV, &(struct sigaction){.sa_handler = on_fault, .sa_flags = SA_NODEFER}, NULL);
  changes = 0;
  pthread_t thread;
  pthread_create(&thread, NULL, keep_faulting, NULL);
  descend(10);
  is_done = 1;
  pthread_join(thread, NULL);
  printf("%d changes, %d other handlers\n", changes, other_handlers);
  return MPI_Finalize();
}
