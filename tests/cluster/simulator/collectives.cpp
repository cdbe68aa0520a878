#include "tests/cluster/simulator/collectives.hpp"

#include <bit>
#include <map>
#include <optional>
#include <string_view>

namespace landfall::cluster {
namespace {

using Algorithm = void (*)(Rank&, const Communicator&, Bytes);
using AlgorithmsByName = std::map<std::string_view, Algorithm>;

/// Every member may call this, and those that are neither `from` nor `to` do nothing.
void pass(Rank& rank, const Communicator& group, int from, int to, Bytes bytes) {
  if (group.rank == from) {
    rank.exchange_inside(group, to, std::nullopt, bytes);
  } else if (group.rank == to) {
    rank.exchange_inside(group, std::nullopt, from, bytes);
  }
}

void linear_gather(Rank& rank, const Communicator& group, Bytes bytes) {
  for (int member = 1; member < group.size; ++member) {
    if (group.rank == 0 || group.rank == member) {
      pass(rank, group, member, 0, bytes);
    }
  }
}

void linear_scatter(Rank& rank, const Communicator& group, Bytes bytes) {
  for (int member = 1; member < group.size; ++member) {
    if (group.rank == 0 || group.rank == member) {
      pass(rank, group, 0, member, bytes);
    }
  }
}

int power_of_two_within(int size) {
  return static_cast<int>(std::bit_floor(static_cast<unsigned>(size)));
}

void binomial_bcast(Rank& rank, const Communicator& group, Bytes bytes) {
  for (int distance = power_of_two_within(group.size); distance > 0; distance /= 2) {
    const int parent = group.rank - group.rank % (2 * distance);
    if (parent + distance < group.size) {
      pass(rank, group, parent, parent + distance, bytes);
    }
  }
}

/// Where the size is no power of two, the first ranks join in pairs until it is.
void recursive_doubling(Rank& rank, const Communicator& group, Bytes bytes) {
  const int active = power_of_two_within(group.size);
  const int pairs = group.size - active;
  const bool is_paired = group.rank < 2 * pairs;
  const int even = group.rank & ~1;
  if (is_paired) {
    pass(rank, group, even, even + 1, bytes);
  }
  if (!is_paired || group.rank != even) {
    const int place = is_paired ? group.rank / 2 : group.rank - pairs;
    for (int distance = 1; distance < active; distance *= 2) {
      const int other = place ^ distance;
      const int partner = other < pairs ? 2 * other + 1 : other + pairs;
      rank.exchange_inside(group, partner, partner, bytes);
    }
  }
  if (is_paired) {
    pass(rank, group, even + 1, even, bytes);
  }
}

void linear_allreduce(Rank& rank, const Communicator& group, Bytes bytes) {
  linear_gather(rank, group, bytes);
  binomial_bcast(rank, group, bytes);
}

void chain_allreduce(Rank& rank, const Communicator& group, Bytes bytes) {
  if (group.rank + 1 < group.size) {
    pass(rank, group, group.rank + 1, group.rank, bytes);
  }
  if (group.rank > 0) {
    pass(rank, group, group.rank, group.rank - 1, bytes);
  }
  binomial_bcast(rank, group, bytes);
}

void pairwise_alltoall(Rank& rank, const Communicator& group, Bytes bytes) {
  for (int distance = 1; distance < group.size; ++distance) {
    rank.exchange_inside(group, (group.rank + distance) % group.size,
                         (group.rank + group.size - distance) % group.size, bytes);
  }
}

void alltoall_through_root(Rank& rank, const Communicator& group, Bytes bytes) {
  linear_gather(rank, group, bytes * group.size);
  linear_scatter(rank, group, bytes * group.size);
}

}  // namespace

void barrier(Rank& rank, const Communicator& communicator) {
  recursive_doubling(rank, communicator, 0);
}

void run_allreduce(Rank& rank, const Communicator& communicator, Bytes bytes) {
  static const AlgorithmsByName algorithms{{"recursive_doubling", recursive_doubling},
                                           {"linear", linear_allreduce},
                                           {"chain", chain_allreduce}};
  algorithms.at(rank.scenario().algorithms.allreduce)(rank, communicator, bytes);
}

void run_bcast(Rank& rank, const Communicator& communicator, Bytes bytes) {
  static const AlgorithmsByName algorithms{{"binomial", binomial_bcast},
                                           {"linear", linear_scatter}};
  algorithms.at(rank.scenario().algorithms.bcast)(rank, communicator, bytes);
}

void run_alltoall(Rank& rank, const Communicator& communicator, Bytes bytes) {
  static const AlgorithmsByName algorithms{{"pairwise", pairwise_alltoall},
                                           {"through_root", alltoall_through_root}};
  algorithms.at(rank.scenario().algorithms.alltoall)(rank, communicator, bytes);
}

}  // namespace landfall::cluster
