#include "query/remote/light_frames.hpp"

#include <queue>

namespace landfall::query::remote {
namespace {

using scene::Color;
using scene::Strip;

// A change takes one or two bytes.
constexpr std::size_t most_changes_in_draft = 12'000;
constexpr std::size_t most_changes_when_finished = 100'000;
/// A strip with no more than this is a few plain blocks, which must keep their edges.
constexpr std::size_t fewest_changes_kept = 64;
// In pixels.
constexpr double widest_cell_in_draft = 32;
constexpr double widest_cell_when_finished = 2;
/// Mixed colours are rounded to steps of this much, out of 255, so that more neighbours are equal.
/// The error cannot be seen.
constexpr std::uint32_t step_of_mixed_colours = 6;

std::size_t changes_in(const Strip& strip) {
  std::size_t changes = 0;
  for (std::size_t cell = 1; cell < strip.cells.size(); ++cell) {
    changes += strip.cells[cell] == strip.cells[cell - 1] ? 0U : 1U;
  }
  return changes;
}

Color mix_of(Color a, Color b) {
  const auto channel = [](std::uint32_t first, std::uint32_t second) {
    constexpr std::uint32_t step = step_of_mixed_colours;
    return std::min(255U, (first + second + step) / (2 * step) * step);
  };
  return a == b ? a
                : Color::rgb(channel(a.red(), b.red()) << 16U |
                             channel(a.green(), b.green()) << 8U | channel(a.blue(), b.blue()));
}

/// The cells are spread evenly over the box, so an odd number moves them by up to half a cell.
void halve(Strip& strip) {
  std::vector<Color>& cells = strip.cells;
  const std::size_t half = (cells.size() + 1) / 2;
  for (std::size_t cell = 0; cell < half; ++cell) {
    cells[cell] = mix_of(cells[2 * cell], cells[std::min(2 * cell + 1, cells.size() - 1)]);
  }
  cells.resize(half);
}

}  // namespace

void lighten(Frame& frame, const Canvas& canvas) {
  const std::size_t most = canvas.is_draft ? most_changes_in_draft : most_changes_when_finished;
  const double widest = canvas.is_draft ? widest_cell_in_draft : widest_cell_when_finished;
  // By their changes, and then by their places, so that the order is always the same.
  std::priority_queue<std::pair<std::size_t, std::size_t>> strips;
  std::size_t changes = 0;
  scene::Shapes& shapes = frame.scene.shapes;
  for (std::size_t place = 0; place < shapes.size(); ++place) {
    if (const auto* const strip = std::get_if<Strip>(&shapes[place])) {
      const std::size_t own = changes_in(*strip);
      strips.emplace(own, place);
      changes += own;
    }
  }
  while (changes > most && !strips.empty() && strips.top().first > fewest_changes_kept) {
    const auto [before, place] = strips.top();
    strips.pop();
    auto& strip = std::get<Strip>(shapes[place]);
    if (2 * strip.box.width() <= widest * static_cast<double>(strip.cells.size())) {
      halve(strip);
      const std::size_t after = changes_in(strip);
      strips.emplace(after, place);
      changes -= before - after;
      frame.is_finished = !canvas.is_draft;
    }
  }
}

}  // namespace landfall::query::remote
