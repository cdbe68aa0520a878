// Behind the tracer, it holds up a process's first MPI_Recv, as the loss of a CPU would. So a
// thread that enters later is matched first.
#define _GNU_SOURCE
#include <dlfcn.h>
#include <stdatomic.h>
#include <unistd.h>

static atomic_int calls;
static atomic_int returns;

int MPI_Recv(void* buffer, int count, void* type, int source, int tag, void* communicator,
             void* status) {
  int (*receive)(void*, int, void*, int, int, void*, void*) = dlsym(RTLD_NEXT, __func__);
  if (calls++ == 0) {
    while (returns == 0) {
      usleep(1000);
    }
  }
  const int result = receive(buffer, count, type, source, tag, communicator, status);
  ++returns;
  return result;
}
