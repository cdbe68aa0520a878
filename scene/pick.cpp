#include "scene/pick.hpp"

#include <cmath>

#include "scene/arrows.hpp"
#include "scene/draw/bands.hpp"
#include "scene/thread_code.hpp"

namespace landfall::scene {

using namespace model;

namespace {

/// In pixels. Arrows cross everything else, so they must be hit more exactly.
constexpr double arrow_reach = 2;

struct Aim {
  Point point;
  Time time;
  Duration reach;
};

/// The item that holds the time aimed at, or else the nearest within reach.
template <class Track>
std::optional<std::size_t> nearest(const BlockTree& tree, const Track& track, const Aim& aim) {
  const ItemRange at = tree.overlapping(track, {aim.time, aim.time});
  if (at.size() > 0) {
    return at.first;
  }
  const Duration before = at.first > 0 ? aim.time - track.range(at.first - 1).end : Duration::max();
  const Duration after =
      at.first < track.size() ? track.range(at.first).begin - aim.time : Duration::max();
  if (std::min(before, after) > aim.reach) {
    return std::nullopt;
  }
  return before <= after ? at.first - 1 : at.first;
}

Item pick_on_edges(const TraceIndex& index, ProcessId id, const Band& band, const Aim& aim) {
  const Process& process = index.process(id);
  const Thread& thread = process.threads[band.thread];
  const ThreadIndex& entry = index.of(id).threads[band.thread];
  if (has_completion_marks(band) && completion_edge(band).contains(aim.point) &&
      index.rank_of(id).valid()) {
    const CompletionTrack track{process.requests, entry.completions};
    if (const auto item = nearest(entry.completion_tree, track, aim)) {
      return RequestRef{index.rank_of(id), entry.completions[*item]};
    }
  } else if (pause_edge(band).contains(aim.point)) {
    if (const auto item = nearest(entry.pauses, RangeTrack{thread.pauses}, aim)) {
      return Span{Span::Kind::pause, id, band.thread, thread.pauses[*item]};
    }
  } else if (off_cpu_edge(band).contains(aim.point)) {
    const OffCpuTrack track{thread.scheduler};
    if (const auto item = nearest(entry.off_cpu, track, aim)) {
      return Span{.kind = Span::Kind::off_cpu,
                  .process = id,
                  .thread = band.thread,
                  .range = track.range(*item),
                  .waited = track.waited(*item)};
    }
  }
  return {};
}

Item pick_file_call(const TraceIndex& index, ProcessId id, ThreadId thread, const Aim& aim) {
  const FileCallTrack track{index.process(id).threads[thread].file_calls};
  const auto item = nearest(index.of(id).threads[thread].file_calls, track, aim);
  return item ? Item(Span{.kind = Span::Kind::file_call,
                          .process = id,
                          .thread = thread,
                          .range = track.range(*item),
                          .index = *item})
              : Item();
}

Item pick_call(const TraceIndex& index, ProcessId id, ThreadId thread, const Aim& aim) {
  const CallTrack track = index.calls_of(id, thread);
  const auto item = nearest(index.of(id).threads[thread].calls, track, aim);
  if (!item) {
    Aim exact = aim;
    exact.reach = {};
    const Item file_call = pick_file_call(index, id, thread, exact);
    return is_something(file_call) ? file_call : item_at(index, id, thread, aim.time);
  }
  if (const Rank rank = index.rank_of(id); rank.valid()) {
    return CallRef{rank, track.id(*item)};
  }
  return Span{Span::Kind::region, id, thread, track.range(*item),
              index.process(id).calls.region[track.id(*item)]};
}

Item pick_region(const TraceIndex& index, ProcessId id, const Band& band, const Aim& aim) {
  const RegionTrack track{index.process(id).threads[band.thread].levels[band.level]};
  const auto item = nearest(index.of(id).threads[band.thread].levels[band.level], track, aim);
  return item ? Item(Span{Span::Kind::region,
                          id,
                          band.thread,
                          track.range(*item),
                          track.level.region[*item],
                          band.level,
                          {},
                          *item})
              : Item();
}

Item pick_code(const TraceIndex& index, ProcessId id, const Band& band, const Aim& aim) {
  const auto level = static_cast<std::size_t>((aim.point.y - band.box.top) / code_pitch);
  const ThreadCode thread(index, id, band.thread);
  const std::span<const Sample> samples = thread.samples();
  const std::size_t later = thread.first_sample_from(aim.time);
  // Prefer the sample that covers the moment to a thin one that is only within reach.
  for (const Duration reach : {Duration::zero(), aim.reach}) {
    for (const std::size_t sample : {later - 1, later}) {
      if (sample >= samples.size()) {
        continue;
      }
      const ThreadCode::SampleBars bar = thread.bars_of(sample);
      if (level >= bar.first_level && level < bar.first_level + bar.functions.size() &&
          TimeRange{bar.range.begin - reach, bar.range.end + reach}.contains(aim.time)) {
        return Span{.kind = Span::Kind::sample,
                    .process = id,
                    .thread = band.thread,
                    .range = bar.range,
                    .level = level,
                    .index = sample};
      }
    }
  }
  const CodeId node = index.code().ancestor(index.code().of_call(thread.at(aim.time).path), level);
  if (!node.valid()) {
    return {};
  }
  const auto [range, is_whole] = thread.extent_of(node, aim.time);
  return Span{.kind = Span::Kind::code,
              .process = id,
              .thread = band.thread,
              .range = range,
              .level = level,
              .code = node,
              .pointed_at = aim.time,
              .is_whole = is_whole};
}

Item pick_accesses(const TraceIndex& index, ProcessId id, const Band& band, const Aim& aim) {
  const AccessLane& lane = index.of(id).access_lanes[band.level];
  const auto item = nearest(lane.tree, lane, aim);
  return item ? Item(Span{.kind = Span::Kind::accesses,
                          .process = id,
                          .range = lane.range(*item),
                          .level = band.level,
                          .index = *item})
              : Item();
}

Item pick_request(const Layout& layout, const Row& row, const Band& band, const Aim& aim) {
  const ProcessId id = row.processes.front();
  const TraceIndex& index = layout.index();
  const std::optional<std::size_t> place = spacing_of(row, band).lane_at(aim.point.y);
  if (!place || !index.rank_of(id).valid()) {
    return {};
  }
  const Lane& lane = index.of(id).lanes.group(band.lanes).lanes[*place];
  const auto item = nearest(lane.tree, lane.track(index.process(id)), aim);
  return item ? Item(RequestRef{index.rank_of(id), lane.requests[*item]}) : Item();
}

Item pick_in_row(const Layout& layout, const Row& row, ProcessId id, const Aim& aim) {
  const TraceIndex& index = layout.index();
  if (row.processes.size() > 1 && !row.group) {
    const ThreadId thread = index.of(id).main_thread;
    return thread.valid() ? pick_call(index, id, thread, aim) : Item();
  }
  for (const Band& band : layout.bands_of(row)) {
    if (band.kind == Band::Kind::calls && band.thread.valid()) {
      const Item on_edge = has_edges(band) ? pick_on_edges(index, id, band, aim) : Item();
      if (is_something(on_edge)) {
        return on_edge;
      }
      if (band.box.contains(aim.point)) {
        return pick_call(index, id, band.thread, aim);
      }
    } else if (band.kind == Band::Kind::code && band.box.contains(aim.point)) {
      return pick_code(index, id, band, aim);
    } else if (band.kind == Band::Kind::regions && band.box.contains(aim.point)) {
      return pick_region(index, id, band, aim);
    } else if (band.kind == Band::Kind::files && band.box.contains(aim.point)) {
      return pick_file_call(index, id, band.thread, aim);
    } else if (band.kind == Band::Kind::accesses && band.box.contains(aim.point)) {
      return pick_accesses(index, id, band, aim);
    } else if (band.kind == Band::Kind::lanes && band.box.contains(aim.point)) {
      return pick_request(layout, row, band, aim);
    }
  }
  return {};
}

double distance_to(const Arrow& arrow, Point point) {
  const Point along{arrow.to.x - arrow.from.x, arrow.to.y - arrow.from.y};
  const Point offset{point.x - arrow.from.x, point.y - arrow.from.y};
  const double squared = std::max(1e-9, along.x * along.x + along.y * along.y);
  const double part = std::clamp((offset.x * along.x + offset.y * along.y) / squared, 0.0, 1.0);
  return std::hypot(offset.x - part * along.x, offset.y - part * along.y);
}

Item pick_arrow(const Layout& layout, Point point) {
  Item found;
  double least = arrow_reach;
  for (const Arrow& arrow : arrows_in_view(layout).arrows) {
    if (const double distance = distance_to(arrow, point); distance <= least) {
      least = distance;
      found = arrow.receive;
    }
  }
  return found;
}

}  // namespace

const Row* pick_group(const Layout& layout, Point point) {
  const Row* const row = layout.row_at(point.y);
  if (row == nullptr || !row->group || point.x >= layout.plot().right) {
    return nullptr;
  }
  const Band last = layout.bands_of(*row).back();
  const bool is_on_a_rank =
      last.process.valid() && point.x >= last.box.left && point.y >= last.box.top;
  return is_on_a_rank ? nullptr : row;
}

Item pick(const Layout& layout, Point point) {
  const Row* const row = layout.row_at(point.y);
  if (row == nullptr || point.x >= layout.plot().right) {
    return {};
  }
  if (pick_group(layout, point) != nullptr) {
    return point.x < layout.plot().left ? Item() : pick_arrow(layout, point);
  }
  const double depth = (point.y - row->top) / row->height();
  const ProcessId id = row->group ? row->worst
                                  : row->processes[static_cast<std::size_t>(
                                        depth * static_cast<double>(row->processes.size()))];
  if (point.x < layout.plot().left) {
    return id;
  }
  const Aim aim{point, layout.scale().time_at(point.x), layout.scale().duration_of(pick_reach)};
  const Item item = pick_in_row(layout, *row, id, aim);
  const auto* const span = std::get_if<Span>(&item);
  if (!is_something(item) || (span != nullptr && span->kind == Span::Kind::compute)) {
    if (const Item arrow = pick_arrow(layout, point); is_something(arrow)) {
      return arrow;
    }
  }
  return item;
}

}  // namespace landfall::scene
