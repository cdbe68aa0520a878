// Closes descriptors that it did not open, and checks that nothing touches those that it then gets.
// The arguments are a folder for its files, and what takes the closed ones' numbers.
#define _GNU_SOURCE
#include <fcntl.h>
#include <pthread.h>
#include <sys/stat.h>

#include "cases.h"

enum { most_descriptors = 1024 };

static char folder[1024];
static int is_own[most_descriptors];

static void* make_calls(void* unused) {
  sleep_ms(12);
  for (int call = 0; call < 50000; ++call) {
    MPI_Barrier(MPI_COMM_SELF);
  }
  return unused;
}

static void make_calls_on_two_threads(void) {
  pthread_t thread = 0;
  make_calls(NULL);
  pthread_create(&thread, NULL, make_calls, NULL);
  pthread_join(thread, NULL);
}

static int open_in_place_of(int descriptor, const struct stat* closed, const char* kind) {
  char path[2048];
  if (strcmp(kind, "same_files") == 0) {
    snprintf(path, sizeof path, "/proc/self/fd/%d", descriptor);
    return open(path, O_RDONLY);
  }
  if (S_ISDIR(closed->st_mode)) {
    return open(folder, O_RDONLY);
  }
  snprintf(path, sizeof path, "%s/%d", folder, descriptor);
  const int file = open(path, O_RDWR | O_CREAT | O_TRUNC, 0666);
  CHECK(write(file, "mine\n", 5) == 5);
  return file;
}

static int is_shared_memory(const struct stat* file) {
  struct stat memory;
  return stat("/dev/shm", &memory) == 0 && memory.st_dev == file->st_dev;
}

/// Leaves MPI's sockets, pipes and shared memory alone.
static void take_over(const char* kind) {
  for (int descriptor = 3; descriptor < most_descriptors; ++descriptor) {
    struct stat status;
    if (is_own[descriptor] || fstat(descriptor, &status) != 0 || is_shared_memory(&status) ||
        !(S_ISREG(status.st_mode) || S_ISDIR(status.st_mode))) {
      continue;
    }
    if (strcmp(kind, "nothing") == 0) {
      close(descriptor);
      continue;
    }
    const int own = open_in_place_of(descriptor, &status, kind);
    CHECK(dup2(own, descriptor) == descriptor && close(own) == 0);
    is_own[descriptor] = 1;
  }
}

int main(int argc, char** argv) {
  int provided = 0;
  MPI_Init_thread(&argc, &argv, MPI_THREAD_SERIALIZED, &provided);
  MPI_Comm_rank(WORLD, &job.rank);
  snprintf(folder, sizeof folder, "%s/%d", argv[1], job.rank);
  CHECK(mkdir(folder, 0777) == 0);
  const int closes_standard = strcmp(argv[2], "standard") == 0;
  for (int descriptor = 0; closes_standard && descriptor < 3; ++descriptor) {
    close(descriptor);
  }
  for (int round = 0; round < 2; ++round) {
    make_calls_on_two_threads();
    for (int descriptor = 0; closes_standard && descriptor < 3; ++descriptor) {
      CHECK(fcntl(descriptor, F_GETFD) < 0);
    }
    take_over(closes_standard ? "nothing" : argv[2]);
  }
  MPI_Finalize();
  for (int descriptor = 3; descriptor < most_descriptors; ++descriptor) {
    CHECK(!is_own[descriptor] || fcntl(descriptor, F_GETFD) >= 0);
  }
  return 0;
}
