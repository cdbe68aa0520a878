// Rank 0 sends rank 1 many small messages, which pile up there or do not.
//
//   pile [MODE]
//
//   by-tag, in-order  two tags alternate; rank 1 takes one tag first, or takes them as sent
//   ignored, read     each step has a status message, which rank 1 never receives, or does
//   waitany, waitall  rank 1 posts all receives, and completes them one by one, or together
//   at-once, batches  both post all messages before they wait, or a hundred at a time
#include "samples/sample.h"

enum { messages = 30000, steps = messages / 2, posted_at_once = 2 * messages };
static int values[posted_at_once];
static MPI_Request requests[posted_at_once];

static void two_streams(const Sample* sample) {
  const int in_order = in_mode(sample, "in-order");
  for (int i = 0; i < messages; ++i) {
    if (sample->rank == 0) {
      MPI_Send(values, 1, MPI_INT, 1, i % 2, MPI_COMM_WORLD);
    } else {
      const int tag = in_order ? i % 2 : i < messages / 2;
      MPI_Recv(values, 1, MPI_INT, 0, tag, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
    }
  }
}

static void steps_with_status(const Sample* sample) {
  enum { data, status };
  const int reads = in_mode(sample, "read");
  const int peer = 1 - sample->rank;
  for (int step = 0; step < steps; ++step) {
    compute(0.00002);
    if (sample->rank == 0) {
      MPI_Send(values, 1, MPI_INT, peer, status, MPI_COMM_WORLD);
    } else if (reads) {
      MPI_Recv(values, 1, MPI_INT, peer, status, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
    }
    MPI_Sendrecv_replace(values, 1, MPI_INT, peer, data, peer, data, MPI_COMM_WORLD,
                         MPI_STATUS_IGNORE);
  }
}

static void receives_first(const Sample* sample) {
  for (int i = 0; i < messages && sample->rank == 1; ++i) {
    MPI_Irecv(values + i, 1, MPI_INT, 0, 0, MPI_COMM_WORLD, requests + i);
  }
  MPI_Sendrecv_replace(NULL, 0, MPI_INT, 1 - sample->rank, 1, 1 - sample->rank, 1, MPI_COMM_WORLD,
                       MPI_STATUS_IGNORE);
  if (sample->rank == 1 && in_mode(sample, "waitall")) {
    MPI_Waitall(messages, requests, MPI_STATUSES_IGNORE);
    return;
  }
  for (int i = 0; i < messages; ++i) {
    int index = 0;
    if (sample->rank == 0) {
      MPI_Send(values + i, 1, MPI_INT, 1, 0, MPI_COMM_WORLD);
    } else {
      MPI_Waitany(messages, requests, &index, MPI_STATUS_IGNORE);
    }
  }
}

static void in_batches(const Sample* sample, int batch) {
  for (int first = 0; first < posted_at_once; first += batch) {
    for (int i = first; i < first + batch; ++i) {
      if (sample->rank == 0) {
        MPI_Isend(values + i, 1, MPI_INT, 1, 0, MPI_COMM_WORLD, requests + i);
      } else {
        MPI_Irecv(values + i, 1, MPI_INT, 0, 0, MPI_COMM_WORLD, requests + i);
      }
    }
    MPI_Waitall(batch, requests + first, MPI_STATUSES_IGNORE);
  }
}

int main(int argc, char** argv) {
  const char* modes[] = {"by-tag",  "in-order", "ignored", "read", "waitany",
                         "waitall", "at-once",  "batches", NULL};
  Sample sample = read_arguments(argc, argv, modes);
  start_mpi(&sample);
  compute(0.2);
  if (sample.rank < 2) {
    if (in_mode(&sample, "by-tag") || in_mode(&sample, "in-order")) {
      two_streams(&sample);
    } else if (in_mode(&sample, "ignored") || in_mode(&sample, "read")) {
      steps_with_status(&sample);
    } else if (strstr(sample.mode, "wait") != NULL) {
      receives_first(&sample);
    } else {
      in_batches(&sample, in_mode(&sample, "batches") ? 100 : posted_at_once);
    }
  }
  MPI_Barrier(MPI_COMM_WORLD);
  end_timed(&sample);
  return 0;
}
