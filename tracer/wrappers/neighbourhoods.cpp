// Neighbourhood collectives: blocking, nonblocking and persistent.
#include "tracer/wrappers/forms.hpp"

namespace landfall::tracer {
namespace {

/// A count or a type for the neighbour at `place`, where the call gives one for all or for each.
template <class Argument>
auto for_neighbour(Argument argument, std::size_t place) {
  if constexpr (std::is_pointer_v<Argument> && !std::is_same_v<Argument, MPI_Datatype>) {
    return argument[place];
  } else {
    return argument;
  }
}

/// The counts and types are the arguments with these indices. The communicator is the last argument
/// before the form's info and request.
template <Form form, std::size_t OutCount, std::size_t OutType, std::size_t InCount,
          std::size_t InType>
struct WithNeighbours {
  static void run(Mpi& mpi, auto... arguments) {
    const MPI_Comm handle = from_end<static_cast<std::size_t>(form)>(arguments...);
    const Communicator* known = mpi.session.communicators.find(handle);
    if (known == nullptr) {
      return Timed::run(mpi, arguments...);
    }
    journal::PackedOperation whole =
        collective_on(known->number, journal::CollectiveOp::neighbourhood);
    Call call(mpi);
    if constexpr (form == Form::blocking) {
      call.begin_unsized(whole);
    }
    if (!call.returned(mpi(arguments...))) {
      return;
    }

    std::vector<journal::PackedOperation>& parts = call.thread.neighbour_parts;
    parts.clear();
    const auto add = [&](journal::AccessOp op, const std::vector<int>& ranks, auto counts,
                         auto types) {
      std::uint64_t sum = 0;
      for (std::size_t place = 0; place < ranks.size(); ++place) {
        if (ranks[place] != MPI_PROC_NULL) {
          const std::uint64_t bytes =
              call.thread.accepted_size(for_neighbour(counts, place), for_neighbour(types, place));
          parts.push_back(
              journal::PackedOperation::access(op, whole.communicator(), ranks[place], bytes));
          sum += bytes;
        }
      }
      return sum;
    };
    const Neighbours& neighbours = call.session.communicators.neighbours_on(handle);
    const std::tuple all(arguments...);
    whole.bytes = add(journal::AccessOp::to_neighbour, neighbours.destinations,
                      std::get<OutCount>(all), std::get<OutType>(all));
    whole.bytes_received = add(journal::AccessOp::from_neighbour, neighbours.sources,
                               std::get<InCount>(all), std::get<InType>(all));

    // The sizes go first: recording the parts may empty the window that holds their record.
    if constexpr (form == Form::blocking) {
      call.set_sizes(whole.bytes, whole.bytes_received);
    } else {
      hand_over<form>(call, from_end<0>(arguments...), whole);
    }
    if constexpr (form == Form::persistent) {
      call.session.handles.neighbourhoods[key_of(*from_end<0>(arguments...))] = parts;
    } else {
      std::ranges::for_each(parts, [&](journal::PackedOperation part) { call.did(part); });
    }
  }
};

template <Form form>
using EqualParts = WithNeighbours<form, 1, 2, 4, 5>;
template <Form form>
using UnequalSources = WithNeighbours<form, 1, 2, 4, 6>;
template <Form form>
using UnequalParts = WithNeighbours<form, 1, 3, 5, 7>;

}  // namespace

LANDFALL_WRAP_LARGE(MPI_Neighbor_allgather, 7, EqualParts<Form::blocking>)
LANDFALL_WRAP_LARGE(MPI_Neighbor_allgatherv, 8, UnequalSources<Form::blocking>)
LANDFALL_WRAP_LARGE(MPI_Neighbor_alltoall, 7, EqualParts<Form::blocking>)
LANDFALL_WRAP_LARGE(MPI_Neighbor_alltoallv, 9, UnequalParts<Form::blocking>)
LANDFALL_WRAP_LARGE(MPI_Neighbor_alltoallw, 9, UnequalParts<Form::blocking>)
LANDFALL_WRAP_LARGE(MPI_Ineighbor_allgather, 8, EqualParts<Form::nonblocking>)
LANDFALL_WRAP_LARGE(MPI_Ineighbor_allgatherv, 9, UnequalSources<Form::nonblocking>)
LANDFALL_WRAP_LARGE(MPI_Ineighbor_alltoall, 8, EqualParts<Form::nonblocking>)
LANDFALL_WRAP_LARGE(MPI_Ineighbor_alltoallv, 10, UnequalParts<Form::nonblocking>)
LANDFALL_WRAP_LARGE(MPI_Ineighbor_alltoallw, 10, UnequalParts<Form::nonblocking>)

#if LANDFALL_HAS_MPI_4
LANDFALL_WRAP_NEWER_LARGE(MPI_Neighbor_allgather_init, 9, EqualParts<Form::persistent>)
LANDFALL_WRAP_NEWER_LARGE(MPI_Neighbor_allgatherv_init, 10, UnequalSources<Form::persistent>)
LANDFALL_WRAP_NEWER_LARGE(MPI_Neighbor_alltoall_init, 9, EqualParts<Form::persistent>)
LANDFALL_WRAP_NEWER_LARGE(MPI_Neighbor_alltoallv_init, 11, UnequalParts<Form::persistent>)
LANDFALL_WRAP_NEWER_LARGE(MPI_Neighbor_alltoallw_init, 11, UnequalParts<Form::persistent>)
#endif

}  // namespace landfall::tracer
