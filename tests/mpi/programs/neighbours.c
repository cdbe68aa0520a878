// Neighbourhood collectives, and nonblocking collectives that advance only inside MPI.
#include "cases.h"

static int out[64];
static int in[64];

/// Not periodic, so its ends have one neighbour each.
static MPI_Comm chain(void) {
  const int periodic = 0;
  MPI_Comm made;
  MPI_Cart_create(WORLD, 1, &job.size, &periodic, 0, &made);
  return made;
}

/// On three ranks.
static void topologies(void) {
  const int next = (job.rank + 1) % 3;
  const int previous = (job.rank + 2) % 3;
  const int sent = job.rank + 1;
  const int received = previous + 1;
  const int place = 0;
  const int weight = 1;
  MPI_Comm ring;
  MPI_Comm star;
  MPI_Request request;
  MPI_Neighbor_allgather(out, 1, MPI_INT, in, 1, MPI_INT, chain());

  MPI_Dist_graph_create_adjacent(WORLD, 1, &previous, &weight, 1, &next, &weight, MPI_INFO_NULL, 0,
                                 &ring);
  MPI_Ineighbor_alltoallv(out, &sent, &place, MPI_DOUBLE, in, &received, &place, MPI_DOUBLE, ring,
                          &request);
  MPI_Wait(&request, MPI_STATUS_IGNORE);

  MPI_Graph_create(WORLD, 3, (const int[]){2, 3, 4}, (const int[]){1, 2, 0, 0}, 0, &star);
  MPI_Neighbor_alltoall(out, 25, MPI_INT, in, 25, MPI_INT, star);
#if MPI_VERSION >= 4
  MPI_Neighbor_allgather_init(out, 10, MPI_INT, in, 10, MPI_INT, ring, MPI_INFO_NULL, &request);
  for (int round = 0; round < 2; ++round) {
    MPI_Start(&request);
    MPI_Wait(&request, MPI_STATUS_IGNORE);
  }
  MPI_Request_free(&request);
#else
  MPI_Neighbor_allgather(out, 20, MPI_INT, in, 20, MPI_INT, ring);
#endif
}

static void shares(void) {
  MPI_Alltoall(out, 1, MPI_INT, in, 1, MPI_INT, WORLD);
  MPI_Allgather(MPI_IN_PLACE, 0, MPI_INT, in, 6, MPI_INT, WORLD);
  MPI_Bcast(out, 25, MPI_INT, 1, WORLD);
  MPI_Allreduce(out, in, 50, MPI_INT, MPI_SUM, WORLD);
}

/// In a chain, rank 1 comes late and rank 3, if there is one, later still.
static void late_neighbour(void) {
  const MPI_Comm neighbours = chain();
  MPI_Barrier(WORLD);
  sleep_ms(job.rank == 1 ? 300 : job.rank == 3 ? 600 : 0);
  TIMED(MPI_Neighbor_allgather(out, 1, MPI_INT, in, 1, MPI_INT, neighbours));
}

enum { large = 1000000 };

/// Rank 0 sends to rank 1, and no other rank has a neighbour.
static MPI_Comm one_way(void) {
  const int other = 1 - job.rank;
  const int weight = 1;
  MPI_Comm graph;
  MPI_Dist_graph_create_adjacent(WORLD, job.rank == 1, &other, &weight, job.rank == 0, &other,
                                 &weight, MPI_INFO_NULL, 0, &graph);
  return graph;
}

/// `form` is "blocking", "nonblocking" or, where the library has it, "persistent".
static void send_one_way(MPI_Comm graph, const char* form) {
  static char sent[large];
  static char received[large];
  MPI_Request request = MPI_REQUEST_NULL;
  if (strcmp(form, "blocking") == 0) {
    MPI_Neighbor_alltoall(sent, large, MPI_BYTE, received, large, MPI_BYTE, graph);
    return;
  }
#if MPI_VERSION >= 4
  static MPI_Request persistent = MPI_REQUEST_NULL;
  if (strcmp(form, "persistent") == 0) {
    if (persistent == MPI_REQUEST_NULL) {
      MPI_Neighbor_alltoall_init(sent, large, MPI_BYTE, received, large, MPI_BYTE, graph,
                                 MPI_INFO_NULL, &persistent);
    }
    MPI_Start(&persistent);
    MPI_Wait(&persistent, MPI_STATUS_IGNORE);
    return;
  }
#endif
  MPI_Ineighbor_alltoall(sent, large, MPI_BYTE, received, large, MPI_BYTE, graph, &request);
  MPI_Wait(&request, MPI_STATUS_IGNORE);
}

static void late_destination(void) {
  const MPI_Comm graph = one_way();
  send_one_way(graph, job.arguments[2]);
  for (int round = 0; round < 10; ++round) {
    sleep_ms(job.rank == 1 ? 20 : 0);
    TIMED(send_one_way(graph, job.arguments[2]));
  }
}

/// Hangs: rank 1 wants a message that rank 0 would send after one more exchange. A third rank goes
/// on working.
static void absent_destination(void) {
  const MPI_Comm graph = one_way();
  for (int round = 0; round < (job.rank == 0 ? 2 : 1); ++round) {
    send_one_way(graph, job.arguments[2]);
  }
  if (job.rank == 1) {
    MPI_Recv(in, 1, MPI_INT, 0, 0, WORLD, MPI_STATUS_IGNORE);
  }
  sleep_ms(100000);
}

/// Hangs.
static void one_exchange_more(void) {
  const MPI_Comm neighbours = chain();
  for (int round = 0; round < (job.rank == 0 ? 2 : 1); ++round) {
    MPI_Neighbor_allgather(out, 1, MPI_INT, in, 1, MPI_INT, neighbours);
  }
  MPI_Barrier(WORLD);
}

/// Ranks work until a reduction is done, and test it after each piece of so many microseconds.
/// With a fourth argument, rank 0 waits instead.
static void tested_reduction(void) {
  const long piece = strtol(job.arguments[2], NULL, 10);
  MPI_Barrier(WORLD);
  for (int step = 0; step < 10; ++step) {
    MPI_Request request;
    sleep_ms(20);
    MPI_Iallreduce(out, in, 1, MPI_INT, MPI_SUM, WORLD, &request);
    if (job.rank == 0 && job.arguments[3] != NULL) {
      MPI_Wait(&request, MPI_STATUS_IGNORE);
    }
    for (int done = request == MPI_REQUEST_NULL; !done;) {
      usleep((useconds_t)piece);
      MPI_Test(&request, &done, MPI_STATUS_IGNORE);
    }
  }
}

int main(int argc, char** argv) {
  static const struct Case cases[] = {CASE(topologies),         CASE(shares),
                                      CASE(late_neighbour),     CASE(late_destination),
                                      CASE(absent_destination), CASE(one_exchange_more),
                                      CASE(tested_reduction)};
  return run_case(argc, argv, MPI_THREAD_SINGLE, cases, COUNT_OF(cases));
}
