#include "tests/cluster/simulator/messages.hpp"

#include <algorithm>
#include <utility>

namespace landfall::cluster {
namespace {

bool accepts(const Envelope& receive, const Envelope& message) {
  return receive.communicator == message.communicator && receive.tag == message.tag &&
         (receive.peer == any_source || receive.peer == message.peer);
}

/// Removes and returns the oldest entry that fits, or null.
template <class Pointer, class Fits>
Pointer take_first(std::deque<Pointer>& queue, Fits fits) {
  const auto found = std::ranges::find_if(queue, fits);
  if (found == queue.end()) {
    return nullptr;
  }
  Pointer entry = std::move(*found);
  queue.erase(found);
  return entry;
}

}  // namespace

Messages::Messages(const Machine& machine, Network& network)
    : machine_(machine), network_(network), queues_(machine.host_of_rank.size()) {}

OperationPointer Messages::send(int from, int to, int source, const Envelope& envelope) {
  auto send = std::make_shared<Operation>(Operation{envelope, network_.now()});
  const auto message = std::make_shared<Message>(
      Message{machine_.host_of_rank[from], machine_.host_of_rank[to], envelope, send});
  message->envelope.peer = source;
  if (envelope.bytes <= machine_.eager_limit) {
    finish(*send);
    move(message);
  }
  const OperationPointer receive = take_first(queues_[to].posted, [&](const auto& posted) {
    return accepts(posted->envelope, message->envelope);
  });
  if (receive) {
    match(message, receive);
  } else {
    queues_[to].unexpected.push_back(message);
  }
  return send;
}

OperationPointer Messages::receive(int to, const Envelope& envelope) {
  auto receive = std::make_shared<Operation>(Operation{envelope, network_.now()});
  const MessagePointer message = take_first(queues_[to].unexpected, [&](const auto& unexpected) {
    return accepts(envelope, unexpected->envelope);
  });
  if (message) {
    match(message, receive);
  } else {
    queues_[to].posted.push_back(receive);
  }
  return receive;
}

void Messages::match(const MessagePointer& message, const OperationPointer& receive) {
  message->receive = receive;
  receive->envelope = message->envelope;
  if (message->has_arrived) {
    finish(*receive);
  } else if (!message->send->done) {
    const double announced =
        message->send->posted + network_.latency(message->from_host, message->to_host);
    network_.at(std::max(announced, network_.now()), [this, message] { move(message); });
  }
}

void Messages::move(const MessagePointer& message) {
  network_.transfer(message->from_host, message->to_host, message->envelope.bytes, [this, message] {
    message->has_arrived = true;
    if (message->receive) {
      finish(*message->receive);
    }
    if (!message->send->done) {
      finish(*message->send);
    }
  });
}

void Messages::finish(Operation& operation) {
  operation.done = network_.now();
  if (operation.on_done) {
    std::exchange(operation.on_done, nullptr)();
  }
}

}  // namespace landfall::cluster
