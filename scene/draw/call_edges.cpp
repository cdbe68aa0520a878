// What runs along the edges of a band of calls.
#include "scene/draw/bands.hpp"
#include "scene/draw/mixer.hpp"

namespace landfall::scene {

using namespace model;

namespace {

/// In pixels. Completions closer than this run together into a line.
constexpr double distance_between_marks = 6;
constexpr double least_height_for_marks = 12;
/// A pause with less of a pixel than this could not be seen.
constexpr double faintest_pause = 0.05;

/// Whether the request completed just before the end of the call that reports it. The call's end
/// then shows the moment, and no mark is needed.
bool is_told_at_once(const Process& process, RequestId id, Duration tolerance) {
  return process.requests.completed_in[id] == process.requests.reported_in[id] &&
         process.reported(id) - process.requests.completed[id] < tolerance;
}

void draw_completions(const Layout& layout, const Process& process, const ThreadIndex& thread,
                      const Band& band, Shapes& out) {
  const TimeScale& scale = layout.scale();
  const Theme& theme = layout.theme();
  const Box edge = completion_edge(band);
  const CompletionTrack track{process.requests, thread.completions};
  const Duration distance = scale.duration_of(distance_between_marks);

  // Completions that are close together are collected here, and drawn as one line.
  std::optional<TimeRange> crowd;
  std::size_t first = 0;
  const auto flush = [&] {
    if (!crowd) {
      return;
    }
    const RequestId id = thread.completions[first];
    const Color color = process.requests.completed_in[id].valid() ? theme.background : theme.text;
    const double left = scale.clamped_x_of(crowd->begin);
    const double right = scale.clamped_x_of(crowd->end);
    if (crowd->length() > distance) {
      out.emplace_back(
          Rect{{left, edge.bottom - 4, right, edge.bottom - 2}, color.with_alpha(0.8)});
    } else if (is_told_at_once(process, id, distance / 2)) {
      return;
    } else if (process.requests.traits[id].timing == Timing::exact) {
      out.emplace_back(Mark{{left, edge.middle().y}, Symbol::up, color, edge.height() / 1.5});
    } else {
      out.emplace_back(Mark{{left, edge.middle().y - 1}, Symbol::ring, color, edge.height() / 2.5});
    }
  };
  const auto add = [&](std::size_t item, TimeRange range) {
    if (crowd && range.begin - crowd->end < distance) {
      crowd->end = range.end;
      return;
    }
    flush();
    crowd = range;
    first = item;
  };
  thread.completion_tree.walk(
      track, scale.range(), distance * 2, add,
      [&](const Block& block, ItemRange items) { add(items.first, block.range); });
  flush();
}

void draw_off_cpu(const Layout& layout, const Thread& thread, const ThreadIndex& index,
                  const Band& band, Duration grain, Shapes& out) {
  const Theme& theme = layout.theme();
  const OffCpuTrack track{thread.scheduler};
  const Tints tints({theme.off_cpu}, theme.background);
  Mixer mixer(layout.scale(), layout.surface().pixel_ratio, theme.background);
  index.off_cpu.walk(
      track, layout.view().time, grain,
      [&](std::size_t item, TimeRange range) {
        const double length = in_seconds(std::max(range.length(), Duration(1)));
        mixer.add(range, tints[0] * static_cast<float>(in_seconds(track.waited(item)) / length));
      },
      [&](const Block& block, ItemRange /*items*/) { mixer.add(block.range, tints.of(block)); });
  out.emplace_back(mixer.strip(off_cpu_edge(band)));
}

void draw_pauses(const Layout& layout, const Thread& thread, const ThreadIndex& index,
                 const Band& band, Shapes& out) {
  const TimeScale& scale = layout.scale();
  const Box edge = pause_edge(band);
  const auto draw = [&](TimeRange range, double share) {
    const double left = scale.clamped_x_of(range.begin);
    const double width = scale.clamped_x_of(range.end) - left;
    const double strength = share * std::min(width, 1.0);
    if (strength > faintest_pause) {
      out.emplace_back(Rect{{left, edge.top, left + std::max(width, 1.0), edge.bottom},
                            layout.theme().pause.with_alpha(strength)});
    }
  };
  index.pauses.walk(
      RangeTrack{thread.pauses}, scale.range(), scale.duration_of(distance_between_marks * 4),
      [&](std::size_t /*item*/, TimeRange range) { draw(range, 1); },
      [&](const Block& block, ItemRange /*items*/) {
        draw(block.range, block.shares[0] / Block::whole);
      });
}

}  // namespace

bool has_edges(const Band& band) {
  return band.thread.valid() && band.box.height() >= least_height_for_detail - 1;
}

bool has_completion_marks(const Band& band) {
  return band.box.height() >= least_height_for_marks;
}

Box completion_edge(const Band& band) {
  const double height = std::min(6.0, std::floor(band.box.height() / 4));
  return {band.box.left, band.box.bottom - height, band.box.right, band.box.bottom};
}

Box off_cpu_edge(const Band& band) {
  const double height = std::clamp(std::floor(band.box.height() / 6), 1.0, 5.0);
  const double gap = band.box.height() >= least_height_for_marks ? 1 : 0;
  return {band.box.left, band.box.bottom + gap, band.box.right, band.box.bottom + gap + height};
}

Box pause_edge(const Band& band) {
  return {band.box.left, band.box.top, band.box.right,
          band.box.top + std::ceil(band.box.height() / 6)};
}

void draw_call_edges(const Layout& layout, ProcessId id, const Band& band, Duration grain,
                     Shapes& out) {
  const Process& process = layout.index().process(id);
  const Thread& thread = process.threads[band.thread];
  const ThreadIndex& index = layout.index().of(id).threads[band.thread];
  if (has_completion_marks(band)) {
    draw_completions(layout, process, index, band, out);
  }
  if (thread.scheduler.size() > 1) {
    draw_off_cpu(layout, thread, index, band, grain, out);
  }
  draw_pauses(layout, thread, index, band, out);
}

}  // namespace landfall::scene
