// One-sided communication: transfers of every kind, and each way to wait or hang.
#include "cases.h"

enum { cells = 64, rounds = 5, lateness_ms = 60 };

static MPI_Win window;
static int data[cells];

static void open_window(void) {
  void* memory = NULL;
  MPI_Win_allocate(cells * sizeof(int), sizeof(int), MPI_INFO_NULL, WORLD, &memory, &window);
  memset(memory, 0, cells * sizeof(int));
  MPI_Barrier(WORLD);
}

static MPI_Group group_of(int rank) {
  MPI_Group world;
  MPI_Group one;
  MPI_Comm_group(WORLD, &world);
  MPI_Group_incl(world, 1, &rank, &one);
  return one;
}

static void put(int count, int target) {
  MPI_Put(data, count, MPI_INT, target, 0, count, MPI_INT, window);
}

static void be_late(int rank) {
  sleep_ms(job.rank == rank ? lateness_ms : 0);
}

/// Each rank has the next for its target. Every transfer has a size of its own.
static void transfers(void) {
  const int next = (job.rank + 1) % job.size;
  int result[cells];
  MPI_Request request;
  open_window();
  MPI_Win_set_name(window, "grid");
  MPI_Win_fence(0, window);
  put(1, next);
  put(1, MPI_PROC_NULL);
  MPI_Win_fence(MPI_MODE_NOSUCCEED, window);

  MPI_Win_lock(MPI_LOCK_SHARED, next, 0, window);
  MPI_Get(result, 2, MPI_INT, next, 8, 2, MPI_INT, window);
  MPI_Accumulate(data, 3, MPI_INT, next, 16, 3, MPI_INT, MPI_SUM, window);
  MPI_Win_flush_local(next, window);
  MPI_Get_accumulate(data, 4, MPI_INT, result, 4, MPI_INT, next, 24, 4, MPI_INT, MPI_SUM, window);
  MPI_Win_flush(next, window);
  MPI_Rget(result, 5, MPI_INT, next, 32, 5, MPI_INT, window, &request);
  MPI_Wait(&request, MPI_STATUS_IGNORE);
  MPI_Fetch_and_op(data, result, MPI_INT, next, 40, MPI_SUM, window);
  MPI_Win_unlock(next, window);

  MPI_Win_lock_all(0, window);
  MPI_Compare_and_swap(data, data + 1, result, MPI_INT, next, 48, window);
  MPI_Win_unlock_all(window);
  MPI_Barrier(WORLD);

  MPI_Win_post(group_of((job.rank + job.size - 1) % job.size), 0, window);
  MPI_Win_start(group_of(next), 0, window);
  put(6, next);
  MPI_Win_complete(window);
  for (int closed = 0; !closed;) {
    MPI_Win_test(window, &closed);
  }
  MPI_Win_free(&window);
}

/// Rank 1 updates rank 0 under a lock that it vouches for, and completes that only locally at
/// first.
static void unchecked_updates(void) {
  int result = 0;
  MPI_Request request;
  open_window();
  if (job.rank == 1) {
    MPI_Win_lock(MPI_LOCK_EXCLUSIVE, 0, MPI_MODE_NOCHECK, window);
    MPI_Fetch_and_op(data, &result, MPI_INT, 0, 0, MPI_SUM, window);
    MPI_Win_flush_local(0, window);
    MPI_Rget_accumulate(data, 1, MPI_INT, &result, 1, MPI_INT, 0, 1, 1, MPI_INT, MPI_SUM, window,
                        &request);
    MPI_Wait(&request, MPI_STATUS_IGNORE);
    MPI_Win_unlock(0, window);
  }
  MPI_Win_free(&window);
}

/// With MPI_NO_OP, MPI does not look at the origin's type, and so the tracer must not either.
static void fetch_only(void) {
  int result[2];
  open_window();
  MPI_Win_lock_all(0, window);
  MPI_Get_accumulate(NULL, 0, MPI_DATATYPE_NULL, result, 2, MPI_INT, 0, 0, 2, MPI_INT, MPI_NO_OP,
                     window);
  MPI_Win_unlock_all(window);
  MPI_Win_set_errhandler(window, MPI_ERRORS_RETURN);
  CHECK(MPI_Put(data, 1, MPI_DATATYPE_NULL, 0, 0, 1, MPI_INT, window) != MPI_SUCCESS);
  MPI_Win_free(&window);
}

// In these, rank 0 waits for rank 1.

static void late_fence(void) {
  open_window();
  MPI_Win_fence(0, window);
  for (int round = 0; round < rounds; ++round) {
    be_late(1);
    TIMED(put(1, 1 - job.rank); MPI_Win_fence(0, window));
  }
  MPI_Win_free(&window);
}

static void late_create(void) {
  for (int round = 0; round < rounds; ++round) {
    be_late(1);
    TIMED(MPI_Win_create(data, sizeof data, 1, MPI_INFO_NULL, WORLD, &window));
    be_late(1);
    TIMED(MPI_Win_free(&window));
  }
}

static void epochs(int origin) {
  const MPI_Group peer = group_of(1 - job.rank);
  open_window();
  for (int round = 0; round < rounds; ++round) {
    be_late(1);
    if (job.rank == origin) {
      TIMED(MPI_Win_start(peer, 0, window); put(1, 1 - origin); MPI_Win_complete(window));
    } else {
      TIMED(MPI_Win_post(peer, 0, window); MPI_Win_wait(window));
    }
  }
  MPI_Win_free(&window);
}

static void late_post(void) {
  epochs(0);
}

static void late_complete(void) {
  epochs(1);
}

static void held_lock(void) {
  open_window();
  for (int round = 0; round < rounds; ++round) {
    if (job.rank == 1) {
      MPI_Win_lock(MPI_LOCK_EXCLUSIVE, 0, 0, window);
      put(1, 0);
      MPI_Win_flush(0, window);
      MPI_Send(NULL, 0, MPI_INT, 0, 0, WORLD);
      be_late(1);
      TIMED(MPI_Win_unlock(0, window));
    } else {
      MPI_Recv(NULL, 0, MPI_INT, 1, 0, WORLD, MPI_STATUS_IGNORE);
      TIMED(MPI_Win_lock(MPI_LOCK_EXCLUSIVE, 0, 0, window); put(1, 0); MPI_Win_unlock(0, window));
    }
    MPI_Barrier(WORLD);
  }
  MPI_Win_free(&window);
}

/// Rank 0 reads from rank 1, which is away unless a third argument has it poll.
static void busy_target(void) {
  int value = 0;
  int found = 0;
  MPI_Win_create(data, sizeof data, sizeof(int), MPI_INFO_NULL, WORLD, &window);
  for (int round = 0; round < rounds; ++round) {
    MPI_Barrier(WORLD);
    if (job.rank == 0) {
      sleep_ms(2);
      TIMED(MPI_Win_lock(MPI_LOCK_SHARED, 1, 0, window);
            MPI_Get(&value, 1, MPI_INT, 1, 0, 1, MPI_INT, window); MPI_Win_unlock(1, window));
      sleep_ms(lateness_ms - 2);
    } else if (job.arguments[2] == NULL) {
      be_late(1);
    } else {
      for (const double end = MPI_Wtime() + lateness_ms / 1e3; MPI_Wtime() < end;) {
        MPI_Iprobe(0, 0, WORLD, &found, MPI_STATUS_IGNORE);
      }
    }
  }
  MPI_Win_free(&window);
}

// These hang.

static void one_fence_more(void) {
  open_window();
  if (job.rank == 0) {
    MPI_Win_fence(0, window);
  }
  MPI_Barrier(WORLD);
}

static void lock_across_a_receive(void) {
  open_window();
  if (job.rank == 1) {
    MPI_Win_lock(MPI_LOCK_EXCLUSIVE, 1, 0, window);
    put(1, 1);
    MPI_Win_flush(1, window);
  }
  MPI_Barrier(WORLD);
  if (job.rank == 1) {
    MPI_Recv(NULL, 0, MPI_INT, 0, 0, WORLD, MPI_STATUS_IGNORE);
  } else {
    MPI_Win_lock(MPI_LOCK_EXCLUSIVE, 1, 0, window);
    put(1, 1);
    MPI_Win_unlock(1, window);
  }
}

static void never_posted(void) {
  open_window();
  if (job.rank == 0) {
    MPI_Win_start(group_of(1), 0, window);
    MPI_Get(data, 1, MPI_INT, 1, 0, 1, MPI_INT, window);
    MPI_Win_complete(window);
  }
  MPI_Barrier(WORLD);
}

static void never_started(void) {
  open_window();
  if (job.rank == 0) {
    MPI_Win_post(group_of(1), 0, window);
    MPI_Win_wait(window);
  }
  MPI_Barrier(WORLD);
}

int main(int argc, char** argv) {
  static const struct Case cases[] = {
      CASE(transfers),    CASE(fetch_only),     CASE(unchecked_updates),     CASE(late_fence),
      CASE(late_create),  CASE(late_post),      CASE(late_complete),         CASE(held_lock),
      CASE(busy_target),  CASE(one_fence_more), CASE(lock_across_a_receive), CASE(never_posted),
      CASE(never_started)};
  return run_case(argc, argv, MPI_THREAD_SINGLE, cases, COUNT_OF(cases));
}
