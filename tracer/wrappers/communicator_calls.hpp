// The body of the calls that make a communicator.
#pragma once

#include "tracer/wrappers/forms.hpp"

namespace landfall::tracer {

inline journal::PackedOperation collective_on(Session& session, MPI_Comm handle,
                                              journal::CollectiveOp op) {
  const Communicator* communicator = session.communicators.find(handle);
  return communicator != nullptr ? collective_on(communicator->number, op)
                                 : journal::PackedOperation();
}

/// Records the start of a collective on the communicator, and returns it. Empty for an invalid
/// handle.
inline journal::PackedOperation begin_on(Call& call, MPI_Comm handle, journal::CollectiveOp op) {
  const journal::PackedOperation operation = collective_on(call.session, handle, op);
  if (operation) {
    call.begin(operation);
  }
  return operation;
}

/// How the new communicator is related to the one that the call is given.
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
      begin_on(call, parent, journal::CollectiveOp::create_handle);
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
    call.pause_since_return();
  }
};

}  // namespace landfall::tracer
