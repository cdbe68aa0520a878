// MPI's matching, and its eager and rendezvous protocols. Data moves without the ranks' help, as
// with a network card that offloads both, so no transfer ever stalls.
#pragma once

#include <deque>
#include <memory>
#include <optional>
#include <vector>

#include "tests/cluster/simulator/network.hpp"
#include "tests/cluster/simulator/record.hpp"

namespace landfall::cluster {

/// One side of a message.
struct Operation {
  /// A receive's gets its peer and size from the message that it matches.
  Envelope envelope;
  double posted = 0;
  /// When the data had arrived, or had left the send's buffer.
  std::optional<double> done;
  Network::Action on_done;
};

using OperationPointer = std::shared_ptr<Operation>;

/// Operations are posted at the network's present time. `from` and `to` are in MPI_COMM_WORLD.
class Messages {
 public:
  Messages(const Machine& machine, Network& network);

  /// `source` is the sender's rank in the communicator.
  OperationPointer send(int from, int to, int source, const Envelope& envelope);
  OperationPointer receive(int to, const Envelope& envelope);

 private:
  struct Message {
    int from_host;
    int to_host;
    Envelope envelope;  ///< As its receiver sees it.
    OperationPointer send;
    OperationPointer receive;
    bool has_arrived = false;
  };
  using MessagePointer = std::shared_ptr<Message>;

  struct Queues {
    std::deque<OperationPointer> posted;
    std::deque<MessagePointer> unexpected;
  };

  void match(const MessagePointer& message, const OperationPointer& receive);
  void move(const MessagePointer& message);
  void finish(Operation& operation);

  const Machine& machine_;
  Network& network_;
  std::vector<Queues> queues_;
};

}  // namespace landfall::cluster
