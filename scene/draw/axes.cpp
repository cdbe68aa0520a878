#include "scene/draw/axes.hpp"

#include <fmt/format.h>

#include <cmath>

#include "analysis/ranges.hpp"
#include "analysis/rates.hpp"
#include "model/wording.hpp"
#include "scene/draw/overlays.hpp"
#include "scene/steps.hpp"
#include "scene/text.hpp"

namespace landfall::scene {

using namespace model;

namespace {

/// One strip for each line of `box`, from the bottom up, with each column's categories stacked.
std::vector<Strip> stacked(const std::vector<Totals>& columns, const Box& box, const Theme& theme) {
  std::vector<Strip> lines;
  lines.reserve(static_cast<std::size_t>(box.height()));
  for (int line = 0; line < box.height(); ++line) {
    lines.push_back({{box.left, box.bottom - line - 1, box.right, box.bottom - line},
                     std::vector<Color>(columns.size(), theme.panel)});
  }
  for (std::size_t column = 0; column < columns.size(); ++column) {
    double height = 0;
    std::size_t line = 0;
    for (std::size_t slot = 0; slot < category_count; ++slot) {
      height += columns[column][slot] * box.height();
      for (; line < lines.size() && static_cast<double>(line) + 0.5 < height; ++line) {
        lines[line].cells[column] = theme.categories[slot];
      }
    }
  }
  return lines;
}

std::vector<Totals> resampled(const std::vector<Totals>& columns, std::size_t count) {
  std::vector<Totals> result(count);
  for (std::size_t cell = 0; cell < count; ++cell) {
    const std::size_t first = cell * columns.size() / count;
    const std::size_t end = std::max(first + 1, (cell + 1) * columns.size() / count);
    for (std::size_t column = first; column < end; ++column) {
      for (std::size_t slot = 0; slot < category_count; ++slot) {
        result[cell][slot] += columns[column][slot] / static_cast<double>(end - first);
      }
    }
  }
  return result;
}

void draw_step(const Layout& layout, std::size_t step, std::uint64_t stride, Shapes& out) {
  const Theme& theme = layout.theme();
  const std::span<const TimeRange> steps = steps_of(layout.index());
  const std::uint64_t number = number_of_step(layout.index(), step);
  const std::size_t last = std::min<std::size_t>(step + stride - number % stride, steps.size()) - 1;
  const Box ruler = layout.step_ruler();
  const Box box{layout.scale().clamped_x_of(steps[step].begin), ruler.top,
                layout.scale().clamped_x_of(steps[last].end) - 1, ruler.bottom - 4};
  const bool is_chosen = layout.view().step == step && stride == 1;
  const Color plate = is_chosen ? theme.accent : theme.rule;
  out.emplace_back(Rect{box, plate});
  const std::string bare = std::to_string(number);
  const std::string timed =
      fmt::format("step {} · {}", number, format_duration(steps[step].length()));
  const std::string& text =
      stride == 1 && text_width(timed, small_font) + 8 < box.width() ? timed : bare;
  if (text_width(text, small_font) + 4 < box.width()) {
    out.emplace_back(Label{{box.left + 3, box.middle().y},
                           text,
                           is_chosen ? ink_on(plate) : theme.text,
                           Align::left,
                           small_font});
  }
}

}  // namespace

void draw_minimap(const Layout& layout, Shapes& out) {
  const Theme& theme = layout.theme();
  const Box box = layout.minimap();
  const TimeScale scale = layout.minimap_scale();
  const TimeRange bounds = layout.index().bounds();
  const Box own{std::round(scale.x_of(bounds.begin)), box.top, std::round(scale.x_of(bounds.end)),
                box.bottom};
  const std::vector<Totals> columns =
      resampled(layout.index().overview(), static_cast<std::size_t>(std::max(1.0, own.width())));
  for (Strip& line : stacked(columns, own, theme)) {
    out.emplace_back(std::move(line));
  }
  const double left = scale.clamped_x_of(layout.view().time.begin);
  const double right = std::max(left + 2, scale.clamped_x_of(layout.view().time.end));
  const Color veil = theme.background.with_alpha(0.55);
  out.emplace_back(Rect{{box.left, box.top, left, box.bottom}, veil});
  out.emplace_back(Rect{{right, box.top, std::max(right, box.right), box.bottom}, veil});
  out.emplace_back(Rect{{left, box.top - 1, right, box.bottom + 1}, theme.accent, Fill::outline});

  const std::string& title = layout.surface().title;
  const char* const extent = layout.index().is_partial() ? "loaded part" : "whole run";
  const Font font{11, !title.empty()};
  out.emplace_back(Label{{14, box.middle().y - 7},
                         title.empty() ? extent : elide(title, font, gutter_width - 24),
                         title.empty() ? theme.faint_text : theme.text,
                         Align::left,
                         font});
  out.emplace_back(Label{{14, box.middle().y + 8},
                         format_duration(bounds.length()) + " long",
                         theme.faint_text,
                         Align::left,
                         small_font});
}

void draw_time_saved(const Layout& layout, Shapes& out) {
  const Box plot = layout.plot();
  const Duration own = layout.view().time.length();
  const Duration other = layout.surface().beside.value_or(own);
  const Box box{plot.right + 2, layout.ruler().bottom, layout.minimap().right, plot.bottom};
  if (box.width() <= 0) {
    return;
  }
  const Theme& theme = layout.theme();
  out.emplace_back(Rect{box, theme.panel});
  const std::array lines{format_percent(1 - analysis::share(own, other)) + " shorter",
                         "by " + format_duration(other - own)};
  const Font font{12, true};
  if (text_width(lines[0], font) + 8 < box.width()) {
    const Point middle = box.middle();
    out.emplace_back(Label{{middle.x, middle.y - 9}, lines[0], theme.text, Align::centre, font});
    out.emplace_back(
        Label{{middle.x, middle.y + 9}, lines[1], theme.faint_text, Align::centre, small_font});
  } else {
    draw_badge(layout, {plot.right, layout.minimap().middle().y}, lines[0], theme.panel, out);
  }
}

void draw_step_ruler(const Layout& layout, Shapes& out) {
  const std::span<const TimeRange> all = steps_of(layout.index());
  if (all.empty()) {
    return;
  }
  out.emplace_back(Label{
      {14, layout.step_ruler().middle().y - 2},
      layout.index().trace().loaded.begin > Time::zero() && number_of_step(layout.index(), 0) == 1
          ? "steps from here"
          : "steps",
      layout.theme().faint_text,
      Align::left,
      small_font});
  const std::span<const TimeRange> visible = analysis::touching(all, layout.view().time);
  if (visible.empty()) {
    return;
  }
  const auto first = static_cast<std::size_t>(visible.data() - all.data());
  const std::size_t end = first + visible.size();
  const double room =
      text_width(std::to_string(number_of_step(layout.index(), end)), small_font) + 12;
  const double width = layout.scale().clamped_x_of(visible.back().end) -
                       layout.scale().clamped_x_of(visible.front().begin);
  const double least = room * static_cast<double>(visible.size() - 1) / std::max(1.0, width);
  const auto stride = static_cast<std::uint64_t>(round_number(std::llround(std::ceil(least))));
  for (std::size_t step = first; step < end;
       step += stride - number_of_step(layout.index(), step) % stride) {
    draw_step(layout, step, stride, out);
  }
}

void draw_ruler(const TimeScale& scale, double y, const Box& grid, const Theme& theme,
                Shapes& out) {
  const Ruler ruler = ruler_for(scale);
  for (const Tick& tick : ruler.ticks) {
    const double x = std::floor(scale.x_of(tick.time));
    out.emplace_back(
        Rect{{x, grid.top, x + 1, grid.bottom}, blend(theme.background, theme.rule, 0.6)});
    if (x + text_width(tick.label, small_font) / 2 < scale.right() + right_margin) {
      out.emplace_back(Label{{x, y}, tick.label, theme.faint_text, Align::centre, small_font});
    }
  }
  if (!ruler.origin.empty()) {
    out.emplace_back(Label{{14, y}, ruler.origin, theme.text, Align::left, small_font});
  }
}

}  // namespace landfall::scene
