#include "tracer/clock_sync.hpp"

#include <climits>

#include "tracer/clock.hpp"

namespace landfall::tracer {
namespace {

/// The first trips open a connection, and a few more meet an interrupt.
constexpr int round_trips = 24;

std::int64_t read(journal::ClockMap& map) {
  return static_cast<std::int64_t>(map(now()));
}

void measure(const Team& hosts, int partner, journal::HostClock& clock) {
  journal::ClockMap map(clock);
  const auto partner_error = hosts.receive<std::uint64_t>(partner);
  std::vector<journal::RoundTrip> trips(round_trips);
  for (journal::RoundTrip& trip : trips) {
    trip.sent_ns = read(map);
    hosts.send(std::int64_t{0}, partner);
    trip.answer_ns = hosts.receive<std::int64_t>(partner);
    trip.received_ns = read(map);
  }
  journal::align(clock, trips, partner_error);
}

void answer(const Team& hosts, int partner, const journal::HostClock& clock) {
  journal::ClockMap map(clock);
  hosts.send(clock.error_ns, partner);
  for (int trip = 0; trip < round_trips; ++trip) {
    hosts.receive<std::int64_t>(partner);
    hosts.send(read(map), partner);
  }
}

/// In each round, every host that already knows its offset tells one more.
void synchronize_hosts(const Team& hosts, journal::HostClock& clock) {
  const int own = hosts.rank();
  for (int known = 1; known < hosts.size(); known *= 2) {
    if (own < known && own + known < hosts.size()) {
      answer(hosts, own + known, clock);
    } else if (own >= known && own < 2 * known) {
      measure(hosts, own - known, clock);
    }
  }
  clock.error_ns += journal::drift_allowance_ns(clock);
}

}  // namespace

journal::HostClock synchronize_clocks(const Team& world, const Membership& member) {
  // A colour has 31 bits, too few to keep thousands of hosts apart.
  const Team alike(world.handle(), static_cast<int>(member.clock_domain & INT_MAX));
  const Team host(alike.handle(), static_cast<int>(member.clock_domain >> 33));
  const Team same_role(world.handle(), host.rank() == 0 ? 0 : 1);

  journal::HostClock clock{member.clock_pairs};
  if (host.rank() == 0) {
    synchronize_hosts(same_role, clock);
  }
  return host.broadcast(clock);
}

}  // namespace landfall::tracer
