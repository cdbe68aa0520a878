#include "scene/draw/delays.hpp"

#include <cmath>
#include <numeric>

namespace landfall::scene {

using namespace model;
using analysis::Delay;

namespace {

/// The strength of a call's colour when delays are the subject.
constexpr double faded_strength = 0.22;
/// A delay has its full colour if it keeps a quarter of all ranks waiting.
constexpr std::size_t ranks_for_one_waiting = 4;
/// Delays that would give one pixel less strength than this, all together, are drawn as one.
constexpr double faintest_strength = 0.04;
/// A label on a stronger colour needs another ink.
constexpr double strength_under_faint_ink = 0.3;

constexpr double least_height_for_edge = 7;
constexpr double thinnest_edge = 4;
constexpr double tallest_edge = 6;

/// How many ranks are kept waiting, as the mean over each cell of a strip.
class KeptWaiting {
 public:
  /// `faintest` is the least number of waiting ranks that would be visible.
  KeptWaiting(TimeRange view, std::size_t cells, Duration grain, double faintest)
      : cells_(view, 0, static_cast<double>(cells)),
        grain_(grain),
        negligible_(cells_.duration_of(faintest)) {}

  bool is_negligible() const { return total_ <= negligible_; }

  void add(std::span<const Delay> all) {
    const TimeRange view = cells_.range();
    const auto first = std::partition_point(
        all.begin(), all.end(), [&](const Delay& one) { return one.range.end <= view.begin; });
    const auto end = std::partition_point(
        first, all.end(), [&](const Delay& one) { return one.range.begin < view.end; });
    if (first != end) {
      add({first, end}, first == all.begin() ? Duration::zero() : (first - 1)->caused_so_far);
    }
  }

  std::vector<double> by_cell() && {
    std::partial_sum(changes_.begin(), changes_.end(), changes_.begin());
    return std::move(changes_);
  }

 private:
  /// Splits the list in halves, until a part is too short or too cheap for its delays to be told
  /// apart.
  void add(std::span<const Delay> delays, Duration caused_before) {
    const TimeRange range{delays.front().range.begin, delays.back().range.end};
    const Duration cost = delays.back().caused_so_far - caused_before;
    if (delays.size() > 1 && range.length() > grain_ && cost > negligible_) {
      const std::size_t half = delays.size() / 2;
      add(delays.first(half), caused_before);
      add(delays.subspan(half), delays[half - 1].caused_so_far);
      return;
    }
    const double ranks = in_seconds(cost) / in_seconds(std::max(range.length(), Duration(1)));
    changes_.resize(static_cast<std::size_t>(cells_.right()) + 2);
    total_ += cost;
    step(range.begin, ranks);
    step(range.end, -ranks);
  }

  void step(Time time, double by) {
    const double x = cells_.clamped_x_of(time);
    const auto cell = static_cast<int>(x);
    changes_[cell] += by * (cell + 1 - x);
    changes_[cell + 1] += by * (x - cell);
  }

  TimeScale cells_;
  Duration grain_;
  Duration negligible_;
  Duration total_{};
  std::vector<double> changes_;
};

}  // namespace

Theme theme_for_calls(const View& view, const Theme& theme) {
  Theme faded = theme;
  if (view.coloring == Coloring::delays) {
    faded.compute = blend(theme.background, theme.compute, 0.7);
    for (Color& color : faded.categories) {
      color = blend(theme.background, color, faded_strength);
    }
  }
  return faded;
}

std::size_t ranks_waiting_at_full_strength(const TraceIndex& index) {
  return std::max<std::size_t>(1, index.order().size() / ranks_for_one_waiting);
}

bool shows_delays(const TraceIndex& index, const View& view) {
  return !index.analysis().delays.empty() &&
         (view.coloring == Coloring::delays || index.order().size() > most_rows_unsqueezed);
}

void paint_delays(const Layout& layout, std::span<const ProcessId> processes, Duration grain,
                  Shapes& band) {
  const bool is_subject = layout.view().coloring == Coloring::delays;
  const auto full = static_cast<double>(ranks_waiting_at_full_strength(layout.index()));
  const double faintest = full * faintest_strength * (is_subject ? faintest_strength : 1);
  const Box box = std::get<Strip>(band.front()).box;
  const std::size_t cells = std::get<Strip>(band.front()).cells.size();
  KeptWaiting sum(layout.view().time, cells, grain, faintest);
  for (const ProcessId id : processes) {
    sum.add(delays_of(layout.index(), id));
  }
  if (sum.is_negligible()) {
    return;
  }
  const std::vector<double> waiting = std::move(sum).by_cell();
  const bool on_edge = !is_subject && box.height() >= least_height_for_edge;
  if (on_edge) {
    Strip edge = std::get<Strip>(band.front());
    edge.box.bottom =
        box.top + std::clamp(std::round(box.height() / 4), thinnest_edge, tallest_edge);
    band.insert(band.begin() + 1, std::move(edge));
  }
  Strip& strip = std::get<Strip>(band[on_edge ? 1 : 0]);
  // The square root keeps a few waiting ranks visible beside hundreds. On top of the calls' own
  // colours it would only muddy them.
  const auto strength_at = [&](std::size_t cell) {
    const double share = std::clamp(waiting[cell] / full, 0.0, 1.0);
    return is_subject ? std::sqrt(share) : share;
  };
  for (std::size_t cell = 0; cell < cells; ++cell) {
    if (waiting[cell] > faintest) {
      strip.cells[cell] = blend(strip.cells[cell], layout.theme().delay, strength_at(cell));
    }
  }
  for (Shape& shape : band) {
    if (auto* const label = std::get_if<Label>(&shape); label != nullptr && !on_edge) {
      const double place = (label->at.x - box.left) / box.width();
      const std::size_t cell =
          std::min(static_cast<std::size_t>(place * static_cast<double>(cells)), cells - 1);
      if (strength_at(cell) > strength_under_faint_ink) {
        label->color = ink_on(strip.cells[cell]);
      }
    }
  }
}

}  // namespace landfall::scene
