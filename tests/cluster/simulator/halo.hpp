// The exchange between neighbours in a grid of ranks, in the styles that programs use.
#pragma once

#include <functional>
#include <optional>
#include <vector>

#include "tests/cluster/simulator/rank.hpp"

namespace landfall::cluster {

/// Direction 2d goes up dimension d, and 2d + 1 goes down. A message's tag is its direction.
class Halo {
 public:
  explicit Halo(Rank& rank);

  int coordinate(int dimension) const;
  /// Empty beyond the edge of a grid that is not periodic.
  std::optional<int> neighbour(int direction) const;
  /// The ranks that differ from this one only in `dimension`, and this one.
  Members line(int dimension) const;

  /// Exchanges with all neighbours, in Program::style:
  /// - "waitall" and "overlap": Irecv and Isend for each, then Waitall;
  /// - "wait_each": the same, with a Wait for each request;
  /// - "sendrecv": one direction after another;
  /// - "blocking": likewise with Send and Recv, and the even ranks send first.
  void exchange(Bytes bytes);

  /// The two halves of a nonblocking exchange, for a program that computes between them.
  void post(Bytes bytes);
  void finish();

 private:
  int directions() const { return 2 * static_cast<int>(program_.grid.size()); }
  int stride(int dimension) const;
  void shift(int direction, Bytes bytes);

  Rank& rank_;
  const Program& program_;
  std::vector<Request> requests_;
};

}  // namespace landfall::cluster
