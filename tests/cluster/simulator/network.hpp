// The simulated clock, and the links between hosts.
//
// SimGrid shares each link among the transfers that cross it, with max-min fairness. Whatever
// shares nothing is timed here, which is many times quicker: latencies, copies within a host, and
// messages too small to fill a link.
#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <vector>

#include "tests/cluster/simulator/scenario.hpp"

namespace landfall::cluster {

/// The bytes that have crossed a link.
struct Traffic {
  Bytes out = 0;
  Bytes in = 0;
};

/// SimGrid allows one of these in the life of a process.
class Network {
 public:
  using Action = std::function<void()>;

  explicit Network(const Machine& machine);
  ~Network();

  double now() const { return now_; }
  /// Actions for the same time run in the order in which they were given.
  void at(double time, Action action);
  /// Returns when no action and no transfer is left.
  void run();

  double latency(int from_host, int to_host) const;
  void transfer(int from_host, int to_host, Bytes bytes, Action on_arrival);

  const std::vector<Traffic>& traffic_of_hosts() const { return traffic_of_hosts_; }
  const std::vector<Traffic>& traffic_of_racks() const { return traffic_of_racks_; }

 private:
  struct Due {
    double time;
    std::uint64_t order;
    Action action;
  };
  struct Flows;

  int rack_of(int host) const { return host / machine_.hosts_per_rack; }
  void build_platform();
  void start_flow(int from_host, int to_host, Bytes bytes, Action on_arrival);
  void run_actions(double until);
  void wake_at(double time);

  const Machine& machine_;
  double now_ = 0;
  std::uint64_t actions_given_ = 0;
  std::vector<Due> heap_;
  std::unique_ptr<Flows> flows_;
  std::vector<Traffic> traffic_of_hosts_;
  std::vector<Traffic> traffic_of_racks_;
};

}  // namespace landfall::cluster
