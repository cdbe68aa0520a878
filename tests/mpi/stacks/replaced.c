/* As -DLIBRARY a library, and otherwise a program that uses it. The two builds of each differ only
   in the NAME of one function. The program puts the files that end in ".new" in their places.
   Arguments: "early" or "late" for when; "finalize" or "hang"; then the files. */
#include <mpi.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

void enter_library(void);

#ifndef NAME
#define NAME unnamed
#endif

#ifdef LIBRARY

static void NAME(void) {
  MPI_Barrier(MPI_COMM_SELF);
}

void enter_library(void) {
  NAME();
}

#else

static void NAME(void) {
  enter_library();
}

static void replace(char** files) {
  for (; *files != NULL; ++files) {
    char newer[4096];
    snprintf(newer, sizeof newer, "%s.new", *files);
    rename(newer, *files);
  }
}

int main(int argc, char** argv) {
  if (strcmp(argv[1], "early") == 0) {
    replace(argv + 3);
  }
  MPI_Init(&argc, &argv);
  NAME();
  replace(argv + 3);
  puts("replaced");
  fflush(stdout);
  if (strcmp(argv[2], "hang") == 0) {
    pause();
  }
  return MPI_Finalize();
}

#endif
