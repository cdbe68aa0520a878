// What a simulated rank did, from which either form of archive is written.
#pragma once

#include <otf2/OTF2_Events.h>

#include <cstdint>
#include <string_view>
#include <vector>

#include "tests/cluster/simulator/scenario.hpp"

namespace landfall::cluster {

inline constexpr int any_source = -1;
inline constexpr int no_root = -1;

struct Envelope {
  int communicator = 0;  ///< 0 is MPI_COMM_WORLD.
  int peer = 0;          ///< A rank in that communicator; a collective's root.
  int tag = 0;
  Bytes bytes = 0;
};

struct RankEvent {
  enum class Type : std::uint8_t {
    enter_function,
    leave_function,
    enter_call,
    leave_call,
    sent,
    received,
    send_posted,
    receive_posted,
    send_reported,
    receive_reported,
    collective_begun,
    collective_ended,
  };

  Type type;
  double time = 0;
  std::string_view name;  ///< Of what is entered.
  int line = 0;           ///< Where its caller calls it.
  bool is_from_any_source = false;
  OTF2_CollectiveOp operation = 0;
  Envelope envelope;
  Bytes bytes_received = 0;  ///< By a collective.
  std::uint64_t request = 0;
  double completed = 0;
};

struct Record {
  std::vector<RankEvent> events;
  // The rank's own clocks.
  double init_returned = 0;
  double finalize_entered = 0;
  double computing = 0;  ///< All of its time between those two that was outside MPI.
};

/// A communicator's ranks in MPI_COMM_WORLD.
using Members = std::vector<int>;

struct Run {
  std::vector<Record> records;
  std::vector<Members> communicators;
};

}  // namespace landfall::cluster
