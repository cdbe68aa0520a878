// The calls that make, name and free communicators.
#include "tracer/wrappers/communicator_calls.hpp"

namespace landfall::tracer {
namespace {

using journal::CollectiveOp;

/// Both libraries give the new handle at once, though the program may use it only later.
struct PostCopy {
  static void run(Mpi& mpi, MPI_Comm original, auto... rest) {
    Call call(mpi);
    if (call.returned(mpi(original, rest...))) {
      post(call, from_end<0>(rest...),
           collective_on(call.session, original, CollectiveOp::create_handle));
      call.session.communicators.add_copy(*from_end<1>(rest...), original);
    }
  }
};

/// MPI_Comm_disconnect waits for the other members, and MPI_Comm_free does not.
template <bool waits>
struct Destroy {
  static void run(Mpi& mpi, MPI_Comm* variable) {
    if (variable == nullptr) {
      return Timed::run(mpi, variable);
    }
    Call call(mpi);
    const Communicator* found = call.session.communicators.find(*variable);
    const Communicator freed = found != nullptr ? *found : Communicator();
    // On a shared definition, MPI_Comm_free is not recorded as a collective. Members do not always
    // free in the same order, which would mismatch the later collectives on that definition.
    const journal::PackedOperation begun =
        waits || !freed.shares_definition ? begin_on(call, *variable, CollectiveOp::destroy_handle)
                                          : journal::PackedOperation();
    const bool was_known = call.session.communicators.forget(*variable);
    const RunsDeleteCallbacks callbacks(call, variable, begun,
                                        was_known ? std::optional(*variable) : std::nullopt);
    if (call.returned(mpi(variable)) && was_known) {
      call.session.communicators.release(freed.number);
    }
  }
};

/// Too quick to be worth a record.
struct Rename {
  static void run(Mpi& mpi, MPI_Comm communicator, const char* name) {
    if (mpi(communicator, name) == MPI_SUCCESS) {
      mpi.session.communicators.rename(communicator, name);
    }
  }
};

}  // namespace

LANDFALL_WRAP(MPI_Comm_dup, 2, Create<Descent::copy>)
LANDFALL_WRAP(MPI_Comm_dup_with_info, 3, Create<Descent::copy>)
LANDFALL_WRAP(MPI_Comm_idup, 3, PostCopy)
LANDFALL_WRAP(MPI_Comm_create, 3, Create<Descent::part>)
LANDFALL_WRAP(MPI_Comm_create_group, 4, Create<Descent::subset>)
LANDFALL_WRAP(MPI_Comm_split, 4, Create<Descent::part>)
LANDFALL_WRAP(MPI_Comm_split_type, 5, Create<Descent::part>)
LANDFALL_WRAP(MPI_Cart_create, 6, Create<Descent::part>)
LANDFALL_WRAP(MPI_Cart_sub, 3, Create<Descent::part>)
LANDFALL_WRAP(MPI_Graph_create, 6, Create<Descent::part>)
LANDFALL_WRAP(MPI_Dist_graph_create, 9, Create<Descent::part>)
LANDFALL_WRAP(MPI_Dist_graph_create_adjacent, 10, Create<Descent::part>)
LANDFALL_WRAP(MPI_Intercomm_create, 6, Create<Descent::joining>)
LANDFALL_WRAP(MPI_Intercomm_merge, 3, Create<Descent::part>)
LANDFALL_WRAP(MPI_Comm_accept, 5, Create<Descent::joining, 3>)
LANDFALL_WRAP(MPI_Comm_connect, 5, Create<Descent::joining, 3>)
LANDFALL_WRAP(MPI_Comm_join, 2, Create<Descent::none>)
LANDFALL_WRAP(MPI_Comm_free, 1, Destroy<false>)
LANDFALL_WRAP(MPI_Comm_disconnect, 1, Destroy<true>)
LANDFALL_WRAP(MPI_Comm_set_name, 2, Rename)

#if LANDFALL_HAS_MPI_4
LANDFALL_WRAP_NEWER(MPI_Comm_idup_with_info, 4, PostCopy)
LANDFALL_WRAP_NEWER(MPI_Comm_create_from_group, 5, Create<Descent::none>)
LANDFALL_WRAP_NEWER(MPI_Intercomm_create_from_groups, 8, Create<Descent::none>)
#endif

}  // namespace landfall::tracer
