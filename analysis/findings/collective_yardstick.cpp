#include "analysis/findings/collective_yardstick.hpp"

#include <bit>

#include "analysis/findings/phrases.hpp"
#include "analysis/rates.hpp"

namespace landfall::analysis::findings {
namespace {

using namespace model;
using namespace std::chrono_literals;

struct Link {
  Duration latency;
  double bytes_per_second;
};

/// Gigabit Ethernet, and memory that all cores of a host use at once.
constexpr Link network_link{25us, 100e6};
constexpr Link memory_link{5us, 500e6};
/// A root that handles every rank's part in turn is a common and acceptable algorithm.
constexpr Duration per_rank = 1us;

static_assert(least_yardstick == memory_link.latency + 2 * per_rank);

/// Whether every rank's part has the same size as the result, as in Bcast, Allreduce and Scan.
bool keeps_its_size(const std::string& function) {
  const std::string name = lower_case(function);
  const auto has = [&](std::string_view word) { return name.find(word) != std::string::npos; };
  return (has("bcast") || has("reduce") || has("scan")) && !has("scatter");
}

}  // namespace

Duration Yardstick::time() const {
  const Link link = network ? network_link : memory_link;
  return link.latency * static_cast<std::int64_t>(rounds) +
         per_rank * static_cast<std::int64_t>(ranks) + time_to_move(bytes, link.bytes_per_second);
}

std::string Yardstick::words() const {
  const Link link = network ? network_link : memory_link;
  return fmt::format("{} of {}, {} for each rank, and {} at {}/s", format_count(rounds, "round"),
                     format_duration(link.latency), format_duration(per_rank), format_bytes(bytes),
                     format_bytes(static_cast<std::uint64_t>(link.bytes_per_second)));
}

Yardstick yardstick_for(const Context& context, std::span<const CollectiveRef> members) {
  Yardstick yardstick{.ranks = members.size(), .rounds = std::bit_width(members.size() - 1)};
  const Rank first = members.front().rank;
  // Only Open MPI's settings tell that a host's ranks really share memory.
  yardstick.network =
      !context.transport.is_ob1() || context.transport.over_tcp(first, members.back().rank);
  for (const CollectiveRef member : members) {
    const Collectives& collectives = context.trace.ranks[member.rank].collectives;
    yardstick.bytes = std::max({yardstick.bytes, collectives.bytes_sent[member.id],
                                collectives.bytes_received[member.id]});
    yardstick.network = yardstick.network || !context.transport.on_one_host(first, member.rank);
  }
  // The trace holds the volume between all pairs, but a tree moves one copy in each round.
  if (keeps_its_size(context.trace.region_of(call_of(context.trace, members.front())).name)) {
    yardstick.bytes = yardstick.bytes / yardstick.ranks * yardstick.rounds;
  }
  return yardstick;
}

}  // namespace landfall::analysis::findings
