#include "scene/arrows.hpp"

#include <cmath>
#include <map>

#include "analysis/rates.hpp"

namespace landfall::scene {

using namespace model;

namespace {

/// More arrows than this hide the rows.
constexpr std::size_t most_arrows = 160;
/// More arrows than this from one place would merge into a wedge and hide the lanes, so they are
/// bundled. Arrows start in one place if they share a square of that many pixels.
constexpr std::size_t widest_fan = 12;
constexpr double side_of_fan_square = 16;
/// When only the messages with long waits are drawn, more than this would not stand out.
constexpr std::size_t most_awaited_arrows = 48;
/// If too many waits are long, only those this many times as long as the rest get arrows. Otherwise
/// an arbitrary few of many equal waits would look special.
constexpr double longer_than_the_rest = 1.5;
/// As a share of the view. A shorter wait can hardly be seen.
constexpr double shortest_awaited_share = 0.005;

// These bound a frame's work.
constexpr std::size_t most_requests_searched = 16384;
constexpr std::size_t most_messages_bundled = 2048;
constexpr std::size_t most_processes_searched = 1024;
constexpr double most_long_calls_searched = 4096;

std::optional<Flight> flight_in_view(const Layout& layout, RequestRef request) {
  const TraceIndex& index = layout.index();
  const TimeRange view = layout.scale().range();
  const std::optional<Flight> flight =
      flight_of(index.trace(), index.analysis().matching, request, layout.view().arrow_end);
  const bool in_view =
      flight && flight->range().end >= view.begin && flight->range().begin <= view.end;
  return in_view ? flight : std::nullopt;
}

/// The ranks in the visible rows, each once. If they are too many to search, only those that have a
/// row to themselves.
struct VisibleProcesses {
  explicit VisibleProcesses(const Layout& layout)
      : is_among(layout.index().tables().processes.size()) {
    std::size_t count = 0;
    for (const Row& row : layout.visible_rows()) {
      count += row.is_pinned || row.is_member ? 0 : row.processes.size();
    }
    are_all = count <= most_processes_searched;
    for (const Row& row : layout.visible_rows()) {
      for (const ProcessId id :
           row.processes.first(are_all || row.processes.size() == 1 ? row.processes.size() : 0)) {
        if (layout.index().rank_of(id).valid() && !is_among[id.index()]) {
          is_among[id.index()] = true;
          ids.push_back(id);
        }
      }
    }
  }

  std::vector<ProcessId> ids;
  std::vector<bool> is_among;
  bool are_all = true;
};

/// All messages in view, or nothing if they are too many to search.
std::optional<std::vector<Flight>> all_flights(const Layout& layout,
                                               const VisibleProcesses& visible) {
  std::vector<std::pair<Rank, IdRange<RequestId>>> runs;
  std::size_t requests = 0;
  for (const ProcessId id : visible.ids) {
    for (const IdRange<RequestId> run :
         layout.index().of(id).flights.candidates(layout.scale().range())) {
      runs.emplace_back(layout.index().rank_of(id), run);
      requests += run.size();
    }
    if (requests > most_requests_searched) {
      return std::nullopt;
    }
  }
  std::vector<Flight> flights;
  for (const auto& [rank, run] : runs) {
    for (const RequestId id : run) {
      const RequestRef request{rank, id};
      const std::optional<Flight> flight = flight_in_view(layout, request);
      // A message between two visible ranks must not be found twice.
      if (flight &&
          (request == flight->receive || !visible.is_among[flight->receive.rank.index()])) {
        flights.push_back(*flight);
      }
    }
    if (flights.size() > most_messages_bundled) {
      return std::nullopt;
    }
  }
  return flights;
}

Point point_at(Point from, Point to, double x) {
  return {x, from.y + (to.y - from.y) * (x - from.x) / (to.x - from.x)};
}

std::optional<Arrow> arrow_of(const Layout& layout, const Flight& flight) {
  const auto posting_of = [&layout](RequestRef request) {
    const Requests& requests = layout.index().trace().ranks[request.rank].requests;
    return layout.box_of({request.rank, requests.posted_in[request.id]});
  };
  const std::optional<Box> source = posting_of(flight.send);
  const std::optional<Box> target = posting_of(flight.receive);
  if (!source || !target) {
    return std::nullopt;
  }
  const TimeScale& scale = layout.scale();
  const bool downwards = target->top >= source->top;
  const Point from{source->left, downwards ? source->bottom : source->top};
  const Point to{scale.x_of(flight.arrived),
                 layout.y_of(flight.receive).value_or(downwards ? target->top : target->bottom)};
  const auto cut = [&](Point end, Time time) {
    return scale.range().contains(time) ? end : point_at(from, to, scale.clamped_x_of(time));
  };
  return Arrow{flight.receive, cut(from, flight.sent), cut(to, flight.arrived),
               scale.range().contains(flight.arrived)};
}

/// The rows that a message runs between. Either is null if it is hidden.
std::pair<const Row*, const Row*> rows_of(const Layout& layout, const Flight& flight) {
  return {layout.row_of(process_of(flight.send.rank)),
          layout.row_of(process_of(flight.receive.rank))};
}

bool stays_within_a_row(const Layout& layout, const Flight& flight) {
  const auto [from, to] = rows_of(layout, flight);
  return from == to && from != nullptr && from->processes.size() > 1;
}

/// Empty if even the bundles are too many.
std::optional<Arrows> bundled(const Layout& layout, std::vector<Flight> flights) {
  Arrows result;
  // Arrows that arrive out of view would run along the rows, and very short ones would blur
  // together.
  const Duration quick = layout.scale().duration_of(side_of_fan_square);
  const auto says_little = [&](const Flight& one) {
    return !layout.scale().range().contains(one.arrived) || one.range().length() < quick;
  };
  const bool are_many = flights.size() > most_arrows;
  result.lacks_quick_ones = are_many && std::erase_if(flights, says_little) > 0;
  result.lacks_those_within_a_row = std::erase_if(flights, [&](const Flight& one) {
                                      return stays_within_a_row(layout, one);
                                    }) > 0;
  // By the sender's row, the square in which they start, and the receiver's row.
  std::map<std::pair<const Row*, long>, std::map<const Row*, std::vector<Flight>>> fans;
  std::size_t bundles = 0;
  for (const Flight& flight : flights) {
    const auto [from, to] = rows_of(layout, flight);
    const long square = std::lround(layout.scale().clamped_x_of(flight.sent) / side_of_fan_square);
    std::vector<Flight>& bundle = fans[{from, square}][to];
    bundle.push_back(flight);
    if (bundle.size() == 1 && ++bundles > most_arrows) {
      return std::nullopt;
    }
  }
  const auto add = [&](const Flight& flight, std::size_t messages) {
    if (std::optional<Arrow> arrow = arrow_of(layout, flight)) {
      arrow->messages = messages;
      result.arrows.push_back(*arrow);
    }
  };
  for (const auto& [start, fan] : fans) {
    for (const auto& [target, bundle] : fan) {
      if (flights.size() > most_arrows || bundle.size() > widest_fan) {
        add(std::ranges::max(bundle, {}, &Flight::arrived), bundle.size());
        continue;
      }
      for (const Flight& flight : bundle) {
        add(flight, 1);
      }
    }
  }
  return result;
}

/// The waits of the main threads for a message that are longer than `least`, the longest first.
std::vector<std::pair<Duration, RequestRef>> long_waits(const Layout& layout,
                                                        std::span<const ProcessId> processes,
                                                        Duration least) {
  const TraceIndex& index = layout.index();
  std::vector<std::pair<Duration, RequestRef>> waits;
  for (const ProcessId id : processes) {
    const ThreadId thread = index.of(id).main_thread;
    if (!thread.valid()) {
      continue;
    }
    const Rank rank = index.rank_of(id);
    const CallTrack track = index.calls_of(id, thread);
    const auto look_into = [&](std::size_t item, TimeRange range) {
      if (range.length() <= least || track.category(item) == Category::collective) {
        return;
      }
      for (const analysis::WaitState& state :
           index.analysis().split.wait_states_of({rank, track.id(item)})) {
        if (analysis::is_wait_for_peer(state.reason) && state.request().valid() &&
            state.range.length() > least) {
          waits.emplace_back(state.range.length(), RequestRef{rank, state.request()});
        }
      }
    };
    index.of(id).threads[thread].calls.walk(track, layout.scale().range(), least, look_into,
                                            [](const Block& /*block*/, ItemRange /*items*/) {});
  }
  std::ranges::sort(waits, std::greater());
  return waits;
}

Arrows awaited(const Layout& layout, std::span<const ProcessId> processes) {
  const double share = std::max(shortest_awaited_share,
                                static_cast<double>(processes.size()) / most_long_calls_searched);
  Duration least = analysis::scaled(layout.scale().range().length(), share);
  std::vector<std::pair<Duration, Flight>> flights;
  std::set<RequestRef> seen;
  for (const auto& [wait, request] : long_waits(layout, processes, least)) {
    const std::optional<Flight> flight = flight_in_view(layout, request);
    if (!flight || stays_within_a_row(layout, *flight) || !seen.insert(flight->receive).second) {
      continue;
    }
    if (flights.size() == most_awaited_arrows) {
      least = analysis::scaled(wait, longer_than_the_rest);
      break;
    }
    flights.emplace_back(wait, *flight);
  }
  Arrows result{.least_wait = least};
  for (const auto& [wait, flight] : flights) {
    if (const std::optional<Arrow> arrow = wait > least ? arrow_of(layout, flight) : std::nullopt) {
      result.arrows.push_back(*arrow);
    }
  }
  return result;
}

}  // namespace

std::optional<Arrow> arrow_of(const Layout& layout, RequestRef request) {
  const std::optional<Flight> flight = flight_in_view(layout, request);
  return flight ? arrow_of(layout, *flight) : std::nullopt;
}

Arrows arrows_in_view(const Layout& layout) {
  if (!layout.view().arrows || layout.visible_rows().empty() ||
      !layout.index().contents().requests) {
    return {};
  }
  const VisibleProcesses visible(layout);
  std::optional<std::vector<Flight>> flights =
      visible.are_all ? all_flights(layout, visible) : std::nullopt;
  const std::optional<Arrows> all = flights ? bundled(layout, std::move(*flights)) : std::nullopt;
  return all && (!all->arrows.empty() || !all->lacks_quick_ones) ? *all
                                                                 : awaited(layout, visible.ids);
}

}  // namespace landfall::scene
