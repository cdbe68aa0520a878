#include "tracer/clock_sync.hpp"

#include <algorithm>
#include <span>
#include <unordered_set>

#include "tracer/clock.hpp"

namespace landfall::tracer {
namespace {

/// The first trips open a connection, and a few more meet an interrupt.
constexpr int round_trips = 24;

std::int64_t read(journal::ClockMap& map) {
  return static_cast<std::int64_t>(map(now()));
}

void measure(const Team& world, int partner, journal::HostClock& clock) {
  journal::ClockMap map(clock);
  const auto partner_error = world.receive<std::uint64_t>(partner);
  std::vector<journal::RoundTrip> trips(round_trips);
  for (journal::RoundTrip& trip : trips) {
    trip.sent_ns = read(map);
    world.send(std::int64_t{0}, partner);
    trip.answer_ns = world.receive<std::int64_t>(partner);
    trip.received_ns = read(map);
  }
  journal::align(clock, trips, partner_error);
}

void answer(const Team& world, int partner, const journal::HostClock& clock) {
  journal::ClockMap map(clock);
  world.send(clock.error_ns, partner);
  for (int trip = 0; trip < round_trips; ++trip) {
    world.receive<std::int64_t>(partner);
    world.send(read(map), partner);
  }
}

/// In each round, every host that already knows its offset tells one more. `hosts` are the ranks
/// that speak for them.
void synchronize_hosts(const Team& world, const std::vector<int>& hosts,
                       journal::HostClock& clock) {
  const auto own =
      static_cast<std::size_t>(std::find(hosts.begin(), hosts.end(), world.rank()) - hosts.begin());
  for (std::size_t known = 1; known < hosts.size(); known *= 2) {
    if (own < known && own + known < hosts.size()) {
      answer(world, hosts[own + known], clock);
    } else if (own >= known && own < 2 * known) {
      measure(world, hosts[own - known], clock);
    }
  }
  clock.error_ns += journal::drift_allowance_ns(clock);
}

}  // namespace

journal::HostClock synchronize_clocks(const Team& world, const Membership& member) {
  std::vector<int> hosts;
  std::vector<int> own_host;
  std::unordered_set<std::uint64_t> seen;
  int rank = 0;
  for (const std::uint64_t domain : world.gather_to_all(member.clock_domain)) {
    if (seen.insert(domain).second) {
      hosts.push_back(rank);
    }
    if (domain == member.clock_domain) {
      own_host.push_back(rank);
    }
    ++rank;
  }
  if (world.rank() != own_host.front()) {
    return world.receive<journal::HostClock>(own_host.front());
  }
  journal::HostClock clock{member.clock_pairs};
  synchronize_hosts(world, hosts, clock);
  for (const int neighbour : std::span(own_host).subspan(1)) {
    world.send(clock, neighbour);
  }
  return clock;
}

}  // namespace landfall::tracer
