#include "scene/grid.hpp"

#include <bit>
#include <span>

#include "scene/charts.hpp"
#include "scene/text.hpp"

namespace landfall::scene {
namespace {

constexpr Box grid_margins{112, 43, 112, 26};
constexpr double grid_padding = 14;
constexpr double grid_line_height = 14;
/// More shades cannot be told apart, and would swell an SVG.
constexpr int grid_shades = 24;
/// A dark cell is enlarged to this many pixels, as long as such cells are at most that share of
/// all.
constexpr double least_outlier = 4;
constexpr double most_share_of_outliers = 0.04;
constexpr double darkness_of_outlier = 0.5;
/// From this size on, cells have a gap between them.
constexpr double least_cell_with_gap = 9;

/// Divides the visible part of an axis into slots, each of which holds one or several positions.
class GridSlots {
 public:
  GridSlots(std::size_t count, std::pair<double, double> window, std::pair<double, double> pixels,
            double least)
      : start_(pixels.first), length_(pixels.second - pixels.first) {
    const auto position = [count](double fraction) {
      return fraction > 0 ? static_cast<std::size_t>(
                                std::round(std::min(fraction, 1.0) * static_cast<double>(count)))
                          : 0;
    };
    shown_.first = std::min(position(window.first), count - 1);
    shown_.last = std::max(position(window.second), shown_.first + 1);
    count_ = std::clamp<std::size_t>(static_cast<std::size_t>(length_ / least), 1, shown_.size());
  }

  std::size_t count() const { return count_; }
  ItemRange shown() const { return shown_; }
  bool merges() const { return count_ < shown_.size(); }
  double pitch() const { return length_ / static_cast<double>(count_); }
  bool shows(std::size_t position) const {
    return shown_.first <= position && position < shown_.last;
  }
  std::size_t slot_for(std::size_t position) const {
    return (position - shown_.first) * count_ / shown_.size();
  }
  ItemRange positions_in(std::size_t slot) const {
    const auto first_in = [this](std::size_t at) {
      return shown_.first + (at * shown_.size() + count_ - 1) / count_;
    };
    return {first_in(slot), first_in(slot + 1)};
  }
  double edge_of(std::size_t slot) const { return start_ + static_cast<double>(slot) * pitch(); }
  double middle_of(std::size_t position) const { return edge_of(slot_for(position)) + pitch() / 2; }
  std::size_t slot_at(double pixel) const {
    return std::min(count_ - 1, static_cast<std::size_t>(std::max(0.0, pixel - start_) / pitch()));
  }

 private:
  ItemRange shown_;
  std::size_t count_ = 0;
  double start_;
  double length_;
};

/// The cell that each slot shows.
struct GridRaster {
  GridRaster(const Grid& grid, Size size, const Box& window)
      : plot(plot_of_grid(size)),
        across(grid.columns.count, {window.left, window.right}, {plot.left, plot.right},
               grid.least_cell.width),
        down(grid.rows.count, {window.top, window.bottom}, {plot.top, plot.bottom},
             grid.least_cell.height),
        cells(across.count() * down.count()) {
    for (const GridCell& cell : grid.cells) {
      if (across.shows(cell.column) && down.shows(cell.row)) {
        const GridCell*& shown =
            cells[down.slot_for(cell.row) * across.count() + across.slot_for(cell.column)];
        if (shown == nullptr || std::isnan(shown->value) ||
            (grid.scale.is_reversed ? cell.value < shown->value : cell.value > shown->value)) {
          shown = &cell;
        }
      }
    }
    const auto is_dark = [&grid](const GridCell* cell) {
      return cell != nullptr && grid.scale.darkness_of(cell->value) >= darkness_of_outlier;
    };
    if (std::min(across.pitch(), down.pitch()) < least_outlier &&
        static_cast<double>(std::ranges::count_if(cells, is_dark)) <=
            most_share_of_outliers * static_cast<double>(cells.size())) {
      std::ranges::copy_if(cells, std::back_inserter(outliers), is_dark);
      std::ranges::stable_sort(outliers, {}, [&grid](const GridCell* cell) {
        return grid.scale.darkness_of(cell->value);
      });
    }
  }

  Box box_of_outlier(const GridCell& cell) const {
    const Point middle{across.middle_of(cell.column), down.middle_of(cell.row)};
    const double wide = std::max(across.pitch(), least_outlier) / 2;
    const double high = std::max(down.pitch(), least_outlier) / 2;
    return {middle.x - wide, middle.y - high, middle.x + wide, middle.y + high};
  }

  Box plot;
  GridSlots across;
  GridSlots down;
  std::vector<const GridCell*> cells;     ///< Row by row; null where there is none.
  std::vector<const GridCell*> outliers;  ///< Those that are enlarged, the darkest last.
};

class GridPainter {
 public:
  GridPainter(const Grid& grid, const GridRaster& raster, const Theme& theme, Shapes& out)
      : grid_(grid), raster_(raster), plot_(raster.plot), theme_(theme), out_(out) {
    const GridScale& scale = grid.scale;
    for (int shade = 0; shade <= grid_shades; ++shade) {
      shades_.push_back(
          scale.shading(theme, scale.faintest + (1 - scale.faintest) * shade / grid_shades));
    }
  }

  void draw_heading(double width) {
    const double room = width - 2 * grid_padding;
    constexpr Font bold{small_font.size, true};
    out_.emplace_back(
        Label{{grid_padding, 11}, elide(grid_.title, bold, room), theme_.text, Align::left, bold});
    if (raster_.across.merges() || raster_.down.merges()) {
      const std::string text = "Where cells share a pixel, the darkest is drawn.";
      if (text_width(grid_.title, bold) + text_width(text, small_font) + grid_padding < room) {
        write({width - grid_padding, 11}, text, Align::right);
      }
    }
    out_.emplace_back(Label{{grid_padding, 26},
                            elide(grid_.note, small_font, room),
                            theme_.text,
                            Align::left,
                            small_font});
  }

  void draw_cells() {
    const GridSlots& across = raster_.across;
    const GridSlots& down = raster_.down;
    out_.emplace_back(
        Rect{{plot_.left - 1, plot_.top - 1, plot_.right + 1, plot_.bottom + 1}, theme_.rule});
    for (std::size_t row = 0; row < down.count(); ++row) {
      Strip strip{{plot_.left, std::round(down.edge_of(row)), plot_.right,
                   std::round(down.edge_of(row + 1))}};
      for (const GridCell* cell :
           std::span(raster_.cells).subspan(row * across.count(), across.count())) {
        strip.cells.push_back(cell == nullptr ? theme_.background : color_for(*cell));
      }
      out_.emplace_back(std::move(strip));
    }
    if (std::min(across.pitch(), down.pitch()) >= least_cell_with_gap) {
      for (std::size_t row = 1; row < down.count(); ++row) {
        const double y = std::round(down.edge_of(row));
        out_.emplace_back(Rect{{plot_.left, y, plot_.right, y + 1}, theme_.background});
      }
      for (std::size_t column = 1; column < across.count(); ++column) {
        const double x = std::round(across.edge_of(column));
        out_.emplace_back(Rect{{x - 1, plot_.top, x, plot_.bottom}, theme_.background});
      }
    }
    for (const GridCell* cell : raster_.outliers) {
      out_.emplace_back(Rect{raster_.box_of_outlier(*cell), color_for(*cell)});
    }
  }

  void draw_rows() {
    const double room = plot_.left - grid_padding - 4;
    const auto height_of = [](const std::string&) { return grid_line_height; };
    for (const std::size_t row : labelled(grid_.rows, raster_.down, height_of)) {
      const double y = raster_.down.middle_of(row);
      const bool is_notable = row == grid_.rows.notable;
      const Font font{small_font.size, is_notable};
      out_.emplace_back(Label{{plot_.left - 12, y},
                              elide(grid_.rows.label(row), font, room),
                              is_notable ? theme_.text : theme_.faint_text,
                              Align::right,
                              font});
      if (is_notable) {
        out_.emplace_back(Mark{{plot_.left - 6, y}, Symbol::right, theme_.text, 4});
      }
    }
    write({6, plot_.bottom + 15}, "↑ " + grid_.rows.title, Align::left);
  }

  void draw_columns() {
    static constexpr double widest_label = 110;
    const auto width_of = [](const std::string& text) {
      return std::min(widest_label, text_width(text, {small_font.size, true})) + 12;
    };
    for (const std::size_t column : labelled(grid_.columns, raster_.across, width_of)) {
      const double x = raster_.across.middle_of(column);
      const bool is_notable = column == grid_.columns.notable;
      const Font font{small_font.size, is_notable};
      out_.emplace_back(Label{{x, plot_.bottom + 15},
                              elide(grid_.columns.label(column), font, widest_label),
                              is_notable ? theme_.text : theme_.faint_text,
                              Align::centre,
                              font});
      if (is_notable) {
        out_.emplace_back(Mark{{x, plot_.bottom + 5}, Symbol::up, theme_.text, 4});
      }
    }
    write({plot_.right + grid_margins.right - 6, plot_.bottom + 15}, "← " + grid_.columns.title,
          Align::right);
  }

  void draw_scale() {
    constexpr double tallest_scale = 160;
    const GridScale& scale = grid_.scale;
    const double left = plot_.right + 12;
    double bottom = std::min(plot_.bottom, plot_.top + tallest_scale);
    if (std::ranges::any_of(grid_.cells,
                            [](const GridCell& cell) { return std::isnan(cell.value); })) {
      out_.emplace_back(Rect{{left, bottom - 11, left + 12, bottom}, color_of_unknown()});
      write({left + 17, bottom - 5}, "not timed", Align::left);
      bottom = std::max(plot_.top + 1, bottom - 18);
    }
    const double pitch = (bottom - plot_.top) / static_cast<double>(shades_.size());
    double y = bottom;
    for (const Color shade : shades_) {
      out_.emplace_back(Rect{{left, std::round(y - pitch), left + 12, std::round(y)}, shade});
      y -= pitch;
    }
    const auto [low, high] = scale.extent;
    const auto exceeds = [this](auto is_beyond) {
      return std::ranges::any_of(grid_.cells, is_beyond);
    };
    constexpr double rounding = 1.001;
    std::array ends{
        (exceeds([&](const GridCell& cell) { return cell.value * rounding < scale.extent.low; })
             ? "≤ "
             : "") +
            scale.format(low),
        (exceeds([&](const GridCell& cell) { return cell.value > scale.extent.high * rounding; })
             ? "≥ "
             : "") +
            scale.format(high)};
    write({left + 17, plot_.top + 5}, ends[scale.is_reversed ? 0 : 1], Align::left);
    if (bottom - plot_.top >= 2 * grid_line_height) {
      write({left + 17, bottom - 5}, ends[scale.is_reversed ? 1 : 0], Align::left);
    }
    if (bottom - plot_.top >= 5 * grid_line_height) {
      write({left + 17, (plot_.top + bottom) / 2},
            scale.format(scale.is_logarithmic ? std::sqrt(low * high) : (low + high) / 2),
            Align::left);
    }
  }

  void draw_marks(const GridMarks& marks) {
    const GridSlots& across = raster_.across;
    const std::size_t first = std::max(marks.columns.first, across.shown().first);
    const std::size_t last = std::min(marks.columns.last, across.shown().last);
    if (first < last && marks.columns.size() < grid_.columns.count) {
      out_.emplace_back(Rect{{across.edge_of(across.slot_for(first)), plot_.bottom + 2,
                              across.edge_of(across.slot_for(last - 1) + 1), plot_.bottom + 5},
                             theme_.accent});
    }
    if (marks.row && raster_.down.shows(*marks.row)) {
      const double y = raster_.down.middle_of(*marks.row);
      const double half = std::max(raster_.down.pitch(), least_outlier) / 2;
      out_.emplace_back(
          Rect{{plot_.right + 2, y - half, plot_.right + 6, y + half}, theme_.accent});
    }
  }

 private:
  Color color_of_unknown() const {
    return blend(theme_.background, theme_.of(Category::unknown), 0.6);
  }

  Color color_for(const GridCell& cell) const {
    if (std::isnan(cell.value)) {
      return color_of_unknown();
    }
    const double darkness = std::clamp(grid_.scale.darkness_of(cell.value), 0.0, 1.0);
    return shades_[static_cast<std::size_t>(std::lround(darkness * grid_shades))];
  }

  /// The notable position, and evenly spaced ones that keep clear of it and of each other.
  static std::vector<std::size_t> labelled(const GridAxis& axis, const GridSlots& slots,
                                           auto room_for) {
    const ItemRange shown = slots.shown();
    const double room =
        std::max(room_for(axis.label(shown.first)), room_for(axis.label(shown.last - 1)));
    const double pitch =
        slots.pitch() * static_cast<double>(slots.count()) / static_cast<double>(shown.size());
    const std::size_t stride = std::bit_ceil(static_cast<std::size_t>(std::ceil(room / pitch)));
    std::vector<std::size_t> positions;
    const std::size_t notable = axis.notable.value_or(axis.count);
    if (slots.shows(notable)) {
      positions.push_back(notable);
    }
    for (std::size_t at = (shown.first + stride - 1) / stride * stride; at < shown.last;
         at += stride) {
      if (!slots.shows(notable) ||
          std::abs(slots.middle_of(at) - slots.middle_of(notable)) >= room) {
        positions.push_back(at);
      }
    }
    return positions;
  }

  void write(Point at, std::string text, Align align) {
    out_.emplace_back(Label{at, std::move(text), theme_.faint_text, align, small_font});
  }

  const Grid& grid_;
  const GridRaster& raster_;
  const Box& plot_;
  const Theme& theme_;
  Shapes& out_;
  std::vector<Color> shades_;
};

}  // namespace

Shading shading_of(Category category) {
  return [category](const Theme& theme, double darkness) {
    return shade_of(theme, theme.of(category), darkness);
  };
}

Shading shading_of(Color Theme::*color) {
  return [color](const Theme& theme, double darkness) {
    return shade_of(theme, theme.*color, darkness);
  };
}

double GridScale::darkness_of(double value) const {
  const auto along = [this](double at) {
    return is_logarithmic ? std::log(std::max(at, 1e-30)) : at;
  };
  const double length = along(extent.high) - along(extent.low);
  const double fraction = length > 0 ? (along(value) - along(extent.low)) / length : 0;
  return is_reversed ? 1 - fraction : fraction;
}

Box plot_of_grid(Size size) {
  // A narrow picture keeps half of its width for the cells.
  const double side = std::floor(std::min(grid_margins.left, size.width / 4));
  const double top = grid_margins.top;
  return {side, top, std::max(side + 1, std::floor(size.width - side)),
          std::max(top + 1, std::floor(size.height - grid_margins.bottom))};
}

Scene Grid::draw(Size size, const Box& window, const Theme& theme, const GridMarks& marks) const {
  if (cells.empty()) {
    return draw_notice(title, size, theme);
  }
  Scene scene{size, theme.background};
  const GridRaster raster(*this, size, window);
  GridPainter painter(*this, raster, theme, scene.shapes);
  painter.draw_heading(size.width);
  painter.draw_cells();
  painter.draw_rows();
  painter.draw_columns();
  painter.draw_scale();
  painter.draw_marks(marks);
  return scene;
}

std::optional<Grid::Spot> Grid::spot_at(Size size, const Box& window, Point point) const {
  if (cells.empty() || !plot_of_grid(size).contains(point)) {
    return std::nullopt;
  }
  const GridRaster raster(*this, size, window);
  const GridCell* cell = raster.cells[raster.down.slot_at(point.y) * raster.across.count() +
                                      raster.across.slot_at(point.x)];
  for (const GridCell* outlier : raster.outliers) {
    cell = raster.box_of_outlier(*outlier).contains(point) ? outlier : cell;
  }
  if (cell == nullptr) {
    return std::nullopt;
  }
  return Spot{cell, raster.down.positions_in(raster.down.slot_for(cell->row)),
              raster.across.positions_in(raster.across.slot_for(cell->column))};
}

double Grid::natural_height(double most) const {
  constexpr double least_plot = 56;
  constexpr double tallest_row = 20;
  return cells.empty()
             ? grid_margins.top
             : grid_margins.top + grid_margins.bottom +
                   std::clamp(static_cast<double>(rows.count) * tallest_row, least_plot, most);
}

}  // namespace landfall::scene
