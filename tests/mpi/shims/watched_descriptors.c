// Stands for a library that keeps a table of the program's descriptors, as Darshan does. It ends
// the process if it is given one of the sampler's, whose numbers mean other files.
#define _GNU_SOURCE
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <unistd.h>

static void refuse_the_sampler(void) {
  char name[16] = "";
  prctl(PR_GET_NAME, name);
  if (strcmp(name, "landfall") == 0 && syscall(SYS_gettid) != getpid()) {
    abort();
  }
}

int close(int fd) {
  refuse_the_sampler();
  return (int)syscall(SYS_close, fd);
}

ssize_t pread(int fd, void* buf, size_t nbytes, off_t offset) {
  refuse_the_sampler();
  return syscall(SYS_pread64, fd, buf, nbytes, offset);
}

ssize_t pwrite(int fd, const void* buf, size_t n, off_t offset) {
  refuse_the_sampler();
  return syscall(SYS_pwrite64, fd, buf, n, offset);
}
