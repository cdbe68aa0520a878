// Makes and frees things in a loop, as often as the second argument says.
#include <sys/resource.h>

#include "cases.h"

static char bytes[1000];

static int rounds(void) {
  return atoi(job.arguments[2]);
}

static MPI_Comm copy_of(MPI_Comm original) {
  MPI_Comm copy;
  MPI_Comm_dup(original, &copy);
  return copy;
}

/// Each round has a named communicator and a child of it, with a group and a datatype.
static void everything(void) {
  for (int round = 0; round < rounds(); ++round) {
    char name[32];
    MPI_Comm outer = copy_of(WORLD);
    MPI_Comm inner;
    MPI_Group group;
    MPI_Datatype type;
    snprintf(name, sizeof name, "round %d", round);
    MPI_Comm_set_name(outer, name);
    MPI_Comm_set_name(WORLD, name);
    MPI_Comm_group(outer, &group);
    MPI_Comm_create(outer, group, &inner);
    MPI_Type_contiguous(1 + round % 100, MPI_CHAR, &type);
    MPI_Type_commit(&type);
    MPI_Bcast(bytes, 1, type, 0, inner);
    MPI_Type_free(&type);
    MPI_Group_free(&group);
    MPI_Comm_free(&outer);
    MPI_Comm_free(&inner);
  }
}

/// On two ranks. One copy is made late and then kept, and its message overtakes that of each round.
static void one_is_kept(void) {
  MPI_Comm kept = MPI_COMM_NULL;
  for (int round = -100; round < rounds(); ++round) {
    MPI_Comm copy = copy_of(WORLD);
    if (round == 0) {
      kept = copy_of(WORLD);
    }
    if (round >= 0 && job.rank == 0) {
      MPI_Request request;
      MPI_Isend(bytes, 1, MPI_CHAR, 1, 0, copy, &request);
      MPI_Send(bytes, 2, MPI_CHAR, 1, 0, kept);
      MPI_Wait(&request, MPI_STATUS_IGNORE);
    } else if (round >= 0) {
      MPI_Request request;
      MPI_Recv(bytes, 2, MPI_CHAR, 0, 0, kept, MPI_STATUS_IGNORE);
      MPI_Irecv(bytes, 1, MPI_CHAR, 0, 0, copy, &request);
      MPI_Wait(&request, MPI_STATUS_IGNORE);
    }
    MPI_Comm_free(&copy);
  }
}

/// On two ranks. Rank 0 frees each copy at once, and rank 1 in batches, as a garbage collector
/// would.
static void uneven_frees(void) {
  MPI_Comm garbage[400];
  int count = 0;
  for (int round = 0; round < rounds(); ++round) {
    MPI_Comm copy = garbage[count++] = copy_of(WORLD);
    MPI_Barrier(copy);
    if (job.rank == 0) {
      MPI_Send(bytes, 1 + round % 1000, MPI_CHAR, 1, 0, copy);
    } else {
      MPI_Recv(bytes, 1000, MPI_CHAR, 0, 0, copy, MPI_STATUS_IGNORE);
    }
    if (job.rank == 0 || count == COUNT_OF(garbage)) {
      while (count > 0) {
        MPI_Comm_free(&garbage[--count]);
      }
    }
  }
}

static void windows(void) {
  for (int round = 0; round < rounds(); ++round) {
    MPI_Win window;
    char* memory = NULL;
    MPI_Win_allocate(64, 1, MPI_INFO_NULL, WORLD, &memory, &window);
    MPI_Win_fence(0, window);
    MPI_Put(bytes, 8, MPI_CHAR, (job.rank + 1) % job.size, 0, 8, MPI_CHAR, window);
    MPI_Win_fence(0, window);
    MPI_Win_free(&window);
  }
}

/// File N gets N + 1 bytes from each rank. The third argument is their folder.
static void files(void) {
  for (int round = 0; round < rounds(); ++round) {
    char path[4096];
    MPI_File file;
    const int number = round % 7;
    snprintf(path, sizeof path, "%s/part%d", job.arguments[3], number);
    CHECK(MPI_File_open(WORLD, path, MPI_MODE_CREATE | MPI_MODE_WRONLY, MPI_INFO_NULL, &file) == 0);
    MPI_File_write_at(file, 8L * job.rank, bytes, number + 1, MPI_CHAR, MPI_STATUS_IGNORE);
    MPI_File_close(&file);
  }
}

/// Prints the most memory that it had, in KiB.
int main(int argc, char** argv) {
  static const struct Case cases[] = {CASE(everything), CASE(one_is_kept), CASE(uneven_frees),
                                      CASE(windows), CASE(files)};
  const int code = run_case(argc, argv, MPI_THREAD_SINGLE, cases, COUNT_OF(cases));
  struct rusage usage;
  getrusage(RUSAGE_SELF, &usage);
  printf("%ld\n", usage.ru_maxrss);
  return code;
}
