#include "tests/cluster/simulator/network.hpp"

#include <algorithm>
#include <cmath>
#include <simgrid/kernel/Timer.hpp>
#include <simgrid/s4u/Comm.hpp>
#include <simgrid/s4u/Engine.hpp>
#include <simgrid/s4u/Host.hpp>
#include <simgrid/s4u/Link.hpp>
#include <simgrid/s4u/NetZone.hpp>
#include <string>
#include <tuple>
#include <unordered_map>
#include <utility>

namespace landfall::cluster {
namespace {

namespace s4u = simgrid::s4u;
using simgrid::kernel::timer::Timer;

/// SimGrid shares the links anew whenever a flow starts or ends, which is most of a simulation's
/// cost. So in a busy network, flows start together at ticks. A tick is at most this share of the
/// time that a flow would take if it were alone.
constexpr double tick_share = 0.25;
/// With fewer flows than this, sharing is cheap and they start at once.
constexpr std::size_t flows_of_a_busy_network = 16;

constexpr auto is_later = [](const auto& a, const auto& b) {
  return std::tie(a.time, a.order) > std::tie(b.time, b.order);
};

/// Both directions of a cable.
struct Duplex {
  s4u::LinkInRoute out;
  s4u::LinkInRoute in;
};

std::vector<Duplex> create_links(s4u::NetZone& zone, const std::string& kind,
                                 const std::vector<double>& bandwidths) {
  std::vector<Duplex> links;
  for (const double bandwidth : bandwidths) {
    const s4u::Link* link =
        zone.create_split_duplex_link(kind + std::to_string(links.size()), bandwidth);
    links.push_back(
        {{link, s4u::LinkInRoute::Direction::UP}, {link, s4u::LinkInRoute::Direction::DOWN}});
  }
  return links;
}

}  // namespace

struct Network::Flows {
  struct Flow {
    s4u::CommPtr communication;
    Action on_arrival;
    double latency;
  };

  s4u::Engine engine{"cluster"};
  std::vector<s4u::Host*> hosts;
  std::unordered_map<const s4u::Activity*, Flow> under_way;
  Timer* timer = nullptr;
  /// SimGrid's clock runs only while flows are under way. This is how far it is behind.
  double lag = 0;
};

Network::Network(const Machine& machine)
    : machine_(machine),
      flows_(std::make_unique<Flows>()),
      traffic_of_hosts_(machine.link_bandwidths.size()),
      traffic_of_racks_(machine.uplink_bandwidths.size()) {
  xbt_log_control_set("root.thres:error");
  for (const char* setting :
       {"network/model:CM02", "network/crosstraffic:0", "network/TCP-gamma:0"}) {
    s4u::Engine::set_config(setting);
  }
  build_platform();
  s4u::Activity::on_completion_cb([this](const s4u::Activity& activity) {
    // SimGrid is still using the activity, so the rest is left to an action.
    const double ended = s4u::Engine::get_clock() + flows_->lag;
    at(ended, [this, key = &activity] {
      if (auto flow = flows_->under_way.extract(key)) {
        at(now_ + flow.mapped().latency, std::move(flow.mapped().on_arrival));
      }
    });
    wake_at(ended);
  });
}

Network::~Network() = default;

void Network::build_platform() {
  s4u::NetZone& zone = *s4u::create_full_zone("cluster");
  const std::vector<Duplex> links = create_links(zone, "host", machine_.link_bandwidths);
  const std::vector<Duplex> uplinks = create_links(zone, "rack", machine_.uplink_bandwidths);
  // An uplink that can carry all that its hosts send stays out of the routes, where it would only
  // tie more flows together.
  std::vector<double> demands(uplinks.size());
  const int hosts = static_cast<int>(links.size());
  for (int host = 0; host < hosts; ++host) {
    flows_->hosts.push_back(zone.create_host(machine_.host_names.at(host), 1.0));
    demands.at(rack_of(host)) += machine_.link_bandwidths[host];
  }
  const auto can_limit = [&](int rack) { return machine_.uplink_bandwidths[rack] < demands[rack]; };
  for (int from = 0; from < hosts; ++from) {
    for (int to = 0; to < hosts; ++to) {
      std::vector<s4u::LinkInRoute> route{links[from].out};
      if (rack_of(from) != rack_of(to) && can_limit(rack_of(from))) {
        route.push_back(uplinks[rack_of(from)].out);
      }
      if (rack_of(from) != rack_of(to) && can_limit(rack_of(to))) {
        route.push_back(uplinks[rack_of(to)].in);
      }
      route.push_back(links[to].in);
      zone.add_route(flows_->hosts[from]->get_netpoint(), flows_->hosts[to]->get_netpoint(),
                     nullptr, nullptr, route, false);
    }
  }
  zone.seal();
}

void Network::at(double time, Action action) {
  heap_.push_back({time, actions_given_++, std::move(action)});
  std::ranges::push_heap(heap_, is_later);
}

void Network::run() {
  wake_at(0);
  flows_->engine.run();
}

/// Runs the actions that no flow can end before, and leaves the next one to a timer of SimGrid's.
void Network::run_actions(double until) {
  while (!heap_.empty()) {
    if (!flows_->under_way.empty() && heap_.front().time > std::max(until, now_)) {
      return wake_at(heap_.front().time);
    }
    std::ranges::pop_heap(heap_, is_later);
    const Due due = std::move(heap_.back());
    heap_.pop_back();
    now_ = std::max(now_, due.time);
    due.action();
  }
}

void Network::wake_at(double time) {
  if (flows_->timer != nullptr) {
    flows_->timer->remove();
  }
  flows_->timer = Timer::set(std::max(time - flows_->lag, s4u::Engine::get_clock()), [this, time] {
    flows_->timer = nullptr;
    run_actions(time);
  });
}

double Network::latency(int from_host, int to_host) const {
  if (from_host == to_host) {
    return machine_.memory_latency;
  }
  const bool leaves_rack = rack_of(from_host) != rack_of(to_host);
  return 2 * (machine_.link_latency + (leaves_rack ? machine_.uplink_latency : 0));
}

void Network::transfer(int from_host, int to_host, Bytes bytes, Action on_arrival) {
  const double delay = latency(from_host, to_host);
  const auto size = static_cast<double>(bytes);
  if (from_host == to_host) {
    return at(now_ + delay + size / machine_.memory_bandwidth, std::move(on_arrival));
  }
  traffic_of_hosts_[from_host].out += bytes;
  traffic_of_hosts_[to_host].in += bytes;
  double bandwidth =
      std::min(machine_.link_bandwidths[from_host], machine_.link_bandwidths[to_host]);
  if (rack_of(from_host) != rack_of(to_host)) {
    traffic_of_racks_[rack_of(from_host)].out += bytes;
    traffic_of_racks_[rack_of(to_host)].in += bytes;
    bandwidth = std::min({bandwidth, machine_.uplink_bandwidths[rack_of(from_host)],
                          machine_.uplink_bandwidths[rack_of(to_host)]});
  }
  const double alone = size / bandwidth;
  // Even one of these from each core would not take as long as the latency.
  if (alone * machine_.cores_per_host <= delay) {
    return at(now_ + delay + alone, std::move(on_arrival));
  }
  if (flows_->under_way.size() < flows_of_a_busy_network) {
    return start_flow(from_host, to_host, bytes, std::move(on_arrival));
  }
  const double tick = std::exp2(std::floor(std::log2(alone * tick_share)));
  at(std::ceil(now_ / tick) * tick, [=, this, on_arrival = std::move(on_arrival)]() mutable {
    start_flow(from_host, to_host, bytes, std::move(on_arrival));
  });
}

void Network::start_flow(int from_host, int to_host, Bytes bytes, Action on_arrival) {
  if (flows_->under_way.empty()) {
    flows_->lag = now_ - s4u::Engine::get_clock();
  }
  const s4u::CommPtr flow =
      s4u::Comm::sendto_async(flows_->hosts[from_host], flows_->hosts[to_host], bytes);
  flows_->under_way[flow.get()] = {flow, std::move(on_arrival), latency(from_host, to_host)};
}

}  // namespace landfall::cluster
