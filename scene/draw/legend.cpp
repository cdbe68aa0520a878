#include "scene/draw/legend.hpp"

#include <cmath>

#include "model/wording.hpp"
#include "scene/draw/bands.hpp"
#include "scene/draw/delays.hpp"
#include "scene/text.hpp"

namespace landfall::scene {
namespace {

constexpr double legend_margin = 14;
constexpr double legend_line_height = 19;
constexpr double padding = 4;
/// A legend that would take more of a small picture's height is left out.
constexpr double greatest_share = 0.2;

enum class Key : std::uint8_t { swatch, edge, ramp, request, unknown_request };

struct Entry {
  std::string text;
  Color color;
  Key key = Key::swatch;
  std::optional<Color> hatching;
  Point at;  ///< Its left end, from the footer's top.

  double key_width() const { return key >= Key::ramp ? 48 : 12; }
};

std::vector<Entry> entries_for(const TraceIndex& index, const View& view, const Theme& plain) {
  const Theme theme = theme_for_calls(view, plain);
  const Contents& contents = index.contents();
  std::vector<Entry> entries;
  if (shows_delays(index, view)) {
    entries.push_back({"keeps 0 to " + model::format_count(ranks_waiting_at_full_strength(index)) +
                           "+ ranks waiting",
                       theme.delay, Key::ramp});
  }
  if (!index.trace().ranks.empty()) {
    entries.push_back({"computing", theme.compute});
  }
  if (index.analysis().account.asleep > model::Duration::zero() &&
      std::ranges::any_of(index.order(), [&](ProcessId id) { return shows_sleep(index, id); })) {
    entries.push_back({"asleep", theme.asleep()});
  }
  for (std::size_t slot = 0; slot < category_count; ++slot) {
    const auto category = static_cast<Category>(slot);
    if (contents.categories[slot]) {
      entries.push_back({std::string(name_of(category)), theme.of(category)});
      if (category >= Category::late_peer) {
        entries.back().hatching = hatching_for(theme, Category::collective, category);
      }
    }
  }
  if (contents.off_cpu) {
    entries.push_back({"off the CPU", theme.off_cpu, Key::edge});
  }
  if (contents.pauses) {
    entries.push_back({"tracer pause", theme.pause, Key::edge});
  }
  if (view.critical_path) {
    entries.push_back({"critical path", theme.critical_path, Key::edge});
  }
  if (view.opened.empty() && index.order().size() > most_rows_unsqueezed) {
    return entries;
  }
  if (contents.known_completions) {
    entries.push_back({"posted, completed, reported", plain.of(Category::receive), Key::request});
  } else if (contents.requests) {
    entries.push_back({"posted, reported", plain.of(Category::receive), Key::unknown_request});
  }
  return entries;
}

/// Flows the entries into lines.
std::vector<Entry> placed_entries(const TraceIndex& index, const View& view,
                                  const Surface& surface) {
  if (!surface.legend) {
    return {};
  }
  std::vector<Entry> entries = entries_for(index, view, *surface.theme);
  Point next{legend_margin, padding + legend_line_height / 2};
  for (Entry& entry : entries) {
    const double width = entry.key_width() + 5 + text_width(entry.text, small_font);
    if (next.x > legend_margin && next.x + width > surface.size.width - legend_margin) {
      next = {legend_margin, next.y + legend_line_height};
    }
    entry.at = next;
    next.x += width + 12;
  }
  return next.y > surface.size.height * greatest_share ? std::vector<Entry>() : entries;
}

void draw_key(const Entry& entry, Point at, Shapes& out) {
  const double right = at.x + entry.key_width();
  const auto box = [&](double end, double half) {
    return Box{at.x, at.y - half, end, at.y + half};
  };
  if (entry.key == Key::swatch || entry.key == Key::edge) {
    out.emplace_back(Rect{box(right, entry.key == Key::swatch ? 6 : 2), entry.color});
    if (entry.hatching) {
      out.emplace_back(Rect{box(right, 6), *entry.hatching, Fill::hatched});
    }
    return;
  }
  if (entry.key == Key::ramp) {
    constexpr int shades = 6;
    for (int shade = 0; shade < shades; ++shade) {
      const double left = at.x + entry.key_width() * shade / shades;
      out.emplace_back(Rect{{left, at.y - 6, left + entry.key_width() / shades, at.y + 6},
                            entry.color.with_alpha((shade + 1.0) / shades)});
    }
    return;
  }
  out.emplace_back(Rect{{right - 2, at.y - 5, right - 0.5, at.y + 5}, entry.color});
  if (entry.key == Key::unknown_request) {
    out.emplace_back(Rect{box(right - 1, 2), entry.color.with_alpha(0.5)});
    return;
  }
  const double middle = (at.x + right) / 2;
  out.emplace_back(Rect{box(middle, 2), entry.color});
  out.emplace_back(Line{{middle, at.y + 0.5}, {right, at.y + 0.5}, entry.color, 1, true});
  out.emplace_back(Mark{{middle, at.y}, Symbol::dot, entry.color, 4});
}

}  // namespace

double footer_height(const TraceIndex& index, const View& view, const Surface& surface) {
  const std::vector<Entry> entries = placed_entries(index, view, surface);
  return (entries.empty() ? 0 : entries.back().at.y + legend_line_height / 2) + legend_line_height +
         1;
}

void draw_footer(const TraceIndex& index, const View& view, const Surface& surface,
                 const std::string& notes, Shapes& out) {
  const Theme& theme = *surface.theme;
  const auto [width, height] = surface.size;
  const double top = height - footer_height(index, view, surface);
  out.emplace_back(Rect{{0, top, width, top + 1}, theme.rule});
  for (const Entry& entry : placed_entries(index, view, surface)) {
    const Point at{entry.at.x, std::round(top + entry.at.y)};
    draw_key(entry, at, out);
    out.emplace_back(Label{{at.x + entry.key_width() + 5, at.y},
                           entry.text,
                           theme.faint_text,
                           Align::left,
                           small_font});
  }
  out.emplace_back(Label{{legend_margin, height - legend_line_height / 2 - 1},
                         elide(notes, small_font, width - 2 * legend_margin),
                         theme.faint_text,
                         Align::left,
                         small_font});
}

}  // namespace landfall::scene
