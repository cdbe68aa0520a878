#include "scene/index/flights.hpp"

#include <mutex>

#include "analysis/matching/dependencies.hpp"
#include "analysis/parallel.hpp"
#include "scene/index/request_life.hpp"
#include "scene/time_scale.hpp"
#include "shards/sweep.hpp"

namespace landfall::scene {

using namespace model;

namespace {

/// Requests in a smallest block, and blocks in the next larger one.
constexpr std::size_t fan_out = 16;
constexpr TimeRange no_flights{Time::max(), Time::min()};

Rows<TimeRange> blocks_for(std::size_t items) {
  Rows<TimeRange> blocks((items + fan_out - 1) / fan_out, no_flights);
  return blocks;
}

std::size_t requests_in_block(std::size_t level) {
  return level == 0 ? fan_out : fan_out * requests_in_block(level - 1);
}

[[gnu::always_inline]] inline Time arrival_of(const Process& process, RequestId receive,
                                              ArrowEnd end) {
  if (end == ArrowEnd::completed && completion_is_known(process, receive)) {
    return process.requests.completed[receive];
  }
  const bool reported = process.requests.traits[receive].outcome == Outcome::reported;
  return reported ? process.reported(receive) : never;
}

/// The range that covers a message's flight, whether its arrow ends at completion or at the report.
[[gnu::always_inline]] inline TimeRange longest_flight(Time sent, const Process& receiver,
                                                       RequestId receive) {
  TimeRange range = no_flights;
  for (const ArrowEnd end : {ArrowEnd::completed, ArrowEnd::reported}) {
    if (const Time arrived = arrival_of(receiver, receive, end); arrived != never) {
      range = hull(range, {std::min(sent, arrived), std::max(sent, arrived)});
    }
  }
  return range;
}

}  // namespace

std::optional<Flight> flight_of(const Trace& trace, const analysis::Matching& matching,
                                RequestRef request, ArrowEnd end) {
  Flight flight{request, matching.partner_of(trace, request)};
  if (!flight.receive.valid()) {
    return std::nullopt;
  }
  if (trace.ranks[request.rank].requests.traits[request.id].kind != RequestKind::send) {
    std::swap(flight.send, flight.receive);
  }
  flight.sent = trace.ranks[flight.send.rank].posted(flight.send.id);
  flight.arrived = arrival_of(trace.ranks[flight.receive.rank], flight.receive.id, end);
  return flight.arrived == never ? std::nullopt : std::optional(flight);
}

Column<Rank, Flights> Flights::of_ranks(const Trace& trace, const analysis::Matching& matching,
                                        const Progress& progress,
                                        const shards::Exchange& exchange) {
  // Only its receiver knows when a message has arrived.
  using Arrival = std::pair<RequestId, TimeRange>;
  Column<Rank, Flights> all(trace.ranks.size());
  shards::Sweep<Arrival> to_senders(exchange, trace);
  std::mutex mutex;
  analysis::for_each_rank(trace, progress, "Indexing messages", [&](Rank rank) {
    const Process& process = trace.ranks[rank];
    const analysis::Dependencies dependencies(trace, matching, rank);
    Flights& own = all[rank];
    own.requests_ = process.requests.size();
    own.levels_.push_back(blocks_for(own.requests_));
    for (const RequestId id : process.requests.ids()) {
      const RequestRef partner = dependencies.partner(id);
      if (partner.valid() && process.requests.traits[id].kind != RequestKind::send) {
        const TimeRange flight = longest_flight(dependencies.of(id).entered, process, id);
        own.include(id, flight);
        if (!trace.is_local(partner.rank)) {
          const std::lock_guard lock(mutex);
          to_senders.send(partner.rank, {partner.id, flight});
        }
      } else if (partner.valid() && trace.is_local(partner.rank)) {
        own.include(id, longest_flight(process.posted(id), trace.ranks[partner.rank], partner.id));
      }
    }
  });
  to_senders.run(
      [&](Rank rank, const Arrival& arrival) { all[rank].include(arrival.first, arrival.second); });
  for (const Rank rank : trace.local_ranks()) {
    all[rank].add_larger_blocks();
  }
  return all;
}

void Flights::include(RequestId request, TimeRange flight) {
  TimeRange& block = levels_.front()[request.index() / fan_out];
  block = hull(block, flight);
}

void Flights::add_larger_blocks() {
  while (levels_.back().size() > 1) {
    const Rows<TimeRange>& smaller = levels_.back();
    Rows<TimeRange> larger = blocks_for(smaller.size());
    for (std::size_t block = 0; block < smaller.size(); ++block) {
      larger[block / fan_out] = hull(larger[block / fan_out], smaller[block]);
    }
    levels_.push_back(std::move(larger));
  }
}

Flights::Runs Flights::candidates(TimeRange range) const {
  Runs runs;
  if (requests_ > 0) {
    collect(levels_.size() - 1, 0, range, runs);
  }
  return runs;
}

void Flights::collect(std::size_t level, std::size_t block, TimeRange range, Runs& runs) const {
  const TimeRange held = levels_[level][block];
  if (held.end < range.begin || held.begin > range.end) {
    return;
  }
  if (level > 0 && (held.begin < range.begin || held.end > range.end)) {
    const std::size_t end = std::min((block + 1) * fan_out, levels_[level - 1].size());
    for (std::size_t child = block * fan_out; child < end; ++child) {
      collect(level - 1, child, range, runs);
    }
    return;
  }
  const RequestId first(block * requests_in_block(level));
  if (runs.empty() || runs.back().last != first) {
    runs.push_back({first, first});
  }
  runs.back().last = RequestId(std::min(requests_, (block + 1) * requests_in_block(level)));
}

}  // namespace landfall::scene
