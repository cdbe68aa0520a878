#include "scene/row_figures.hpp"

#include <cmath>

#include "analysis/parallel.hpp"
#include "analysis/ranges.hpp"
#include "model/wording.hpp"
#include "scene/time_parts.hpp"

namespace landfall::scene {

using namespace model;

namespace {

/// Of the requests of one kind that were posted in `range`.
double bytes_posted(const Process& process, RequestKind kind, TimeRange range) {
  const Requests& requests = process.requests;
  const auto first =
      std::partition_point(requests.posted_in.begin(), requests.posted_in.end(),
                           [&](CallId call) { return process.calls.enter[call] < range.begin; });
  double bytes = 0;
  for (RequestId id(static_cast<std::size_t>(first - requests.posted_in.begin()));
       id.index() < requests.size() && process.posted(id) <= range.end; id = id.next()) {
    bytes += requests.traits[id].kind == kind ? static_cast<double>(requests.bytes[id]) : 0;
  }
  return bytes;
}

/// The time in one slot of a track. That of an item which `range` cuts counts in proportion.
template <class Track>
double seconds_in_slot(const BlockTree& tree, const Track& track, std::size_t slot,
                       TimeRange range) {
  ItemRange items = tree.overlapping(track, range);
  double nanoseconds = 0;
  const auto add_cut = [&](std::size_t item) {
    const TimeRange whole = track.range(item);
    nanoseconds += tree.totals(track, {item, item + 1})[slot] * in_seconds(whole.overlap(range)) /
                   in_seconds(std::max(whole.length(), Duration(1)));
  };
  if (items.size() > 0) {
    add_cut(items.first++);
  }
  if (items.size() > 0) {
    add_cut(--items.last);
  }
  return (nanoseconds + tree.totals(track, items)[slot]) * in_seconds(Duration(1));
}

}  // namespace

std::string_view name_of(Figure figure) {
  constexpr std::array<std::string_view, figure_names.size()> names{
      "computing",          "waiting",    "waiting caused", "time in MPI",  "file I/O",
      "time without a CPU", "bytes sent", "bytes received", "critical path"};
  return names.at(static_cast<std::size_t>(figure));
}

std::string format_figure(Figure figure, double value) {
  return figure == Figure::bytes_sent || figure == Figure::bytes_received
             ? format_bytes(static_cast<std::uint64_t>(std::min(value, 1e18)))
             : format_duration(Seconds(value));
}

std::span<const analysis::Delay> delays_of(const TraceIndex& index, ProcessId process) {
  const auto& delays = index.analysis().delays;
  return process.index() < delays.size() ? delays[index.rank_of(process)]
                                         : std::span<const analysis::Delay>();
}

double figure_of(const TraceIndex& index, Figure figure, ProcessId process, TimeRange range) {
  if (figure == Figure::caused) {
    return in_seconds(analysis::caused_within(delays_of(index, process), range));
  }
  const ThreadId main = index.of(process).main_thread;
  if (!main.valid()) {
    return 0;
  }
  const Thread& thread = index.process(process).threads[main];
  const ThreadIndex& trees = index.of(process).threads[main];
  switch (figure) {
    case Figure::computing:
      return in_seconds(parts_within(index, process, range)[TimePart::computing]);
    case Figure::waiting:
      return in_seconds(parts_within(index, process, range).waiting());
    case Figure::in_mpi: {
      const TimeParts parts = parts_within(index, process, range);
      return in_seconds(parts.total() - parts[TimePart::computing]);
    }
    case Figure::file_io:
      return in_seconds(parts_within(index, process, range)[TimePart::file]) +
             seconds_in_slot(trees.file_calls, FileCallTrack{thread.file_calls},
                             slot_of(Category::file), range);
    case Figure::without_cpu:
      return seconds_in_slot(trees.off_cpu, OffCpuTrack{thread.scheduler}, 0, range);
    case Figure::critical_path:
      return in_seconds(analysis::time_within(index.critical_path_of(process).spans, range));
    default:
      return bytes_posted(index.process(process),
                          figure == Figure::bytes_sent ? RequestKind::send : RequestKind::receive,
                          range);
  }
}

Figures figures_of(const TraceIndex& index, Figure figure, TimeRange range) {
  Figures figures(index.tables().processes.size());
  const std::span<const ProcessId> order = index.order();
  analysis::for_each_block(order.size(), [&](std::size_t first, std::size_t end) {
    for (const ProcessId id : order.subspan(first, end - first)) {
      figures[id] = std::max(0.0, figure_of(index, figure, id, range));
    }
  });
  return figures;
}

std::shared_ptr<const Figures> kept_figures_of(const TraceIndex& index, Figure figure,
                                               TimeRange range) {
  KeptFigures& kept = index.kept_figures();
  const std::pair key(static_cast<std::size_t>(figure), range);
  if (const std::lock_guard lock(kept.mutex); kept.figures && kept.key == key) {
    return kept.figures;
  }
  // Computed without the lock: while this thread waits for the parallel loop, TBB may give it a
  // task that needs the lock too.
  auto figures = std::make_shared<const Figures>(figures_of(index, figure, range));
  const std::lock_guard lock(kept.mutex);
  kept.key = key;
  kept.figures = figures;
  return figures;
}

}  // namespace landfall::scene
