// The point-to-point messages of a sweep. They have a communicator apart from that of the rounds.
#pragma once

#include <mpi.h>

#include <cstdint>
#include <deque>
#include <limits>
#include <numeric>
#include <optional>
#include <vector>

#include "shards/backend.hpp"

namespace landfall::shards::mpi {

/// Summed over all processes, the two are equal when no message is under way.
struct MessageCounts {
  std::uint64_t posted = 0;
  std::uint64_t taken = 0;

  friend bool operator==(MessageCounts, MessageCounts) = default;
};

class PointToPoint {
 public:
  /// Collective.
  explicit PointToPoint(std::size_t processes) : posted_to_(processes) {
    MPI_Comm_dup(MPI_COMM_WORLD, &communicator_);
  }

  MessageCounts counts() const { return counts_; }

  void post(model::ShardId to, Bytes message) {
    if (message.size() > std::numeric_limits<int>::max()) {
      throw std::length_error("a process has over 2 GB for another at once: use more processes");
    }
    constexpr std::size_t most_untested = 16;
    for (int done = 1; done != 0 && outgoing_.size() > most_untested;) {
      MPI_Test(&outgoing_.front().request, &done, MPI_STATUS_IGNORE);
      if (done != 0) {
        outgoing_.pop_front();
      }
    }
    Outgoing& sent = outgoing_.emplace_back(Outgoing{std::move(message)});
    MPI_Isend(sent.message.data(), static_cast<int>(sent.message.size()), MPI_BYTE,
              static_cast<int>(to.index()), tag_, communicator_, &sent.request);
    ++posted_to_[to];
    ++counts_.posted;
  }

  /// A message of the present sweep, if one has come.
  std::optional<Bytes> take() { return take(tag_); }

  /// Another process may have begun the next sweep before this one knows that the last has ended,
  /// so consecutive sweeps have different tags.
  void end_sweep() { tag_ = 1 - tag_; }

  /// Takes the messages that a failure has left, so that MPI can be finalized. Collective.
  void close() {
    std::uint64_t all = 0;
    MPI_Reduce_scatter_block(posted_to_.data(), &all, 1, MPI_UINT64_T, MPI_SUM, communicator_);
    while (counts_.taken < all) {
      take(MPI_ANY_TAG);
    }
    for (Outgoing& sent : outgoing_) {
      MPI_Wait(&sent.request, MPI_STATUS_IGNORE);
    }
    MPI_Comm_free(&communicator_);
  }

 private:
  struct Outgoing {
    Bytes message;
    MPI_Request request = MPI_REQUEST_NULL;
  };

  std::optional<Bytes> take(int tag) {
    int found = 0;
    MPI_Message matched = MPI_MESSAGE_NULL;
    MPI_Status status;
    // MPI may make progress only after a probe has found nothing, so a second one can succeed.
    for (int probe = 0; probe < 2 && found == 0; ++probe) {
      MPI_Improbe(MPI_ANY_SOURCE, tag, communicator_, &found, &matched, &status);
    }
    if (found == 0) {
      return std::nullopt;
    }
    int size = 0;
    MPI_Get_count(&status, MPI_BYTE, &size);
    Bytes message(static_cast<std::size_t>(size), '\0');
    MPI_Mrecv(message.data(), size, MPI_BYTE, &matched, MPI_STATUS_IGNORE);
    ++counts_.taken;
    return message;
  }

  MPI_Comm communicator_ = MPI_COMM_NULL;
  int tag_ = 0;
  std::deque<Outgoing> outgoing_;
  PerShard<std::uint64_t> posted_to_;
  MessageCounts counts_;
};

}  // namespace landfall::shards::mpi
