// Jobs in which every rank waits in MPI. Some are deadlocked, and the others would end in a minute.
#include <pthread.h>
#include <semaphore.h>
#include <signal.h>
#include <sys/syscall.h>
#include <sys/uio.h>

#include "cases.h"

enum { seconds_of_work = 60, slow_bytes = 4321 };
static char buffer[1 << 20];
static sem_t go;

static void compute_for(double seconds) {
  for (const double end = host_seconds() + seconds; host_seconds() < end;) {
  }
}

static void receive_from_other(void) {
  MPI_Recv(buffer, 1, MPI_BYTE, 1 - job.rank, 0, WORLD, MPI_STATUS_IGNORE);
}

static void send_to_other(void) {
  MPI_Send(buffer + 1, 1, MPI_BYTE, 1 - job.rank, 0, WORLD);
}

static pthread_t start(void* (*work)(void*)) {
  pthread_t thread = 0;
  CHECK(pthread_create(&thread, NULL, work, NULL) == 0);
  return thread;
}

/// Lets the tracer's periodic work happen now, so that none comes with the next call.
static void settle(void) {
  sleep_ms(20);
  MPI_Barrier(WORLD);
  MPI_Barrier(WORLD);
}

static void* compute_and_send(void* unused) {
  compute_for(seconds_of_work);
  send_to_other();
  return unused;
}

static void* wait_sleep_and_send(void* unused) {
  sem_wait(&go);
  sleep(seconds_of_work);
  send_to_other();
  return unused;
}

static void new_thread_computes(void) {
  settle();
  const pthread_t worker = start(compute_and_send);
  receive_from_other();
  pthread_join(worker, NULL);
}

static void woken_thread_sleeps(void) {
  const pthread_t worker = start(wait_sleep_and_send);
  settle();
  sem_post(&go);
  receive_from_other();
  pthread_join(worker, NULL);
}

static void* make_one_call(void* unused) {
  MPI_Barrier(MPI_COMM_SELF);
  return unused;
}

static void* make_no_call(void* unused) {
  return unused;
}

static void threads_have_ended(void) {
  pthread_join(start(make_no_call), NULL);
  pthread_join(start(make_one_call), NULL);
  receive_from_other();
}

static void thread_is_parked(void) {
  start(wait_sleep_and_send);
  receive_from_other();
}

static void* receive(void* unused) {
  receive_from_other();
  return unused;
}

static void first_thread_idles(void) {
  pthread_join(start(receive), NULL);
}

static void* poll_ten_times_a_second(void* unused) {
  for (int flag = 0; !flag; sleep_ms(100)) {
    MPI_Iprobe(MPI_ANY_SOURCE, 1, WORLD, &flag, MPI_STATUS_IGNORE);
  }
  return unused;
}

static void thread_polls(void) {
  start(poll_ten_times_a_second);
  receive_from_other();
}

/// Rank 0 waits for what rank 1 has to do first.
static void after(void (*work)(void)) {
  if (job.rank == 0) {
    receive_from_other();
  } else {
    work();
    send_to_other();
  }
}

static void work_between_polls(void) {
  int flag = 0;
  for (const double end = host_seconds() + seconds_of_work; host_seconds() < end;) {
    compute_for(2e-6);
    MPI_Iprobe(0, 0, WORLD, &flag, MPI_STATUS_IGNORE);
  }
}

static void short_slices(void) {
  after(work_between_polls);
}

// These two stand in for a slow disk.
ssize_t pwrite(int descriptor, const void* data, size_t bytes, off_t offset) {
  sleep(bytes == slow_bytes ? seconds_of_work : 0);
  return syscall(SYS_pwrite64, descriptor, data, bytes, offset);
}

ssize_t pwritev(int descriptor, const struct iovec* parts, int count, off_t offset) {
  sleep(count > 0 && parts[0].iov_len == slow_bytes ? seconds_of_work : 0);
  return syscall(SYS_pwritev, descriptor, parts, count, offset, 0);
}

/// The argument is the file.
static MPI_File open_file(MPI_Comm communicator) {
  MPI_File file = MPI_FILE_NULL;
  CHECK(MPI_File_open(communicator, job.arguments[2], MPI_MODE_CREATE | MPI_MODE_WRONLY,
                      MPI_INFO_NULL, &file) == MPI_SUCCESS);
  return file;
}

static void write_alone(void) {
  MPI_File_write(open_file(MPI_COMM_SELF), buffer, slow_bytes, MPI_BYTE, MPI_STATUS_IGNORE);
}

static void slow_write(void) {
  after(write_alone);
}

static void slow_collective_write(void) {
  MPI_File_write_at_all(open_file(WORLD), 0, buffer, job.rank == 0 ? slow_bytes : 0, MPI_BYTE,
                        MPI_STATUS_IGNORE);
  MPI_Barrier(WORLD);
}

// NOLINTNEXTLINE(readability-non-const-parameter): MPI gives the type.
static void combine_slowly(void* in, void* out, int* count, MPI_Datatype* type) {
  (void)in, (void)out, (void)count, (void)type;
  compute_for(seconds_of_work);
}

static void slow_reduction(void) {
  MPI_Op combine = MPI_OP_NULL;
  MPI_Op_create(combine_slowly, 1, &combine);
  MPI_Allreduce(buffer, buffer + 1, 1, MPI_BYTE, combine, WORLD);
}

/// The parent waits for its child on a communicator that they have merged.
static void child_computes(void) {
  MPI_Comm other_side = MPI_COMM_NULL;
  MPI_Comm both = MPI_COMM_NULL;
  MPI_Comm_get_parent(&other_side);
  const int is_child = other_side != MPI_COMM_NULL;
  if (!is_child) {
    MPI_Comm_spawn(job.arguments[0], job.arguments + 1, 1, MPI_INFO_NULL, 0, WORLD, &other_side,
                   MPI_ERRCODES_IGNORE);
  }
  MPI_Intercomm_merge(other_side, is_child, &both);
  if (is_child) {
    compute_for(seconds_of_work);
    MPI_Send(buffer, 1, MPI_BYTE, 0, 0, both);
  } else {
    MPI_Recv(buffer, 1, MPI_BYTE, 1, 0, both, MPI_STATUS_IGNORE);
  }
}

/// Rank 1 crashes a moment after rank 0 has begun to send to it.
static void receiver_crashes(void) {
  settle();
  if (job.rank == 1) {
    sleep_ms(50);
    raise(SIGSEGV);
  }
  MPI_Ssend(buffer, sizeof buffer, MPI_BYTE, 1, 0, WORLD);
}

static void work_then_deadlock(void) {
  compute_for(0.02);
  receive_from_other();
}

int main(int argc, char** argv) {
  const struct Case cases[] = {
      CASE(new_thread_computes), CASE(woken_thread_sleeps), CASE(threads_have_ended),
      CASE(thread_is_parked),    CASE(first_thread_idles),  CASE(thread_polls),
      CASE(short_slices),        CASE(slow_write),          CASE(slow_collective_write),
      CASE(slow_reduction),      CASE(child_computes),      CASE(receiver_crashes),
      CASE(work_then_deadlock)};
  const int has_threads = argc > 1 && strstr(argv[1], "thread") != NULL;
  const int is_serialized = argc > 2 && strcmp(argv[2], "serialized") == 0;
  sem_init(&go, 0, 0);
  return run_case(argc, argv,
                  is_serialized ? MPI_THREAD_SERIALIZED
                  : has_threads ? MPI_THREAD_MULTIPLE
                                : MPI_THREAD_SINGLE,
                  cases, COUNT_OF(cases));
}
