// Puzzle 1: "Why is my barrier slow?" The messages move inside it, and the waits take no time.
//
//   slow_barrier [MODE [MESSAGES [BYTES]]]     rank 0 sends to the last rank
//
//   barrier     post, barrier, wait
//   allreduce   the same with another collective
//   wait-first  the healthy twin: post, wait, barrier
//   no-barrier  the same time shows up in the waits
//
// With CHECK_BUFFERS set, the receiver also prints which buffers were full after the barrier.
#include "samples/sample.h"

enum { empty = 1, full = 2 };

static void print_full_buffers(const char* buffers, int count, size_t bytes) {
  printf("full_after_barrier ");
  for (int i = 0; i < count; ++i) {
    putchar(memchr(buffers + (size_t)i * bytes, empty, bytes) == NULL ? '1' : '0');
  }
  putchar('\n');
}

int main(int argc, char** argv) {
  const char* modes[] = {"barrier", "allreduce", "wait-first", "no-barrier", NULL};
  Sample sample = read_arguments(argc, argv, modes);
  const int count = number(&sample, 1, 50);
  const int bytes = number(&sample, 2, 4000000);
  char* message = filled_buffer((size_t)bytes, full);
  char* buffers = filled_buffer((size_t)count * (size_t)bytes, empty);
  MPI_Request* requests = calloc((size_t)count, sizeof(MPI_Request));
  MPI_Status* statuses = calloc((size_t)count, sizeof(MPI_Status));
  start_mpi(&sample);
  const int receiver = sample.size - 1;
  const int posted = sample.rank == 0 || sample.rank == receiver ? count : 0;

  MPI_Barrier(MPI_COMM_WORLD);
  for (int i = 0; i < posted; ++i) {
    if (sample.rank == 0) {
      MPI_Isend(message, bytes, MPI_BYTE, receiver, i, MPI_COMM_WORLD, &requests[i]);
    } else {
      char* buffer = buffers + (size_t)i * (size_t)bytes;
      MPI_Irecv(buffer, bytes, MPI_BYTE, 0, i, MPI_COMM_WORLD, &requests[i]);
    }
  }
  const int early = sample.prints_conditions ? count_ending_with(full, buffers, count, bytes) : 0;

  double waits = -MPI_Wtime();
  if (in_mode(&sample, "wait-first")) {
    MPI_Waitall(posted, requests, statuses);
  }
  waits += MPI_Wtime();

  double barrier = -MPI_Wtime();
  if (in_mode(&sample, "allreduce")) {
    int sum = 0;
    MPI_Allreduce(&posted, &sum, 1, MPI_INT, MPI_SUM, MPI_COMM_WORLD);
  } else if (!in_mode(&sample, "no-barrier")) {
    MPI_Barrier(MPI_COMM_WORLD);
  }
  barrier += MPI_Wtime();
  if (sample.rank == receiver && getenv("CHECK_BUFFERS") != NULL) {
    print_full_buffers(buffers, count, (size_t)bytes);
  }

  waits -= MPI_Wtime();
  for (int i = 0; i < posted; ++i) {
    MPI_Wait(&requests[i], &statuses[i]);
  }
  waits += MPI_Wtime();

  end_mpi(&sample);
  if (sample.rank == receiver) {
    printf("barrier_s %f\nwaits_s %f\n", barrier, waits);
  }
  if (sample.rank == receiver && sample.prints_conditions) {
    printf("full_after_posting %d\n", early);
  }
  free(statuses);
  free(requests);
  free(buffers);
  free(message);
  return 0;
}
