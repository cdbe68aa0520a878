// All that decides one simulated run. Times are seconds, and bandwidths bytes a second.
#pragma once

#include <cstdint>
#include <set>
#include <string>
#include <vector>

namespace landfall::cluster {

using Bytes = std::uint64_t;

/// Hosts hang on their rack's switch, and the racks' uplinks on one that never limits them.
struct Machine {
  std::vector<std::string> host_names;
  int cores_per_host = 1;
  int hosts_per_rack = 1;
  std::vector<int> host_of_rank;
  std::vector<int> core_of_rank;

  std::vector<double> link_bandwidths;    ///< Of each host, in each direction.
  std::vector<double> uplink_bandwidths;  ///< Of each rack.
  double memory_bandwidth = 0;            ///< Of each copy within a host; these share nothing.
  double link_latency = 0;                ///< A message between hosts crosses two links,
  double uplink_latency = 0;              ///< and between racks two uplinks too.
  double memory_latency = 0;

  double overhead = 0;    ///< What a rank spends on each message that it sends or receives.
  double call_gap = 0;    ///< The program's own time before each call.
  Bytes eager_limit = 0;  ///< A larger message waits for its receive.
};

/// Each is the greatest share by which a time grows.
struct Noise {
  std::uint64_t seed = 0;
  double of_stretch = 0;  ///< Drawn for each stretch of computing.
  double of_rank = 0;     ///< Drawn once for each rank,
  double of_host = 0;     ///< and for each host.
  double of_call = 0;     ///< Drawn for each overhead and each gap.
  /// With a long tail, `of_stretch` has the same mean, but is exponential and not uniform.
  bool has_long_tail = false;
};

struct Program {
  std::string name;
  std::string style;      ///< How neighbours exchange: see halo.hpp.
  std::vector<int> grid;  ///< The ranks in each dimension. The first varies fastest.
  bool is_periodic = false;
  int steps = 0;
  double work = 0;  ///< A rank's computing in one step.
  Bytes bytes = 0;  ///< The size of its main messages.
  int rounds = 1;   ///< How often it does each of its exchanges.
  /// Its inner count: levels of a multigrid, blocks of a sweep, tasks for each worker.
  int parts = 1;
  double second_share = 0;  ///< The share of the work that lies in its second function.
  int reductions = 1;       ///< In each step.
  Bytes reduced_bytes = 8;
};

/// Computing takes `factor` times as long, and `growth` more with each step.
struct Slowing {
  std::set<int> ranks;
  std::string function;  ///< Empty for all.
  int first_step = 0;    ///< Steps count from 1.
  double factor = 1;
  double growth = 0;
};

struct Pauses {
  double chance = 0;  ///< For each rank in each step.
  double seconds = 0;
};

/// A phase near the end of each step, in which `seconds` of work are done for each rank.
struct Turns {
  /// Empty for no such phase. The root does the work in "gather", "scatter" and "serve", and the
  /// holder of a token in "token". With "at_once", each rank does its own and sends nothing.
  std::string pattern;
  std::string function;
  int root = 0;
  Bytes bytes = 0;
  double seconds = 0;
};

/// The names are in collectives.hpp.
struct Algorithms {
  std::string allreduce;
  std::string alltoall;
  std::string bcast;
};

struct Scenario {
  Machine machine;
  Noise noise;
  Program program;
  std::vector<Slowing> slowings;
  Pauses pauses;
  Turns turns;
  Algorithms algorithms;

  int ranks() const { return static_cast<int>(machine.host_of_rank.size()); }
};

}  // namespace landfall::cluster
