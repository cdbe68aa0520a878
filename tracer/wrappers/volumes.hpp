// How many bytes a rank sends and receives in each collective. As in Score-P, that is the volume
// between pairs of ranks, with a rank's share to itself unless the call is in place.
//
// Each function takes its collective's arguments, after the call has accepted them, and never looks
// at one that MPI ignores on this rank: those may be null or garbage.
#pragma once

#include <cstdint>
#include <numeric>

#include "tracer/library/arguments.hpp"
#include "tracer/library/communicators.hpp"

namespace landfall::tracer::volume {

using journal::CollectiveOp;

struct Volume {
  std::uint64_t sent = 0;
  std::uint64_t received = 0;
};

/// This rank's part in one call.
struct Part {
  const Communicator& communicator;
  int root = MPI_PROC_NULL;

  bool is_root() const { return root == (communicator.is_inter ? MPI_ROOT : communicator.rank); }
  /// In a call with a root: whether this rank has data of its own, unlike the root's group of an
  /// inter-communicator.
  bool has_share() const { return root >= 0; }
  int rank() const { return communicator.rank; }

  /// How many ranks it exchanges data with, if `buffer` is the one that can be MPI_IN_PLACE.
  std::uint64_t partners(const void* buffer = nullptr) const {
    return static_cast<std::uint64_t>(communicator.peers - (buffer == MPI_IN_PLACE ? 1 : 0));
  }

  /// The sum of a count for each partner.
  template <class Count>
  MPI_Count total(const Count* counts, const void* buffer) const {
    return std::accumulate(counts, counts + communicator.peers, MPI_Count{0}) -
           (buffer == MPI_IN_PLACE ? counts[rank()] : 0);
  }

  /// Its own share in a call with a root.
  std::uint64_t share(const void* buffer, MPI_Count count, MPI_Datatype type) const {
    return has_share() && buffer != MPI_IN_PLACE ? bytes_of(count, type) : 0;
  }
};

template <CollectiveOp Op, bool Rooted = false>
struct Is {
  static constexpr CollectiveOp op = Op;
  static constexpr bool has_root = Rooted;
};

struct Barrier : Is<CollectiveOp::barrier> {
  static Volume of(Part, auto...) { return {}; }
};

struct Bcast : Is<CollectiveOp::bcast, true> {
  static Volume of(Part part, void*, MPI_Count count, MPI_Datatype type, auto...) {
    return {part.is_root() ? part.partners() * bytes_of(count, type) : 0,
            part.share(nullptr, count, type)};
  }
};

struct Gather : Is<CollectiveOp::gather, true> {
  static Volume of(Part part, const void* out, MPI_Count out_count, MPI_Datatype out_type, void*,
                   MPI_Count in_count, MPI_Datatype in_type, auto...) {
    return {part.share(out, out_count, out_type),
            part.is_root() ? part.partners(out) * bytes_of(in_count, in_type) : 0};
  }
};

struct Gatherv : Is<CollectiveOp::gatherv, true> {
  static Volume of(Part part, const void* out, MPI_Count out_count, MPI_Datatype out_type, void*,
                   const auto* in_counts, const auto*, MPI_Datatype in_type, auto...) {
    return {part.share(out, out_count, out_type),
            part.is_root() ? bytes_of(part.total(in_counts, out), in_type) : 0};
  }
};

struct Scatter : Is<CollectiveOp::scatter, true> {
  static Volume of(Part part, const void*, MPI_Count out_count, MPI_Datatype out_type, void* in,
                   MPI_Count in_count, MPI_Datatype in_type, auto...) {
    return {part.is_root() ? part.partners(in) * bytes_of(out_count, out_type) : 0,
            part.share(in, in_count, in_type)};
  }
};

struct Scatterv : Is<CollectiveOp::scatterv, true> {
  static Volume of(Part part, const void*, const auto* out_counts, const auto*,
                   MPI_Datatype out_type, void* in, MPI_Count in_count, MPI_Datatype in_type,
                   auto...) {
    return {part.is_root() ? bytes_of(part.total(out_counts, in), out_type) : 0,
            part.share(in, in_count, in_type)};
  }
};

struct Reduce : Is<CollectiveOp::reduce, true> {
  static Volume of(Part part, const void* out, void*, MPI_Count count, MPI_Datatype type, auto...) {
    return {part.share(out, count, type),
            part.is_root() ? part.partners(out) * bytes_of(count, type) : 0};
  }
};

struct Allreduce : Is<CollectiveOp::allreduce> {
  static Volume of(Part part, const void* out, void*, MPI_Count count, MPI_Datatype type, auto...) {
    const std::uint64_t bytes = part.partners(out) * bytes_of(count, type);
    return {bytes, bytes};
  }
};

struct Allgather : Is<CollectiveOp::allgather> {
  static Volume of(Part part, const void* out, MPI_Count out_count, MPI_Datatype out_type, void*,
                   MPI_Count in_count, MPI_Datatype in_type, auto...) {
    const std::uint64_t received = part.partners(out) * bytes_of(in_count, in_type);
    return {out == MPI_IN_PLACE ? received : part.partners() * bytes_of(out_count, out_type),
            received};
  }
};

struct Allgatherv : Is<CollectiveOp::allgatherv> {
  static Volume of(Part part, const void* out, MPI_Count out_count, MPI_Datatype out_type, void*,
                   const auto* in_counts, const auto*, MPI_Datatype in_type, auto...) {
    const std::uint64_t own = out == MPI_IN_PLACE ? bytes_of(in_counts[part.rank()], in_type)
                                                  : bytes_of(out_count, out_type);
    return {part.partners(out) * own, bytes_of(part.total(in_counts, out), in_type)};
  }
};

struct Alltoall : Is<CollectiveOp::alltoall> {
  static Volume of(Part part, auto... arguments) { return Allgather::of(part, arguments...); }
};

struct Alltoallv : Is<CollectiveOp::alltoallv> {
  static Volume of(Part part, const void* out, const auto* out_counts, const auto*,
                   MPI_Datatype out_type, void*, const auto* in_counts, const auto*,
                   MPI_Datatype in_type, auto...) {
    const std::uint64_t received = bytes_of(part.total(in_counts, out), in_type);
    return {out == MPI_IN_PLACE ? received : bytes_of(part.total(out_counts, out), out_type),
            received};
  }
};

struct Alltoallw : Is<CollectiveOp::alltoallw> {
  static Volume of(Part part, const void* out, const auto* out_counts, const auto*,
                   const MPI_Datatype* out_types, void*, const auto* in_counts, const auto*,
                   const MPI_Datatype* in_types, auto...) {
    Volume volume;
    for (int peer = 0; peer < part.communicator.peers; ++peer) {
      if (out != MPI_IN_PLACE || peer != part.rank()) {
        const std::uint64_t received = bytes_of(in_counts[peer], in_types[peer]);
        volume.received += received;
        volume.sent += out == MPI_IN_PLACE ? received : bytes_of(out_counts[peer], out_types[peer]);
      }
    }
    return volume;
  }
};

struct ReduceScatter : Is<CollectiveOp::reduce_scatter> {
  static Volume of(Part part, const void* out, void*, const auto* counts, MPI_Datatype type,
                   auto...) {
    // On an inter-communicator the counts are those of the rank's own group.
    const MPI_Count own = counts[part.rank()];
    const MPI_Count all = std::accumulate(counts, counts + part.communicator.size, MPI_Count{0});
    return {bytes_of(all - (out == MPI_IN_PLACE ? own : 0), type),
            part.partners(out) * bytes_of(own, type)};
  }
};

struct ReduceScatterBlock : Is<CollectiveOp::reduce_scatter_block> {
  static Volume of(Part part, auto... arguments) { return Allreduce::of(part, arguments...); }
};

template <CollectiveOp Op>
struct Prefix : Is<Op> {
  static Volume of(Part part, const void* out, void*, MPI_Count count, MPI_Datatype type, auto...) {
    const std::uint64_t own = Op == CollectiveOp::scan && out != MPI_IN_PLACE ? 1 : 0;
    const auto before = static_cast<std::uint64_t>(part.rank());
    const std::uint64_t bytes = bytes_of(count, type);
    return {(part.partners() - 1 - before + own) * bytes, (before + own) * bytes};
  }
};

using Scan = Prefix<CollectiveOp::scan>;
using Exscan = Prefix<CollectiveOp::exscan>;

}  // namespace landfall::tracer::volume
