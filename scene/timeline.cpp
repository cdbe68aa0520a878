#include "scene/timeline.hpp"

#include "analysis/parallel.hpp"
#include "model/wording.hpp"
#include "scene/draw/axes.hpp"
#include "scene/draw/bands.hpp"
#include "scene/draw/gutter.hpp"
#include "scene/draw/legend.hpp"
#include "scene/draw/notes.hpp"
#include "scene/draw/overlays.hpp"

namespace landfall::scene {

using namespace model;

namespace {

/// In pixels: a block of items this short is drawn as its mean colour.
constexpr double finest_grain = 2;
/// A draft divides its tracks into no more grains than this, which takes a few milliseconds.
constexpr double most_grains_in_draft = 40'000;
/// Each grain of a flame chart takes a search, and so costs as much as in this many tracks.
constexpr double tracks_in_flame_chart = 24;

/// Ticks this near to a badge on the ruler give way to it.
constexpr double room_for_badge = 66;

bool is_visible(const Layout& layout, const Band& band) {
  return band.box.bottom > layout.plot().top - 8 && band.box.top < layout.plot().bottom;
}

double draft_grain(const Layout& layout) {
  double tracks = 0;
  for (const Row& row : layout.visible_rows()) {
    tracks += static_cast<double>(drawn_processes(layout, row)) + (row.group ? 1 : 0);
    if (row.open) {
      for (const Band& band : layout.bands_of(row)) {
        if (is_visible(layout, band) && band.kind == Band::Kind::lanes) {
          const LaneSpacing spacing = spacing_of(row, band);
          tracks += static_cast<double>(spacing.count) / static_cast<double>(spacing.stride);
        } else if (is_visible(layout, band) && band.kind == Band::Kind::code) {
          tracks += tracks_in_flame_chart;
        }
      }
    }
  }
  return std::max(finest_grain, tracks * layout.plot().width() / most_grains_in_draft);
}

void draw_row(const Layout& layout, const Row& row, Duration grain, Shapes& out) {
  for (const Band& band : layout.bands_of(row)) {
    if (!is_visible(layout, band)) {
      continue;
    }
    if (band.kind == Band::Kind::lanes) {
      draw_lanes(layout, row, band, grain, out);
    } else if (band.kind == Band::Kind::accesses) {
      draw_accesses(layout, band.process, band, grain, out);
    } else if (band.kind == Band::Kind::files) {
      draw_file_calls(layout, band.process, band, grain, out);
    } else if (band.kind == Band::Kind::code) {
      draw_flame(layout, band.process, band, grain, out);
    } else if (band.kind == Band::Kind::regions) {
      draw_regions(layout, band.process, band, grain, out);
    } else {
      draw_calls(layout, row, band, grain, out);
      if (has_edges(band)) {
        draw_call_edges(layout, band.process, band, grain, out);
      }
    }
  }
}

/// Returns the rows' labels apart from `out`, so that they can be drawn on top of the arrows.
Shapes draw_rows(const Layout& layout, std::span<const Row> rows, const Box& clip, Duration grain,
                 const Progress& progress, Shapes& out) {
  if (rows.empty()) {
    return {};
  }
  out.emplace_back(Clip{clip});
  draw_gutter(layout, rows, out);
  std::vector<Shapes> drawn(rows.size());
  analysis::for_each_block(rows.size(), [&](std::size_t first, std::size_t end) {
    for (std::size_t row = first; row < end; ++row) {
      progress.step("Drawing", 0);
      draw_row(layout, rows[row], grain, drawn[row]);
    }
  });
  Shapes labels{Clip{{layout.plot().left, clip.top, layout.plot().right, clip.bottom}}};
  for (Shapes& shapes : drawn) {
    for (Shape& shape : shapes) {
      (std::holds_alternative<Label>(shape) ? labels : out).push_back(std::move(shape));
    }
  }
  return labels;
}

void draw_ruler_badge(const Layout& layout, double x, std::string text, Shapes& out) {
  const Point middle{x, layout.ruler().middle().y + 1};
  std::erase_if(out, [middle](const Shape& shape) {
    const auto* const tick = std::get_if<Label>(&shape);
    return tick != nullptr && tick->at.y == middle.y &&
           std::abs(tick->at.x - middle.x) < room_for_badge;
  });
  draw_badge(layout, middle, std::move(text), layout.theme().accent, out);
}

void draw_measurement(const Layout& layout, TimeRange range, Shapes& out) {
  const Color accent = layout.theme().accent;
  const Box minimap = layout.minimap();
  out.emplace_back(Rect{{layout.minimap_scale().clamped_x_of(range.begin), minimap.bottom + 1,
                         layout.minimap_scale().clamped_x_of(range.end), minimap.bottom + 4},
                        accent});
  if (range.end < layout.view().time.begin || range.begin > layout.view().time.end) {
    return;
  }
  const Box box{layout.scale().clamped_x_of(range.begin), layout.ruler().top + 4,
                layout.scale().clamped_x_of(range.end), layout.plot().bottom};
  out.emplace_back(Rect{box, accent.with_alpha(0.13)});
  for (const double x : {box.left, box.right}) {
    out.emplace_back(Rect{{x - 0.5, box.top, x + 0.5, box.bottom}, accent});
  }
  draw_ruler_badge(layout, box.middle().x, format_duration(range.length()), out);
}

void draw_marked_time(const Layout& layout, Time time, Shapes& out) {
  if (layout.view().time.contains(time)) {
    const double x = layout.scale().x_of(time);
    out.emplace_back(Line{
        {x, layout.ruler().bottom}, {x, layout.plot().bottom}, layout.theme().accent, 1.5, true});
    draw_ruler_badge(layout, x, format_time(time, layout.scale().duration_of(1)), out);
  }
}

}  // namespace

bool draft_is_coarser(const Layout& layout) {
  const auto lacks_some = [&](const Row& row) {
    return drawn_processes(layout, row) < row.processes.size();
  };
  return draft_grain(layout) > finest_grain ||
         std::ranges::any_of(layout.visible_rows(), lacks_some);
}

Scene draw_timeline(const Layout& layout, const Progress& progress) {
  const View& view = layout.view();
  const Surface& surface = layout.surface();
  const Box plot = layout.plot();
  const Duration grain =
      layout.scale().duration_of(surface.draft ? draft_grain(layout) : finest_grain);
  const Arrows arrows = arrows_in_view(layout);

  Scene scene{surface.size, layout.theme().background};
  Shapes& out = scene.shapes;
  draw_minimap(layout, out);
  const double rows_end =
      layout.visible_rows().empty() ? plot.top : layout.visible_rows().back().bottom;
  draw_ruler(layout.scale(), layout.ruler().middle().y + 1,
             {plot.left, plot.top - 4, plot.right, std::min(plot.bottom, rows_end)}, layout.theme(),
             out);
  draw_step_ruler(layout, out);
  draw_gutter_heading(layout, out);
  draw_time_saved(layout, out);
  draw_footer(layout.index(), view, surface, notes_on(layout, arrows), out);

  const std::span<const Row> rows = layout.visible_rows();
  const double scrolled = layout.scrolled_top();
  const auto pinned_end = std::ranges::find_if_not(rows, &Row::is_pinned);
  const auto staying = scrolled > plot.top ? pinned_end : rows.begin();
  const double width = surface.size.width;
  std::array labels{draw_rows(layout, {rows.begin(), staying}, {0, plot.top, width, scrolled},
                              grain, progress, out),
                    draw_rows(layout, {staying, rows.end()}, {0, scrolled, width, plot.bottom},
                              grain, progress, out)};
  if (pinned_end != rows.begin()) {
    const double y = (pinned_end - 1)->bottom + 2;
    out.emplace_back(Clip{{0, plot.top, width, plot.bottom}});
    out.emplace_back(Rect{{0, y, plot.right, y + 1}, layout.theme().faint_text});
  }
  out.emplace_back(Clip{plot});
  draw_arrows(layout, arrows, out);
  if (view.critical_path) {
    draw_critical_path(layout, grain, out);
  }
  if (view.evidence && !view.chain) {
    draw_evidence(layout, instance_of(layout.index(), *view.evidence), out);
  }
  for (Shapes& part : labels) {
    std::ranges::move(part, std::back_inserter(out));
  }
  out.emplace_back(Clip{plot});
  draw_selection(layout, view.selected, out);
  if (view.chain) {
    draw_chain(layout, *view.chain, out);
  }
  out.emplace_back(Clip{{0, 0, surface.size.width, plot.bottom}});
  if (view.measured) {
    draw_measurement(layout, *view.measured, out);
  }
  if (view.marked) {
    draw_marked_time(layout, *view.marked, out);
  }
  return scene;
}

}  // namespace landfall::scene
