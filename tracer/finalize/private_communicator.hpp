// A private communicator of all ranks, for the tracer's messages in MPI_Finalize.
//
// It uses none of the library's collectives, whose algorithms the user can choose: every exchange
// follows a binomial tree, so a rank's peers and the rounds grow with the logarithm of the size.
#pragma once

#include <string>
#include <vector>

#include "formats/journal/layout/packing.hpp"
#include "tracer/finalize/binomial_tree.hpp"
#include "tracer/library/mpi.hpp"

namespace landfall::tracer {

class PrivateCommunicator {
 public:
  /// Why this rank must not try to make one of `size` ranks; empty if it may.
  static std::string obstacle(std::uint32_t size);

  /// Collective: make it only once all ranks are known to do the same. The result is not usable if
  /// the program has left MPI no communicator to spare.
  PrivateCommunicator();
  PrivateCommunicator(const PrivateCommunicator&) = delete;
  PrivateCommunicator& operator=(const PrivateCommunicator&) = delete;
  ~PrivateCommunicator();

  bool is_usable() const { return !tree_.is_empty(); }
  /// The tree of all ranks.
  const BinomialTree& tree() const { return tree_; }
  int rank() const { return tree_.own(); }

  template <class T>
  void send(const T& value, int to) const {
    send_bytes(journal::pack(value), to);
  }

  template <class T>
  T receive(int from) const {
    return journal::unpack<T>(receive_bytes(from));
  }

  /// Returns the root's value on every rank of `tree`.
  template <class T>
  T broadcast(const BinomialTree& tree, T value) const {
    if (!tree.is_root()) {
      value = receive<T>(tree.parent());
    }
    for (const int child : tree.largest_first()) {
      send(value, child);
    }
    return value;
  }

  /// Gives the first rank every rank's value, in order.
  template <class T>
  std::vector<T> gather(const T& value) const {
    std::vector<T> values{value};
    for (const int child : tree_.children()) {
      const auto theirs = receive<std::vector<T>>(child);
      values.insert(values.end(), theirs.begin(), theirs.end());
    }
    if (!tree_.is_root()) {
      send(values, tree_.parent());
    }
    return values;
  }

 private:
  void send_bytes(const std::string& bytes, int to) const;
  std::string receive_bytes(int from) const;

  MPI_Comm handle_ = MPI_COMM_NULL;
  BinomialTree tree_;
};

/// Lets MPI progress the program's messages, as its own MPI_Finalize would. It sends nothing.
void drive_progress();

}  // namespace landfall::tracer
