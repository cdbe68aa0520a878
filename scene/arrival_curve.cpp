#include "scene/arrival_curve.hpp"

#include <numeric>

#include "model/wording.hpp"
#include "scene/charts.hpp"
#include "scene/draw/axes.hpp"
#include "scene/text.hpp"

namespace landfall::scene {

using namespace model;

namespace {

const std::vector<Lane>& receive_lanes(const TraceIndex& index, Rank rank) {
  return index.of(process_of(rank)).lanes.group(LaneKind::receives).lanes;
}

/// Also checks the curve's shape, since that of another run may have come from a remote host.
bool has_receives(const ArrivalCurve& curve) {
  return curve.receives > 0 && curve.completed.size() == ArrivalCurve::bins + 1 &&
         curve.reported.size() == ArrivalCurve::bins + 1 && -never / 4 <= curve.range.begin &&
         curve.range.begin < curve.range.end && curve.range.end <= never / 4;
}

double y_of(const ArrivalCurve& curve, const Box& plot, std::uint32_t count) {
  return plot.bottom - plot.height() * count / curve.receives;
}

/// The corners of a staircase, with at most one bin to a pixel.
std::vector<Point> stairs(const ArrivalCurve& curve, const std::vector<std::uint32_t>& counts,
                          const Box& plot) {
  std::vector<Point> corners{{plot.left, y_of(curve, plot, counts.front())}};
  const auto columns = static_cast<std::size_t>(plot.width());
  for (std::size_t column = 1; column <= columns; ++column) {
    const double y = y_of(curve, plot, counts[column * ArrivalCurve::bins / columns]);
    if (const double level = corners.back().y; y != level) {
      const double x = plot.left + static_cast<double>(column) - 1;
      corners.push_back({x, level});
      corners.push_back({x, y});
    }
  }
  corners.push_back({plot.right, corners.back().y});
  return corners;
}

void draw_stairs(const std::vector<Point>& corners, Color color, bool dashed, Shapes& out,
                 double width = 2) {
  for (std::size_t corner = 1; corner < corners.size(); ++corner) {
    out.emplace_back(Line{corners[corner - 1], corners[corner], color, width, dashed});
  }
}

/// Shades the messages that were there while the program did not know.
void shade_between(const ArrivalCurve& curve, const Box& plot, Color color, Shapes& out) {
  const auto columns = static_cast<std::size_t>(plot.width());
  std::optional<Box> run;
  for (std::size_t column = 0; column <= columns; ++column) {
    const std::size_t bin = std::min(column + 1, columns) * ArrivalCurve::bins / columns;
    const double x = plot.left + static_cast<double>(column);
    const Box next{x, y_of(curve, plot, curve.completed[bin]), x,
                   y_of(curve, plot, curve.reported[bin])};
    if (!run || column == columns || next.top != run->top || next.bottom != run->bottom) {
      if (run && run->height() > 0) {
        out.emplace_back(Rect{{run->left, run->top, x, run->bottom}, color});
      }
      run = next;
    }
  }
}

void draw_key(const ArrivalCurve& curve, const Box& plot, const Theme& theme, Shapes& out) {
  double x = plot.left;
  const double y = plot.top - 16;
  const auto add = [&](const std::string& text, Color color, bool dashed) {
    out.emplace_back(Line{{x, y}, {x + 21, y}, color, 2, dashed});
    out.emplace_back(Label{{x + 27, y}, text, theme.text, Align::left, small_font});
    x += 27 + text_width(text, small_font) + 20;
  };
  if (curve.shows_completions()) {
    add("really completed", theme.of(Category::receive), false);
  }
  add("seen by the program", theme.of(Category::wait), true);
  if (curve.unknown > 0) {
    const std::string note = "The trace does not show when " + format_count(curve.unknown) +
                             " of these really completed.";
    out.emplace_back(Label{
        {x, y}, elide(note, small_font, plot.right - x), theme.warning, Align::left, small_font});
  }
}

/// The axis of the counts, up to `most`.
void draw_counts(std::uint32_t most, const std::string& whose, const Box& plot, const Theme& theme,
                 Shapes& out) {
  for (const std::uint32_t count : {0U, most / 2, most}) {
    const double y = std::floor(plot.bottom - plot.height() * count / most);
    out.emplace_back(Rect{{plot.left, y, plot.right, y + 1}, theme.rule});
    out.emplace_back(
        Label{{plot.left - 8, y}, format_count(count), theme.faint_text, Align::right, small_font});
  }
  out.emplace_back(Label{{14, plot.top - 16}, whose, theme.text, Align::left, {12, true}});
  out.emplace_back(Label{{14, plot.top}, "receives", theme.faint_text, Align::left, small_font});
}

/// Draws two runs in one chart. Each run has a colour, so only dashes tell reported from completed.
Scene draw_overlaid(const ArrivalCurve& own, const OtherArrivals& other, Size size,
                    const Theme& theme) {
  struct Run {
    const ArrivalCurve* curve;
    std::string name;
  };
  std::array runs{Run{&own, other.own_name}, Run{&other.curve, other.name}};
  if (other.is_first) {
    std::swap(runs[0], runs[1]);
  }
  Scene scene{size, theme.background};
  Shapes& out = scene.shapes;
  const TimeScale scale = scale_of(own, size, other);
  const Box plot{scale.left(), 32, scale.right(), std::max(33.0, size.height - 26)};
  draw_ruler({{Time(), scale.range().length()}, plot.left, plot.right}, plot.bottom + 14, plot,
             theme, out);
  out.emplace_back(
      Label{{14, plot.bottom + 14}, "from each start", theme.faint_text, Align::left, small_font});
  const std::uint32_t most = std::max(own.receives, other.curve.receives);
  const bool have_one_rank = own.rank == other.curve.rank;
  draw_counts(most, have_one_rank ? format_rank(own.rank) : "", plot, theme, out);

  Point key{plot.left, plot.top - 16};
  const auto add_key = [&](const std::string& text, Color color, bool dashed) {
    out.emplace_back(Line{key, {key.x + 21, key.y}, color, 2, dashed});
    out.emplace_back(Label{{key.x + 27, key.y}, text, theme.text, Align::left, small_font});
    key.x += 27 + text_width(text, small_font) + 16;
  };
  Color color = theme.text;
  double width = 4;  // The first is wider, so that it shows under the second.
  for (const auto& [curve, name] : runs) {
    const bool is_drawn = has_receives(*curve);
    add_key(elide_front(name, small_font, plot.width() / 5) +
                (!is_drawn       ? ": no receives"
                 : have_one_rank ? ""
                                 : ", " + format_rank(curve->rank)),
            color, false);
    if (is_drawn) {
      const double right = scale.x_of(scale.range().begin + curve->range.length());
      const Box part{plot.left, plot.bottom - plot.height() * curve->receives / most,
                     std::max(right, plot.left + 1), plot.bottom};
      if (curve->shows_completions()) {
        draw_stairs(stairs(*curve, curve->completed, part), color, false, out, width);
      }
      draw_stairs(stairs(*curve, curve->reported, part), color, true, out, width);
    }
    color = theme.of(Category::receive);
    width = 2;
  }
  if (own.shows_completions() || other.curve.shows_completions()) {
    add_key("really completed", theme.faint_text, false);
  }
  add_key("seen by the program", theme.faint_text, true);
  return scene;
}

}  // namespace

ArrivalCurve count_arrivals(const TraceIndex& index, Rank rank, TimeRange range) {
  ArrivalCurve curve{rank, range, std::vector<std::uint32_t>(ArrivalCurve::bins + 1),
                     std::vector<std::uint32_t>(ArrivalCurve::bins + 1)};
  if (!rank.valid()) {
    return curve;
  }
  const Process& process = index.trace().ranks[rank];
  const TimeScale scale(range, 0, ArrivalCurve::bins);
  const auto count = [&](std::vector<std::uint32_t>& counts, Time time) {
    if (time <= range.end) {
      const auto bin = static_cast<std::size_t>(std::ceil(scale.clamped_x_of(time)));
      ++counts[std::min(bin, ArrivalCurve::bins)];
    }
  };
  for (const Lane& lane : receive_lanes(index, rank)) {
    for (const RequestId id : lane.overlapping(process, range)) {
      const Outcome outcome = process.requests.traits[id].outcome;
      if (outcome == Outcome::cancelled) {
        continue;
      }
      ++curve.receives;
      if (completion_is_known(process, id)) {
        ++curve.known;
        count(curve.completed, process.requests.completed[id]);
      } else if (outcome != Outcome::pending) {
        ++curve.unknown;
      }
      if (outcome == Outcome::reported) {
        count(curve.reported, process.reported(id));
      }
    }
  }
  std::partial_sum(curve.completed.begin(), curve.completed.end(), curve.completed.begin());
  std::partial_sum(curve.reported.begin(), curve.reported.end(), curve.reported.begin());
  return curve;
}

TimeScale scale_of(const ArrivalCurve& curve, Size size,
                   const std::optional<OtherArrivals>& other) {
  TimeRange range = curve.range;
  if (other && has_receives(other->curve)) {
    range.end = std::max(range.end, range.begin + other->curve.range.length());
  }
  return {range, gutter_width, size.width - right_margin};
}

Scene draw_arrivals(const ArrivalCurve& curve, Size size, const Theme& theme,
                    const std::optional<OtherArrivals>& other) {
  if (other && (has_receives(curve) || has_receives(other->curve))) {
    return draw_overlaid(curve, *other, size, theme);
  }
  if (!curve.rank.valid()) {
    return draw_notice("This trace has no receives.", size, theme);
  }
  if (curve.receives == 0) {
    return draw_notice("No receives on " + format_rank(curve.rank) + " in this range.", size,
                       theme);
  }
  Scene scene{size, theme.background};
  Shapes& out = scene.shapes;
  const TimeScale scale = scale_of(curve, size);
  const Box plot{scale.left(), 32, scale.right(), std::max(33.0, size.height - 26)};
  draw_ruler(scale, plot.bottom + 14, plot, theme, out);
  draw_counts(curve.receives, format_rank(curve.rank), plot, theme, out);
  draw_key(curve, plot, theme, out);
  if (curve.shows_completions()) {
    const Color green = theme.of(Category::receive);
    shade_between(curve, plot, green.with_alpha(0.12), out);
    draw_stairs(stairs(curve, curve.completed, plot), green, false, out);
  }
  draw_stairs(stairs(curve, curve.reported, plot), theme.of(Category::wait), true, out);
  return scene;
}

Item receive_nearest(const TraceIndex& index, Rank rank, Time time) {
  const Process& process = index.trace().ranks[rank];
  Item nearest;
  Duration least = Duration::max();
  for (const Lane& lane : receive_lanes(index, rank)) {
    const ItemRange at = lane.tree.overlapping(lane.track(process), {time, time});
    const std::size_t end = std::min(at.last + 1, lane.requests.size());
    for (std::size_t item = at.first == 0 ? 0 : at.first - 1; item < end; ++item) {
      const RequestId id = lane.requests[item];
      const Time done = completion_is_known(process, id) ? process.requests.completed[id]
                                                         : life_of(process, id).end;
      if (std::chrono::abs(done - time) < least) {
        least = std::chrono::abs(done - time);
        nearest = RequestRef{rank, id};
      }
    }
  }
  return nearest;
}

}  // namespace landfall::scene
