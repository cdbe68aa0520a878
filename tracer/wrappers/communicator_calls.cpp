// The calls that make, name and free communicators.
#include "tracer/wrappers/forms.hpp"

namespace landfall::tracer {
namespace {

using journal::CollectiveOp;
using journal::PackedOperation;

PackedOperation collective_on(Session& session, MPI_Comm handle, CollectiveOp op) {
  const Communicator* communicator = session.communicators.find(handle);
  if (communicator == nullptr) {
    return {};
  }
  return PackedOperation::of(
      {.kind = journal::Kind::collective, .collective = op, .communicator = communicator->number});
}

void begin_on(Call& call, MPI_Comm handle, CollectiveOp op) {
  if (const PackedOperation operation = collective_on(call.session, handle, op)) {
    call.begin(operation);
  }
}

/// How the new communicator stands to the one that the call is given.
enum class Descent {
  copy,
  part,     ///< All of the parent's ranks take part.
  subset,   ///< Only the new one's members take part.
  joining,  ///< Each side gives a communicator of its own.
  none,     ///< The call is given no communicator.
};

/// The parent is the argument at `ParentIndex`, and the new handle goes to that at `ResultIndex`
/// from the end.
template <Descent descent, std::size_t ParentIndex = 0, std::size_t ResultIndex = 0>
struct Create {
  static void run(Mpi& mpi, auto... arguments) {
    MPI_Comm parent = MPI_COMM_NULL;
    if constexpr (descent != Descent::none) {
      parent = std::get<ParentIndex>(std::tuple(arguments...));
    }
    Call call(mpi);
    if (descent != Descent::subset) {
      begin_on(call, parent, CollectiveOp::create_handle);
    }
    if (!call.returned(mpi(arguments...))) {
      return;
    }
    const MPI_Comm made = *from_end<ResultIndex>(arguments...);
    if (made == MPI_COMM_NULL) {
      return;
    }
    if (descent == Descent::copy) {
      call.session.communicators.add_copy(made, parent);
    } else {
      call.session.communicators.add(made, descent == Descent::joining ? MPI_COMM_NULL : parent);
    }
    if (call.off_since() == 0) {
      call.thread.pause_since(call.times().returned);
    }
  }
};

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

struct Destroy {
  static void run(Mpi& mpi, MPI_Comm* variable) {
    Call call(mpi);
    if (variable != nullptr) {
      begin_on(call, *variable, CollectiveOp::destroy_handle);
      call.session.communicators.forget(*variable);
    }
    call.returned(mpi(variable));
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
LANDFALL_WRAP(MPI_Comm_spawn, 8, Create<Descent::joining, 5, 1>)
LANDFALL_WRAP(MPI_Comm_spawn_multiple, 9, Create<Descent::joining, 6, 1>)
LANDFALL_WRAP(MPI_Comm_accept, 5, Create<Descent::joining, 3>)
LANDFALL_WRAP(MPI_Comm_connect, 5, Create<Descent::joining, 3>)
LANDFALL_WRAP(MPI_Comm_join, 2, Create<Descent::none>)
LANDFALL_WRAP(MPI_Comm_free, 1, Destroy)
LANDFALL_WRAP(MPI_Comm_disconnect, 1, Destroy)
LANDFALL_WRAP(MPI_Comm_set_name, 2, Rename)

#if LANDFALL_HAS_MPI_4
LANDFALL_WRAP(MPI_Comm_idup_with_info, 4, PostCopy)
LANDFALL_WRAP(MPI_Comm_create_from_group, 5, Create<Descent::none>)
LANDFALL_WRAP(MPI_Intercomm_create_from_groups, 8, Create<Descent::none>)
#endif

}  // namespace landfall::tracer
