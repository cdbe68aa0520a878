// Messages from rank 1 to rank 0 whose order is hard to know, or whose sender is not on record.
#include <pthread.h>

#include "cases.h"

enum { messages = 4000, most_bytes = 2000 };

static void send_bytes(int count, int tag) {
  static const char bytes[most_bytes];
  MPI_Send(bytes, count, MPI_BYTE, 0, tag, WORLD);
}

static void receive_bytes(int tag) {
  char bytes[most_bytes];
  MPI_Recv(bytes, most_bytes, MPI_BYTE, 1, tag, WORLD, MPI_STATUS_IGNORE);
}

static int own_threads(void) {
  return (int)strtol(job.arguments[2 + job.rank], NULL, 10);
}

static void* move_share(void* thread) {
  const int is_sized = job.arguments[4] != NULL;
  for (int index = (int)(long)thread; index < messages; index += own_threads()) {
    if (job.rank == 0) {
      receive_bytes(0);
      continue;
    }
    send_bytes(is_sized ? index % most_bytes : 0, 0);
    if (index % 16 < own_threads()) {
      usleep(100);
    }
  }
  return NULL;
}

/// The arguments are the numbers of receiving and of sending threads. With a third, sizes differ.
static void one_tag(void) {
  pthread_t threads[8];
  for (long index = 0; index < own_threads(); ++index) {
    pthread_create(&threads[index], NULL, move_share, (void*)index);
  }
  for (int index = 0; index < own_threads(); ++index) {
    pthread_join(threads[index], NULL);
  }
}

static void* receive_and_answer(void* unused) {
  receive_bytes(0);
  MPI_Send(NULL, 0, MPI_BYTE, 1, 1, WORLD);
  return unused;
}

/// Two threads each receive one message. The second is sent only once the first has been answered.
static void overtaken(void) {
  if (job.rank == 0) {
    pthread_t thread;
    pthread_create(&thread, NULL, receive_and_answer, NULL);
    receive_and_answer(NULL);
    pthread_join(thread, NULL);
    return;
  }
  for (int message = 0; message < 2; ++message) {
    MPI_Request answer;
    MPI_Irecv(NULL, 0, MPI_BYTE, 0, 1, WORLD, &answer);
    send_bytes(1, 0);
    MPI_Wait(&answer, MPI_STATUS_IGNORE);
  }
}

static void free_a_wildcard(void) {
  static char taken[most_bytes];
  MPI_Request request;
  MPI_Irecv(taken, most_bytes, MPI_BYTE, 1, MPI_ANY_TAG, WORLD, &request);
  MPI_Request_free(&request);
}

/// A wildcard takes the first of four messages with tag 1, and none of the three with tag 2. With
/// an argument, it is posted and freed while recording is off.
static void freed_wildcard(void) {
  if (job.rank == 1) {
    send_bytes(10, 1);
  } else {
    MPI_Pcontrol(job.arguments[2] == NULL);
    free_a_wildcard();
    MPI_Pcontrol(1);
  }
  sleep_ms(20);
  MPI_Barrier(WORLD);
  for (int round = 1; round <= 3; ++round) {
    for (int tag = 1; tag <= 2; ++tag) {
      sleep_ms(job.rank == 1 ? 20 : 0);
      TIMED(job.rank == 1 ? send_bytes(10 * tag + round, tag) : receive_bytes(tag));
    }
  }
}

/// Far more tags than a gap can count. Rank 1 makes more calls, so the two drop different parts.
/// The last messages have tags that both sides have dropped, unequally often, and then new ones.
static void many_tags(void) {
  enum { tags = 8000, rounds = 100000 };
  for (int round = 0; round < rounds + 100; ++round) {
    const int tag = round < rounds ? round % tags : tags + round - rounds;
    if (job.rank == 0) {
      receive_bytes(tag);
      continue;
    }
    send_bytes(round / tags, tag);
    MPI_Send(NULL, 0, MPI_BYTE, MPI_PROC_NULL, 0, WORLD);
    MPI_Barrier(MPI_COMM_SELF);
  }
}

static void send_in_handler(MPI_Comm* communicator, int* code, ...) {
  (void)communicator;
  (void)code;
  send_bytes(10, 1);
  sleep_ms(1);  // Keeps the send from being a tail call.
}

/// The first message with tag 1 comes from an error handler.
static void unrecorded_send(void) {
  MPI_Errhandler handler;
  MPI_Comm_create_errhandler(send_in_handler, &handler);
  MPI_Comm_set_errhandler(WORLD, handler);
  if (job.rank == 1) {
    MPI_Ssend(NULL, 0, MPI_BYTE, 77, 0, WORLD);
    send_bytes(11, 1);
    send_bytes(21, 2);
  }
  MPI_Barrier(WORLD);
  for (int index = 0; job.rank == 0 && index < 3; ++index) {
    receive_bytes(index < 2 ? 1 : 2);
  }
}

/// Rank 0 hears from every other rank in each round. The last of them is always late.
static void last_is_late(void) {
  int value = 0;
  for (int round = 0; round < 40; ++round) {
    sleep_ms(job.rank == job.size - 1 ? 4 : 0);
    if (job.rank != 0) {
      MPI_Send(&value, 1, MPI_INT, 0, 0, WORLD);
    }
    for (int peer = 1; job.rank == 0 && peer < job.size; ++peer) {
      MPI_Recv(&value, 1, MPI_INT, peer, 0, WORLD, MPI_STATUS_IGNORE);
    }
    sleep_ms(job.rank == job.size - 1 ? 2 : 0);
    MPI_Barrier(WORLD);
  }
}

int main(int argc, char** argv) {
  static const struct Case cases[] = {CASE(one_tag),   CASE(overtaken),       CASE(freed_wildcard),
                                      CASE(many_tags), CASE(unrecorded_send), CASE(last_is_late)};
  const int has_threads =
      argc > 1 && (strcmp(argv[1], "one_tag") == 0 || strcmp(argv[1], "overtaken") == 0);
  const int level = has_threads ? MPI_THREAD_MULTIPLE : MPI_THREAD_SINGLE;
  return run_case(argc, argv, level, cases, COUNT_OF(cases));
}
