#include "tracer/finalize/clock_sync.hpp"

#include <unordered_set>

#include "tracer/clock.hpp"

namespace landfall::tracer {
namespace {

/// Only the quickest trip counts. The first ones open a connection, and a few more are interrupted.
constexpr int round_trips = 24;

std::int64_t read(journal::ClockMap& map) {
  return static_cast<std::int64_t>(map(now()));
}

void measure(const PrivateCommunicator& world, int partner, journal::HostClock& clock) {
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

void answer(const PrivateCommunicator& world, int partner, const journal::HostClock& clock) {
  journal::ClockMap map(clock);
  world.send(clock.error_ns, partner);
  for (int trip = 0; trip < round_trips; ++trip) {
    world.receive<std::int64_t>(partner);
    world.send(read(map), partner);
  }
}

/// A host learns its offset from its parent, and then tells its children theirs.
void synchronize_hosts(const PrivateCommunicator& world, const BinomialTree& hosts,
                       journal::HostClock& clock) {
  if (!hosts.is_root()) {
    measure(world, hosts.parent(), clock);
  }
  for (const int child : hosts.largest_first()) {
    answer(world, child, clock);
  }
  clock.error_ns += journal::drift_allowance_ns(clock);
}

}  // namespace

journal::HostClock synchronize_clocks(const PrivateCommunicator& world, const Membership& member) {
  std::vector<int> hosts;
  std::vector<int> own_host;
  std::unordered_set<std::uint64_t> seen;
  int rank = 0;
  for (const std::uint64_t domain :
       world.broadcast(world.tree(), world.gather(member.clock_domain))) {
    if (seen.insert(domain).second) {
      hosts.push_back(rank);
    }
    if (domain == member.clock_domain) {
      own_host.push_back(rank);
    }
    ++rank;
  }
  journal::HostClock clock{member.clock_pairs};
  if (world.rank() == own_host.front()) {
    synchronize_hosts(world, BinomialTree(hosts, world.rank()), clock);
  }
  return world.broadcast(BinomialTree(own_host, world.rank()), clock);
}

}  // namespace landfall::tracer
