// Logs how full $SMALL_DISK is before each removal, which is where its use has its peaks.
#define _GNU_SOURCE
#include <dlfcn.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/statvfs.h>
#include <unistd.h>

static void log_use(void) {
  const char* path = getenv("SMALL_DISK");
  const char* log_path = getenv("PEAK_USE_LOG");
  struct statvfs disk;
  if (path != NULL && log_path != NULL && statvfs(path, &disk) == 0) {
    const int log = open(log_path, O_WRONLY | O_CREAT | O_APPEND, 0666);
    dprintf(log, "%lu %lu %lu %lu %lu\n", disk.f_blocks, disk.f_bfree, disk.f_frsize, disk.f_files,
            disk.f_ffree);
    close(log);
  }
}

int unlinkat(int folder, const char* path, int flags) {
  log_use();
  return ((int (*)(int, const char*, int))dlsym(RTLD_NEXT, "unlinkat"))(folder, path, flags);
}

int unlink(const char* path) {
  return unlinkat(AT_FDCWD, path, 0);
}

int remove(const char* path) {
  log_use();
  return ((int (*)(const char*))dlsym(RTLD_NEXT, "remove"))(path);
}
