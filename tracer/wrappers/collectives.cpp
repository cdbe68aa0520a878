// Collectives: blocking, nonblocking and persistent.
#include "tracer/wrappers/forms.hpp"
#include "tracer/wrappers/volumes.hpp"

namespace landfall::tracer {
namespace {

using journal::Operation;

std::int32_t recorded_root(int root) {
  return root == MPI_ROOT        ? journal::root_is_self
         : root == MPI_PROC_NULL ? journal::root_in_own_group
                                 : root;
}

/// `Kind` is one of the structs in volumes.hpp. In every collective the communicator is the last
/// argument before the form's info and request, and the root comes just before it.
template <class Kind, Form form>
struct Collective {
  static constexpr std::size_t after_communicator = static_cast<std::size_t>(form);

  static void run(Mpi& mpi, auto... arguments) {
    const Communicator* known =
        mpi.session.communicators.find(from_end<after_communicator>(arguments...));
    if (known == nullptr) {
      return Timed::run(mpi, arguments...);
    }
    const Communicator communicator = *known;
    volume::Part part{communicator};
    Operation described{.kind = journal::Kind::collective,
                        .collective = Kind::op,
                        .communicator = communicator.number};
    if constexpr (Kind::op >= journal::CollectiveOp::allgather &&
                  Kind::op <= journal::CollectiveOp::alltoall) {
      if (std::get<0>(std::tuple(arguments...)) == MPI_IN_PLACE) {
        described.mode = static_cast<journal::SendMode>(journal::flag::in_place);
      }
    }
    if constexpr (Kind::has_root) {
      part.root = from_end<after_communicator + 1>(arguments...);
      described.peer = recorded_root(part.root);
    }

    Call call(mpi);
    if constexpr (form == Form::blocking) {
      call.begin_unsized(journal::PackedOperation::of(described));
    }
    if (!call.returned(mpi(arguments...))) {
      return;
    }
    const volume::Volume volume = Kind::of(part, arguments...);
    if constexpr (form == Form::blocking) {
      call.set_sizes(volume.sent, volume.received);
    } else {
      described.bytes = volume.sent;
      described.bytes_received = volume.received;
      hand_over<form>(call, from_end<0>(arguments...), journal::PackedOperation::of(described));
    }
  }
};

template <class Kind>
using Blocking = Collective<Kind, Form::blocking>;
template <class Kind>
using Nonblocking = Collective<Kind, Form::nonblocking>;
template <class Kind>
using Persistent = Collective<Kind, Form::persistent>;

}  // namespace

LANDFALL_WRAP(MPI_Barrier, 1, Blocking<volume::Barrier>)
LANDFALL_WRAP_LARGE(MPI_Bcast, 5, Blocking<volume::Bcast>)
LANDFALL_WRAP_LARGE(MPI_Gather, 8, Blocking<volume::Gather>)
LANDFALL_WRAP_LARGE(MPI_Gatherv, 9, Blocking<volume::Gatherv>)
LANDFALL_WRAP_LARGE(MPI_Scatter, 8, Blocking<volume::Scatter>)
LANDFALL_WRAP_LARGE(MPI_Scatterv, 9, Blocking<volume::Scatterv>)
LANDFALL_WRAP_LARGE(MPI_Reduce, 7, Blocking<volume::Reduce>)
LANDFALL_WRAP_LARGE(MPI_Allreduce, 6, Blocking<volume::Allreduce>)
LANDFALL_WRAP_LARGE(MPI_Allgather, 7, Blocking<volume::Allgather>)
LANDFALL_WRAP_LARGE(MPI_Allgatherv, 8, Blocking<volume::Allgatherv>)
LANDFALL_WRAP_LARGE(MPI_Alltoall, 7, Blocking<volume::Alltoall>)
LANDFALL_WRAP_LARGE(MPI_Alltoallv, 9, Blocking<volume::Alltoallv>)
LANDFALL_WRAP_LARGE(MPI_Alltoallw, 9, Blocking<volume::Alltoallw>)
LANDFALL_WRAP_LARGE(MPI_Reduce_scatter, 6, Blocking<volume::ReduceScatter>)
LANDFALL_WRAP_LARGE(MPI_Reduce_scatter_block, 6, Blocking<volume::ReduceScatterBlock>)
LANDFALL_WRAP_LARGE(MPI_Scan, 6, Blocking<volume::Scan>)
LANDFALL_WRAP_LARGE(MPI_Exscan, 6, Blocking<volume::Exscan>)

LANDFALL_WRAP(MPI_Ibarrier, 2, Nonblocking<volume::Barrier>)
LANDFALL_WRAP_LARGE(MPI_Ibcast, 6, Nonblocking<volume::Bcast>)
LANDFALL_WRAP_LARGE(MPI_Igather, 9, Nonblocking<volume::Gather>)
LANDFALL_WRAP_LARGE(MPI_Igatherv, 10, Nonblocking<volume::Gatherv>)
LANDFALL_WRAP_LARGE(MPI_Iscatter, 9, Nonblocking<volume::Scatter>)
LANDFALL_WRAP_LARGE(MPI_Iscatterv, 10, Nonblocking<volume::Scatterv>)
LANDFALL_WRAP_LARGE(MPI_Ireduce, 8, Nonblocking<volume::Reduce>)
LANDFALL_WRAP_LARGE(MPI_Iallreduce, 7, Nonblocking<volume::Allreduce>)
LANDFALL_WRAP_LARGE(MPI_Iallgather, 8, Nonblocking<volume::Allgather>)
LANDFALL_WRAP_LARGE(MPI_Iallgatherv, 9, Nonblocking<volume::Allgatherv>)
LANDFALL_WRAP_LARGE(MPI_Ialltoall, 8, Nonblocking<volume::Alltoall>)
LANDFALL_WRAP_LARGE(MPI_Ialltoallv, 10, Nonblocking<volume::Alltoallv>)
LANDFALL_WRAP_LARGE(MPI_Ialltoallw, 10, Nonblocking<volume::Alltoallw>)
LANDFALL_WRAP_LARGE(MPI_Ireduce_scatter, 7, Nonblocking<volume::ReduceScatter>)
LANDFALL_WRAP_LARGE(MPI_Ireduce_scatter_block, 7, Nonblocking<volume::ReduceScatterBlock>)
LANDFALL_WRAP_LARGE(MPI_Iscan, 7, Nonblocking<volume::Scan>)
LANDFALL_WRAP_LARGE(MPI_Iexscan, 7, Nonblocking<volume::Exscan>)

#if LANDFALL_HAS_MPI_4
LANDFALL_WRAP_NEWER(MPI_Barrier_init, 3, Persistent<volume::Barrier>)
LANDFALL_WRAP_NEWER_LARGE(MPI_Bcast_init, 7, Persistent<volume::Bcast>)
LANDFALL_WRAP_NEWER_LARGE(MPI_Gather_init, 10, Persistent<volume::Gather>)
LANDFALL_WRAP_NEWER_LARGE(MPI_Gatherv_init, 11, Persistent<volume::Gatherv>)
LANDFALL_WRAP_NEWER_LARGE(MPI_Scatter_init, 10, Persistent<volume::Scatter>)
LANDFALL_WRAP_NEWER_LARGE(MPI_Scatterv_init, 11, Persistent<volume::Scatterv>)
LANDFALL_WRAP_NEWER_LARGE(MPI_Reduce_init, 9, Persistent<volume::Reduce>)
LANDFALL_WRAP_NEWER_LARGE(MPI_Allreduce_init, 8, Persistent<volume::Allreduce>)
LANDFALL_WRAP_NEWER_LARGE(MPI_Allgather_init, 9, Persistent<volume::Allgather>)
LANDFALL_WRAP_NEWER_LARGE(MPI_Allgatherv_init, 10, Persistent<volume::Allgatherv>)
LANDFALL_WRAP_NEWER_LARGE(MPI_Alltoall_init, 9, Persistent<volume::Alltoall>)
LANDFALL_WRAP_NEWER_LARGE(MPI_Alltoallv_init, 11, Persistent<volume::Alltoallv>)
LANDFALL_WRAP_NEWER_LARGE(MPI_Alltoallw_init, 11, Persistent<volume::Alltoallw>)
LANDFALL_WRAP_NEWER_LARGE(MPI_Reduce_scatter_init, 8, Persistent<volume::ReduceScatter>)
LANDFALL_WRAP_NEWER_LARGE(MPI_Reduce_scatter_block_init, 8, Persistent<volume::ReduceScatterBlock>)
LANDFALL_WRAP_NEWER_LARGE(MPI_Scan_init, 8, Persistent<volume::Scan>)
LANDFALL_WRAP_NEWER_LARGE(MPI_Exscan_init, 8, Persistent<volume::Exscan>)
#endif

}  // namespace landfall::tracer
