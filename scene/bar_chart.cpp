#include "scene/bar_chart.hpp"

#include <cmath>

#include "analysis/rates.hpp"
#include "model/wording.hpp"
#include "scene/charts.hpp"
#include "scene/text.hpp"

namespace landfall::scene {

using namespace model;

namespace {

constexpr double chart_margin = 14;
constexpr double heading_height = 26;
constexpr double text_line = 16;
constexpr double height_of_columns = 164;
constexpr double width_of_axis = 70;
constexpr double narrowest_column = 2;
constexpr double widest_column = 60;
constexpr double thinnest_bar_row = 17;
constexpr double thickest_bar_row = 28;
constexpr double width_of_indent = 12;
/// With more bars than this, Style::rows_if_all_fit gets the height of columns in a picture.
constexpr std::size_t most_rows_in_picture = 12;

/// A part that is below this share in every bar is too thin to see, and is left out of the legend.
constexpr double least_share_with_key = 0.002;

/// The keys lie beside the title where both fit, and otherwise under it.
struct BarHeading {
  BarHeading(const BarChart& chart, double width) {
    const auto width_of = [](TimePart part) { return text_width(name_of(part), small_font) + 29; };
    double all = 0;
    for (const TimePart part : all_parts) {
      if (std::ranges::any_of(chart.bars, [&](const Bar& bar) {
            return bar.parts[part] > chart.full_length * least_share_with_key;
          })) {
        keys.emplace_back(part, Point());
        all += width_of(part);
      }
    }
    const double room = width - 2 * chart_margin;
    const bool is_beside =
        text_width(chart.title + chart.when_merged, small_font) + 20 + all <= room;
    Point next = is_beside ? Point{width - all, heading_height / 2}
                           : Point{chart_margin, heading_height / 2 + text_line};
    for (auto& [part, at] : keys) {
      if (!is_beside && next.x > chart_margin && next.x + width_of(part) > width) {
        next = {chart_margin, next.y + text_line};
      }
      at = next;
      next.x += width_of(part);
    }
    height = next.y + heading_height / 2;
  }

  std::vector<std::pair<TimePart, Point>> keys;  ///< With the left end of each.
  double height = 0;
};

/// Where the bars lie. Each slot is a row or a column, and shows one bar.
class BarSlots {
 public:
  BarSlots(const BarChart& chart, Size size) : bars_(chart.bars), heading_(chart, size.width) {
    area_ = {chart_margin, heading_.height, size.width - chart_margin, size.height - 4};
    const auto rows = static_cast<std::size_t>(std::max(0.0, area_.height() / thinnest_bar_row));
    in_rows_ = chart.style == BarChart::Style::rows ||
               (chart.style == BarChart::Style::rows_if_all_fit && bars_.size() <= rows);
    if (in_rows_) {
      count_ = std::min(rows, bars_.size());
      double labels = 0;
      double notes = 0;
      for (const Bar& bar : bars_.first(count_)) {
        labels = std::max(labels, static_cast<double>(bar.indent) * width_of_indent +
                                      text_width(bar.full_label(), {}));
        notes = std::max(notes, text_width(bar.note, small_font));
      }
      area_.left += std::min(labels, size.width / 2) + 10;
      area_.right -= std::min(notes, size.width / 4) + 8;
      pitch_ = std::min(thickest_bar_row, std::floor(area_.height() / slots()));
    } else {
      area_ = {width_of_axis, area_.top + text_line, area_.right, area_.bottom - text_line - 4};
      count_ = std::min(bars_.size(),
                        static_cast<std::size_t>(std::max(0.0, area_.width() / narrowest_column)));
      pitch_ = std::min(widest_column, area_.width() / slots());
    }
  }

  const BarHeading& heading() const { return heading_; }
  bool in_rows() const { return in_rows_; }
  bool merges() const { return !in_rows_ && count_ < bars_.size(); }
  std::size_t count() const { return count_; }
  Box area() const { return area_; }

  Box box_of(std::size_t slot) const {
    const double from = std::round(static_cast<double>(slot) * pitch_);
    const double to = std::round(static_cast<double>(slot + 1) * pitch_);
    return in_rows_ ? Box{area_.left, area_.top + from, area_.right, area_.top + to}
                    : Box{area_.left + from, area_.top, area_.left + to, area_.bottom};
  }

  const Bar& bar_of(std::size_t slot) const {
    if (!merges()) {
      return bars_[slot];
    }
    const std::size_t first = slot * bars_.size() / count_;
    const std::span<const Bar> sharing =
        bars_.subspan(first, (slot + 1) * bars_.size() / count_ - first);
    return *std::ranges::max_element(sharing, {}, &Bar::prominence);
  }

  const Bar* bar_at(Point point) const {
    const double slot = (in_rows_ ? point.y - area_.top : point.x - area_.left) / pitch_;
    const bool hits = slot >= 0 && slot < static_cast<double>(count_) && point.y >= heading_.height;
    return hits ? &bar_of(static_cast<std::size_t>(slot)) : nullptr;
  }

 private:
  double slots() const { return static_cast<double>(std::max<std::size_t>(count_, 1)); }

  std::span<const Bar> bars_;
  BarHeading heading_;
  Box area_;
  bool in_rows_ = false;
  std::size_t count_ = 0;
  double pitch_ = 0;
};

class BarPainter {
 public:
  BarPainter(const BarChart& chart, const BarSlots& slots, const Theme& theme, Shapes& out)
      : chart_(chart), slots_(slots), theme_(theme), out_(out) {}

  void draw_heading(double width) {
    for (const auto& [part, at] : slots_.heading().keys) {
      out_.emplace_back(Rect{{at.x, at.y - 5, at.x + 11, at.y + 6}, color_of(part, theme_)});
      write({at.x + 16, at.y}, std::string(name_of(part)), Align::left);
    }
    const std::string title = chart_.title + (slots_.merges() ? ' ' + chart_.when_merged : "");
    out_.emplace_back(Label{{chart_margin, heading_height / 2},
                            elide(title, small_font, width - 2 * chart_margin),
                            theme_.text,
                            Align::left,
                            small_font});
  }

  void draw_rows() {
    for (std::size_t slot = 0; slot < slots_.count(); ++slot) {
      const Bar& bar = slots_.bar_of(slot);
      const Box box = slots_.box_of(slot);
      const double left = chart_margin + static_cast<double>(bar.indent) * width_of_indent;
      out_.emplace_back(Label{{left, box.middle().y},
                              elide_front(bar.full_label(), {}, box.left - 9 - left),
                              theme_.text});
      const double end = stack(bar, box.left, box.right, [&box](double from, double to) {
        return Box{from, box.top + 2, to, box.bottom - 2};
      });
      write({end + 6, box.middle().y}, bar.note, Align::left);
    }
  }

  void draw_columns() {
    const Box area = slots_.area();
    for (const double fraction : {0.0, 0.5, 1.0}) {
      const double y = std::round(area.bottom - fraction * area.height());
      out_.emplace_back(Rect{{area.left, y, area.right, y + 1}, theme_.rule});
      write({area.left - 6, y}, format_duration(chart_.full_length * fraction), Align::right);
    }
    double labels_end = 0;
    double notes_end = 0;
    for (std::size_t slot = 0; slot < slots_.count(); ++slot) {
      const Bar& bar = slots_.bar_of(slot);
      const Box box = slots_.box_of(slot);
      const double right = box.right - (box.width() >= 4 ? 1 : 0);
      const double top = stack(bar, box.bottom, box.top, [&](double from, double to) {
        return Box{box.left, to, right, from};
      });
      if (bar.parts.total() > chart_.full_length * 1.001) {
        out_.emplace_back(Mark{{box.middle().x, top + 4}, Symbol::up, theme_.text, 4});
      }
      write_if_clear({box.middle().x, area.bottom + 4 + text_line / 2}, bar.label, labels_end);
      if (slot == 0 || bar.group != slots_.bar_of(slot - 1).group) {
        begin_group(bar.group, box.left, notes_end);
      }
      if (chart_.style == BarChart::Style::columns) {
        const double x = std::max(box.middle().x, area.left + text_width(bar.note, small_font) / 2);
        write_if_clear({x, area.top - text_line / 2}, bar.note, notes_end);
      }
    }
  }

 private:
  /// Draws the bar's parts from `start`, with `full_length` at `end`, and returns where they stop.
  /// `box_between` makes a part's box from two such coordinates.
  template <class BoxBetween>
  double stack(const Bar& bar, double start, double end, BoxBetween box_between) {
    Duration sum{};
    double reached = start;
    for (const TimePart part : all_parts) {
      sum += bar.parts[part];
      const double next =
          start + (end - start) * std::min(1.0, analysis::share(sum, chart_.full_length));
      if (next != reached) {
        out_.emplace_back(
            Rect{box_between(std::exchange(reached, next), next), color_of(part, theme_)});
      }
    }
    return reached;
  }

  void begin_group(const std::string& name, double x, double& taken_until) {
    const Box area = slots_.area();
    if (!name.empty() && x >= taken_until) {
      out_.emplace_back(Rect{{x - 1, area.top - text_line, x, area.bottom}, theme_.faint_text});
      write({x + 4, area.top - text_line / 2}, elide(name, small_font, area.right - x),
            Align::left);
      taken_until = x + text_width(name, small_font) + 12;
    }
  }

  void write_if_clear(Point at, const std::string& text, double& taken_until) {
    const double half = text_width(text, small_font) / 2;
    at.x = std::min(at.x, slots_.area().right + chart_margin - half);
    if (!text.empty() && at.x - half >= taken_until) {
      write(at, text, Align::centre);
      taken_until = at.x + half + 18;
    }
  }

  void write(Point at, std::string text, Align align) {
    out_.emplace_back(Label{at, std::move(text), theme_.faint_text, align, small_font});
  }

  const BarChart& chart_;
  const BarSlots& slots_;
  const Theme& theme_;
  Shapes& out_;
};

}  // namespace

Scene BarChart::draw(Size size, const Theme& theme,
                     std::optional<std::pair<std::size_t, std::size_t>> marked) const {
  if (bars.empty()) {
    return draw_notice(title, size, theme);
  }
  Scene scene{size, theme.background};
  const BarSlots slots(*this, size);
  BarPainter painter(*this, slots, theme, scene.shapes);
  painter.draw_heading(size.width);
  if (slots.in_rows()) {
    painter.draw_rows();
  } else {
    painter.draw_columns();
  }
  for (std::size_t slot = 0; marked && slot < slots.count(); ++slot) {
    if (const std::size_t key = slots.bar_of(slot).key;
        marked->first <= key && key <= marked->second) {
      const Box box = slots.box_of(slot);
      scene.shapes.emplace_back(
          Rect{slots.in_rows() ? Box{box.left - 5, box.top + 2, box.left - 2, box.bottom - 2}
                               : Box{box.left, box.bottom + 1, box.right, box.bottom + 4},
               theme.accent});
    }
  }
  return scene;
}

const Bar* BarChart::bar_at(Size size, Point point) const {
  return BarSlots(*this, size).bar_at(point);
}

double BarChart::natural_height(double width) const {
  const bool in_rows = style == Style::rows ||
                       (style == Style::rows_if_all_fit && bars.size() <= most_rows_in_picture);
  return BarHeading(*this, width).height +
         (in_rows || bars.empty() ? 8 + static_cast<double>(bars.size()) * (thinnest_bar_row + 3)
                                  : height_of_columns);
}

}  // namespace landfall::scene
