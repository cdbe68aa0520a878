// Refuses writable shared mappings of the journal's files, as Cray's DVS does of all files.
#define _GNU_SOURCE
#include <errno.h>
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <unistd.h>

void* mmap(void* address, size_t bytes, int protection, int flags, int descriptor, off_t offset) {
  if (descriptor >= 0 && (flags & MAP_SHARED) != 0 && (protection & PROT_WRITE) != 0) {
    char link[32];
    char path[4096] = "";
    snprintf(link, sizeof link, "/proc/self/fd/%d", descriptor);
    if (readlink(link, path, sizeof path - 1) > 0 && strstr(path, "/journal-") != NULL) {
      errno = ENOSYS;
      return MAP_FAILED;
    }
  }
  return (void*)syscall(SYS_mmap, address, bytes, protection, flags, descriptor, offset);
}
