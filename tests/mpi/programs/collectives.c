// Collectives on three ranks, and the rest of MPI.
#include "cases.h"

static int out[64];
static int in[64];
static const int counts[] = {1, 2, 3};
static const int twos[] = {2, 2, 2};
static const int places[] = {0, 8, 16};

/// Makes a call in its blocking form, then in its nonblocking one.
#define BOTH(blocking, nonblocking, ...)   \
  do {                                     \
    MPI_Request request;                   \
    blocking(__VA_ARGS__);                 \
    nonblocking(__VA_ARGS__, &request);    \
    MPI_Wait(&request, MPI_STATUS_IGNORE); \
  } while (0)

static void with_root(void) {
  const int own = counts[job.rank];
  BOTH(MPI_Bcast, MPI_Ibcast, out, 2, MPI_INT, 1, WORLD);
  BOTH(MPI_Gather, MPI_Igather, out, 2, MPI_INT, in, 2, MPI_INT, 1, WORLD);
  BOTH(MPI_Gatherv, MPI_Igatherv, out, own, MPI_INT, in, counts, places, MPI_INT, 1, WORLD);
  BOTH(MPI_Scatter, MPI_Iscatter, out, 2, MPI_INT, in, 2, MPI_INT, 1, WORLD);
  BOTH(MPI_Scatterv, MPI_Iscatterv, out, counts, places, MPI_INT, in, own, MPI_INT, 1, WORLD);
  BOTH(MPI_Reduce, MPI_Ireduce, out, in, 2, MPI_INT, MPI_SUM, 1, WORLD);
}

static void without_root(void) {
  const MPI_Datatype types[] = {MPI_INT, MPI_INT, MPI_INT};
  const int own = counts[job.rank];
  BOTH(MPI_Barrier, MPI_Ibarrier, WORLD);
  BOTH(MPI_Allreduce, MPI_Iallreduce, out, in, 2, MPI_INT, MPI_SUM, WORLD);
  BOTH(MPI_Allgather, MPI_Iallgather, out, 2, MPI_INT, in, 2, MPI_INT, WORLD);
  BOTH(MPI_Allgatherv, MPI_Iallgatherv, out, own, MPI_INT, in, counts, places, MPI_INT, WORLD);
  BOTH(MPI_Alltoall, MPI_Ialltoall, out, 2, MPI_INT, in, 2, MPI_INT, WORLD);
  BOTH(MPI_Alltoallv, MPI_Ialltoallv, out, twos, places, MPI_INT, in, twos, places, MPI_INT, WORLD);
  BOTH(MPI_Alltoallw, MPI_Ialltoallw, out, twos, places, types, in, twos, places, types, WORLD);
  BOTH(MPI_Reduce_scatter, MPI_Ireduce_scatter, out, in, counts, MPI_INT, MPI_SUM, WORLD);
  BOTH(MPI_Reduce_scatter_block, MPI_Ireduce_scatter_block, out, in, 2, MPI_INT, MPI_SUM, WORLD);
  BOTH(MPI_Scan, MPI_Iscan, out, in, 2, MPI_INT, MPI_SUM, WORLD);
  BOTH(MPI_Exscan, MPI_Iexscan, out, in, 2, MPI_INT, MPI_SUM, WORLD);
}

static void every(void) {
  with_root();
  without_root();
}

static void ignored_arguments(void) {
  MPI_Datatype none = MPI_DATATYPE_NULL;
  in[job.rank] = job.rank;
  MPI_Allgather(MPI_IN_PLACE, 7, none, in, 1, MPI_INT, WORLD);
  CHECK(in[0] == 0 && in[1] == 1 && in[2] == 2);
  MPI_Alltoallv(MPI_IN_PLACE, NULL, NULL, none, in, twos, places, MPI_INT, WORLD);
  if (job.rank == 1) {
    MPI_Gatherv(MPI_IN_PLACE, 7, none, in, counts, places, MPI_INT, 1, WORLD);
    MPI_Scatterv(out, counts, places, MPI_INT, MPI_IN_PLACE, 7, none, 1, WORLD);
  } else {
    MPI_Gatherv(out, counts[job.rank], MPI_INT, NULL, NULL, NULL, none, 1, WORLD);
    MPI_Scatterv(NULL, NULL, NULL, none, in, counts[job.rank], MPI_INT, 1, WORLD);
  }
}

/// Open MPI has a callback of its own on this request, which lets go of the type.
static void derived_type(void) {
  MPI_Datatype pair;
  MPI_Request request;
  MPI_Type_contiguous(2, MPI_INT, &pair);
  MPI_Type_commit(&pair);
  out[1] = job.rank + 5;
  sleep_ms(job.rank == 0 ? 50 : 0);
  MPI_Ibcast(out, 1, pair, 0, WORLD, &request);
  MPI_Type_free(&pair);
  MPI_Wait(&request, MPI_STATUS_IGNORE);
  CHECK(out[1] == 5);
}

static void other_families(void) {
  MPI_Comm ring;
  MPI_Cart_create(WORLD, 1, &job.size, &(int){1}, 0, &ring);
  BOTH(MPI_Neighbor_alltoall, MPI_Ineighbor_alltoall, out, 1, MPI_INT, in, 1, MPI_INT, ring);

  MPI_Win window;
  int* memory = NULL;
  MPI_Win_allocate(16 * sizeof(int), sizeof(int), MPI_INFO_NULL, WORLD, &memory, &window);
  MPI_Win_fence(0, window);
  MPI_Put(&job.rank, 1, MPI_INT, (job.rank + 1) % job.size, 0, 1, MPI_INT, window);
  MPI_Win_fence(0, window);
  CHECK((*memory + 1) % job.size == job.rank);
  MPI_Win_free(&window);

  MPI_File file;
  const MPI_Offset far = ((MPI_Offset)1 << 32) + (MPI_Offset)4 * job.rank;
  MPI_File_open(WORLD, job.arguments[2], MPI_MODE_CREATE | MPI_MODE_RDWR, MPI_INFO_NULL, &file);
  MPI_File_write_at_all(file, far, &job.rank, 1, MPI_INT, MPI_STATUS_IGNORE);
  MPI_File_close(&file);
}

static void mpi_4(void) {
#if MPI_VERSION >= 4 || OMPI_MAJOR_VERSION >= 5
  MPI_Request request;
  const int next = (job.rank + 1) % job.size;
  const int previous = (job.rank + job.size - 1) % job.size;
  MPI_Isendrecv(out, 1, MPI_INT, next, 1, in, 1, MPI_INT, previous, 1, WORLD, &request);
  MPI_Wait(&request, MPI_STATUS_IGNORE);
  MPI_Allreduce_init(out, in, 1, MPI_INT, MPI_SUM, WORLD, MPI_INFO_NULL, &request);
  for (int round = 0; round < 2; ++round) {
    MPI_Start(&request);
    MPI_Wait(&request, MPI_STATUS_IGNORE);
  }
  MPI_Request_free(&request);
#endif
#if MPI_VERSION >= 4
  MPI_Sendrecv_c(out, 2, MPI_INT, next, 2, in, 2, MPI_INT, previous, 2, WORLD, MPI_STATUS_IGNORE);
#endif
}

int main(int argc, char** argv) {
  const struct Case cases[] = {CASE(every), CASE(ignored_arguments), CASE(derived_type),
                               CASE(other_families), CASE(mpi_4)};
  return run_case(argc, argv, MPI_THREAD_SINGLE, cases, COUNT_OF(cases));
}
