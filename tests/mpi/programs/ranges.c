// Marks ranges with MPI_Pcontrol.
#include <fcntl.h>
#include <signal.h>

#include "cases.h"

static void work_for(double seconds) {
  for (const double end = host_seconds() + seconds; host_seconds() < end;) {
  }
}

// 12 steps, each with 9 turns of an inner loop.
static void nested(void) {
  for (int step = 0; step < 12; ++step) {
    MPI_Pcontrol(1, "solve");
    for (int turn = 0; turn < 9; ++turn) {
      MPI_Pcontrol(1, "sweep");
      work_for(0.002);
      MPI_Barrier(WORLD);
      MPI_Pcontrol(-1, "sweep");
    }
    MPI_Pcontrol(-1, "solve");
    MPI_Pcontrol(1, "report");
    work_for(0.006);
    MPI_Pcontrol(-1, "report");
  }
}

static void timed(void) {
  TIMED(MPI_Pcontrol(1, "nap"));
  sleep_ms(30);
  MPI_Barrier(WORLD);
  TIMED(MPI_Pcontrol(-1, "nap"));
}

static void built_names(void) {
  char name[32];
  for (int turn = 0; turn < 6; ++turn) {
    snprintf(name, sizeof name, "level %d", turn % 2);
    MPI_Pcontrol(1, name);
    MPI_Barrier(WORLD);
    MPI_Pcontrol(-1, name);
  }
}

// What a register may hold when the program passes no name.
static void stale_registers(void) {
  char secret[] = "RDBQDS";
  for (char* letter = secret; *letter != 0; ++letter) {
    ++*letter;
  }
  const char* const leftovers[] = {secret, NULL, (const char*)8, (const char*)-1, "a constant"};
  for (int index = 0; index < COUNT_OF(leftovers); ++index) {
    MPI_Pcontrol(0);
    MPI_Bcast(secret, 1, MPI_CHAR, 0, WORLD);
    MPI_Pcontrol(1, leftovers[index]);
    MPI_Pcontrol(1, leftovers[index]);
    MPI_Barrier(WORLD);
  }
}

static void crossed(void) {
  MPI_Pcontrol(-1, "never begun");
  MPI_Pcontrol(1, "first");
  MPI_Pcontrol(1, "second");
  MPI_Pcontrol(-1, "first");
  MPI_Barrier(WORLD);
  MPI_Pcontrol(-1, "second");
}

static void very_often(void) {
  for (int count = atoi(job.arguments[2]); count > 0; --count) {
    MPI_Pcontrol(1, "cell");
    MPI_Pcontrol(1, "flux");
    MPI_Pcontrol(-1, "flux");
    MPI_Pcontrol(-1, "cell");
  }
}

// Sends so many messages inside two ranges, and is killed there if a third argument is given.
static void long_range(void) {
  MPI_Pcontrol(1, "whole run");
  MPI_Pcontrol(1, "exchange");
  for (int count = atoi(job.arguments[2]); count > 0; --count) {
    MPI_Sendrecv_replace(&count, 1, MPI_INT, 0, 0, 0, 0, MPI_COMM_SELF, MPI_STATUS_IGNORE);
  }
  if (job.arguments[3] != NULL) {
    raise(SIGKILL);
  }
  MPI_Pcontrol(-1, "exchange");
  MPI_Pcontrol(-1, "whole run");
}

enum { names = 5 };
static const char* const texts[names] = {"r0", "r1", "r2", "r3", "r4"};

struct Tally {
  unsigned seed;
  int file;
  long events_left;
  long entries[names];
  long written;
  long polls;
  long barriers;
};

static void act_at_random(struct Tally* tally, int depth) {
  for (int left = rand_r(&tally->seed) % 7; left > 0 && --tally->events_left > 0; --left) {
    const int lot = rand_r(&tally->seed) % 1000;
    int flag = 0;
    if (lot < 400 && depth < 20) {
      ++tally->entries[lot % names];
      MPI_Pcontrol(1, texts[lot % names]);
      act_at_random(tally, depth + 1);
      MPI_Pcontrol(-1, texts[lot % names]);
    } else if (lot < 700) {
      tally->written += pwrite(tally->file, "0123456789", (size_t)lot % 10, 0);
    } else if (lot < 994) {
      ++tally->polls;
      MPI_Iprobe(0, 0, WORLD, &flag, MPI_STATUS_IGNORE);
    } else if (lot < 998) {
      ++tally->barriers;
      MPI_Barrier(WORLD);
    } else {
      work_for(0.0003);
    }
  }
}

// Mixes ranges, writes, polls and calls, and prints its counts. It takes a seed and their number.
static void at_random(void) {
  struct Tally tally = {.seed = (unsigned)atoi(job.arguments[2]),
                        .file = open("random.data", O_WRONLY | O_CREAT, 0600),
                        .events_left = atoi(job.arguments[3])};
  MPI_Pcontrol(1, "all");
  // Until a name has ended a range, it cannot nest in itself.
  for (int name = 0; name < names; ++name) {
    MPI_Pcontrol(1, texts[name]);
    MPI_Pcontrol(-1, texts[name]);
    ++tally.entries[name];
  }
  while (tally.events_left > 0) {
    act_at_random(&tally, 0);
  }
  MPI_Pcontrol(-1, "all");
  printf("%ld %ld %ld %ld %ld %ld %ld %ld\n", tally.entries[0], tally.entries[1], tally.entries[2],
         tally.entries[3], tally.entries[4], tally.written, tally.polls, tally.barriers);
}

int main(int argc, char** argv) {
  const struct Case cases[] = {CASE(nested),          CASE(timed),    CASE(built_names),
                               CASE(stale_registers), CASE(crossed),  CASE(very_often),
                               CASE(long_range),      CASE(at_random)};
  return run_case(argc, argv, MPI_THREAD_SINGLE, cases, COUNT_OF(cases));
}
