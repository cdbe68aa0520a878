#include "scene/arrows.hpp"

#include <bit>
#include <map>

namespace landfall::scene {

using namespace model;

namespace {

/// More arrows than this hide the rows. Once they are thinned out they only give an impression,
/// for which fewer do.
constexpr std::size_t most_arrows = 160;
constexpr std::size_t most_thinned_arrows = 80;
/// More arrows than this from one point merge into a wedge, and hide the lanes behind it.
constexpr std::size_t widest_fan = 12;
/// Of more visible processes, or more lanes in them, only every so many are searched.
constexpr std::size_t most_processes_searched = 96;
constexpr std::size_t most_lanes_searched = 16384;

/// Requests of one lane that are alive in the view.
struct Run {
  Rank rank;
  const Lane* lane = nullptr;
  std::size_t lane_number = 0;
  ItemRange items;
};

/// Which lanes are searched for messages.
struct Reach {
  std::span<const ProcessId> processes;
  std::size_t process_step = 1;
  std::size_t lane_step = 1;
};

Reach reach_of(const TraceIndex& index, std::span<const Row> rows) {
  Reach reach{
      {rows.front().processes.data(), rows.back().processes.data() + rows.back().processes.size()}};
  reach.process_step = (reach.processes.size() - 1) / most_processes_searched + 1;
  std::size_t lanes = 0;
  for (std::size_t position = 0; position < reach.processes.size();
       position += reach.process_step) {
    for (const LaneKind kind : {LaneKind::sends, LaneKind::receives}) {
      lanes += index.of(reach.processes[position]).lanes.group(kind).lanes.size();
    }
  }
  reach.lane_step = lanes / most_lanes_searched + 1;
  return reach;
}

Time arrival_of(const Process& process, RequestId receive, ArrowEnd end) {
  if (end == ArrowEnd::completed && completion_is_known(process, receive)) {
    return process.requests.completed[receive];
  }
  return process.requests.traits[receive].outcome == Outcome::reported ? process.reported(receive)
                                                                       : never;
}

Point point_at(Point from, Point to, double x) {
  return {x, from.y + (to.y - from.y) * (x - from.x) / (to.x - from.x)};
}

std::vector<Run> runs_in_view(const Layout& layout, const Reach& reach, LaneKind kind) {
  const TraceIndex& index = layout.index();
  std::vector<Run> runs;
  for (std::size_t position = 0; position < reach.processes.size();
       position += reach.process_step) {
    const ProcessId id = reach.processes[position];
    const std::vector<Lane>& lanes = index.of(id).lanes.group(kind).lanes;
    for (std::size_t number = 0; number < lanes.size(); number += reach.lane_step) {
      const Lane& lane = lanes[number];
      const ItemRange items =
          lane.tree.overlapping(lane.track(index.process(id)), layout.view().time);
      if (items.size() > 0 && index.rank_of(id).valid()) {
        runs.push_back({index.rank_of(id), &lane, number / reach.lane_step, items});
      }
    }
  }
  return runs;
}

std::size_t total_of(const std::vector<Run>& runs) {
  std::size_t total = 0;
  for (const Run& run : runs) {
    total += run.items.size();
  }
  return total;
}

/// Visits every `stride`th request. The choice does not depend on the view, so panning keeps it.
template <class Visit>
void sample(const std::vector<Run>& runs, std::size_t stride, Visit visit) {
  constexpr std::uint64_t golden_ratio = 0x9e3779b97f4a7c15;
  for (const Run& run : runs) {
    const std::size_t phase = (run.rank.index() * golden_ratio >> 32U) + run.lane_number;
    for (std::size_t item = run.items.first + ((phase - run.items.first) & (stride - 1));
         item < run.items.last; item += stride) {
      visit(RequestRef{run.rank, run.lane->requests[item]});
    }
  }
}

std::vector<Arrow> sample_arrows(const Layout& layout, const std::vector<Run>& receives,
                                 const std::vector<Run>& sends, std::size_t stride) {
  const std::span<const Row> rows = layout.visible_rows();
  const TimeRange view = layout.view().time;
  std::vector<Arrow> arrows;
  const auto add = [&](RequestRef request) {
    if (const std::optional<Arrow> arrow = arrow_of(layout, request)) {
      arrows.push_back(*arrow);
    }
  };
  sample(receives, stride, add);
  sample(sends, stride, [&](RequestRef send) {
    const RequestRef receive = partner_of(layout.index(), send);
    if (!receive.valid()) {
      return;
    }
    const Row* const row = layout.row_of(process_of(receive.rank));
    const TimeRange life = life_of(layout.index().trace().ranks[receive.rank], receive.id);
    const bool among_receives = row != nullptr && row >= &rows.front() && row <= &rows.back() &&
                                life.end >= view.begin && life.begin <= view.end;
    if (!among_receives) {
      add(send);
    }
  });
  return arrows;
}

/// The most arrows that start within a few pixels of each other.
std::size_t largest_fan(const std::vector<Arrow>& arrows) {
  std::map<std::pair<long, long>, std::size_t> fans;
  std::size_t largest = 0;
  for (const Arrow& arrow : arrows) {
    largest =
        std::max(largest, ++fans[{std::lround(arrow.from.x / 16), std::lround(arrow.from.y / 16)}]);
  }
  return largest;
}

}  // namespace

std::optional<Arrow> arrow_of(const Layout& layout, RequestRef request) {
  const Trace& trace = layout.index().trace();
  RequestRef send = request;
  RequestRef receive = partner_of(layout.index(), request);
  if (!receive.valid()) {
    return std::nullopt;
  }
  if (trace.ranks[send.rank].requests.traits[send.id].kind != RequestKind::send) {
    std::swap(send, receive);
  }
  const Process& sender = trace.ranks[send.rank];
  const Process& receiver = trace.ranks[receive.rank];
  const Time sent = sender.posted(send.id);
  const Time arrived = arrival_of(receiver, receive.id, layout.view().arrow_end);
  const TimeRange view = layout.scale().range();
  if (arrived == never || std::max(sent, arrived) < view.begin ||
      std::min(sent, arrived) > view.end) {
    return std::nullopt;
  }
  const auto source = layout.box_of({send.rank, sender.requests.posted_in[send.id]});
  const auto target = layout.box_of({receive.rank, receiver.requests.posted_in[receive.id]});
  if (!source || !target) {
    return std::nullopt;
  }
  const bool downwards = target->top >= source->top;
  const Point from{source->left, downwards ? source->bottom : source->top};
  const Point to{layout.scale().x_of(arrived),
                 layout.y_of(receive).value_or(downwards ? target->top : target->bottom)};
  const auto cut = [&](Point end, Time time) {
    return view.contains(time) ? end : point_at(from, to, layout.scale().clamped_x_of(time));
  };
  return Arrow{receive, cut(from, sent), cut(to, arrived), view.contains(arrived)};
}

Arrows arrows_in_view(const Layout& layout) {
  const std::span<const Row> rows = layout.visible_rows();
  if (!layout.view().arrows || rows.empty()) {
    return {};
  }
  const Reach reach = reach_of(layout.index(), rows);
  const std::vector<Run> receives = runs_in_view(layout, reach, LaneKind::receives);
  const std::vector<Run> sends = runs_in_view(layout, reach, LaneKind::sends);
  const std::size_t total = std::max(total_of(receives), total_of(sends));
  std::size_t stride =
      total <= most_arrows ? 1 : std::bit_ceil((total - 1) / most_thinned_arrows + 1);

  std::vector<Arrow> arrows = sample_arrows(layout, receives, sends, stride);
  if (const std::size_t fan = largest_fan(arrows); fan > widest_fan) {
    stride *= std::bit_ceil((fan - 1) / widest_fan + 1);
    arrows = sample_arrows(layout, receives, sends, stride);
  }
  return {std::move(arrows), total == 0 ? 1 : stride * reach.process_step * reach.lane_step};
}

}  // namespace landfall::scene
