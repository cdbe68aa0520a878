#include "query/answers/charts.hpp"

#include "analysis/ranges.hpp"

namespace landfall::query {
namespace {

using Kind = ChartChoice::Kind;
using KeyRange = std::optional<std::pair<std::size_t, std::size_t>>;

/// The steps in the scope, or the selected rank.
KeyRange marked_bars(const scene::TraceIndex& index, const ChartChoice& choice) {
  if (choice.kind == Kind::ranks) {
    const scene::ProcessId selected = scene::process_of(choice.selected);
    return selected.valid() ? KeyRange({selected.index(), selected.index()}) : KeyRange();
  }
  const std::span<const model::TimeRange> all = scene::steps_of(index);
  const std::span<const model::TimeRange> shown = analysis::touching(all, choice.scope);
  const auto first = static_cast<std::size_t>(shown.data() - all.data());
  return shown.empty() ? KeyRange() : std::pair(first, first + shown.size() - 1);
}

struct Pointer {
  Pointed operator()(const scene::BarChart& chart) const {
    const scene::Bar* const bar = chart.bar_at(at.size, at.point);
    if (bar == nullptr) {
      return {};
    }
    if (at.chart.kind == Kind::ranks) {
      return {scene::ProcessId(bar->key), report::describe(bar->full_label(), bar->parts)};
    }
    return {.description = report::describe("Step " + bar->label + ", for each rank", bar->parts),
            .step = bar->key};
  }

  Pointed operator()(const scene::ArrivalCurve& curve) const {
    const scene::TimeScale scale = scene::scale_of(curve, at.size, at.chart.other);
    const model::Time time = scale.time_at(at.point.x);
    if (curve.receives == 0 || at.point.x < scale.left() ||
        (at.chart.other && time > curve.range.end)) {
      return {};
    }
    const scene::Item receive = scene::receive_nearest(index, curve.rank, time);
    return {receive, report::describe(index, receive)};
  }

  Pointed operator()(const scene::TimeShares& shares) const { return {shares.item_at(at.point)}; }

  Pointed operator()(const report::HeatMap& map) const {
    const std::optional<scene::Grid::Spot> spot =
        map.grid.spot_at(at.size, at.chart.window, at.point);
    if (!spot) {
      return {};
    }
    const report::HeatMap::Place place = map.place_of(*spot);
    return {.item = scene::process_of(place.rank),
            .description = map.describe(*spot),
            .step = place.step,
            .slice = place.step ? std::nullopt : std::optional(place.range)};
  }

  Pointed operator()(const report::Matrix& matrix) const {
    const std::optional<scene::Grid::Spot> spot =
        matrix.grid.spot_at(at.size, at.chart.window, at.point);
    if (spot && at.chart.traffic != TrafficKind::messages) {
      return {.description = matrix.describe(*spot)};
    }
    return spot ? leading_to(matrix.messages_at(*spot), matrix.describe(*spot)) : Pointed();
  }

  Pointed operator()(const scene::SizeHistogram& sizes) const {
    const std::optional<scene::ChartPart> part = sizes.part_at(at.size, at.point);
    return part ? leading_to(part->messages, {part->text}) : Pointed();
  }

  /// A click also finds the first of the messages.
  Pointed leading_to(const scene::MessageSet& messages, report::Description description) const {
    Pointed pointed{.description = std::move(description)};
    if (at.is_click) {
      pointed.item = scene::first_message(index, at.chart.scope, messages, progress);
      pointed.messages = messages;
    }
    return pointed;
  }

  const scene::TraceIndex& index;
  const PointAtChart& at;
  const model::Progress& progress;
};

}  // namespace

Chart make_chart(Study& study, const ChartChoice& choice, const model::Progress& progress) {
  const scene::TraceIndex& index = study.drawing(progress);
  switch (choice.kind) {
    case Kind::steps:
      return study.chart_of_steps(progress);
    case Kind::ranks:
      return report::chart_of_ranks(index, choice.scope, choice.order);
    case Kind::arrivals: {
      const scene::View view{.selected = choice.selected, .evidence = choice.evidence};
      return scene::count_arrivals(index, scene::receiver_of_interest(index, view), choice.scope);
    }
    case Kind::heat_map:
      return report::HeatMap(index, choice.figure, choice.unit.value_or(scene::Unit::rank),
                             progress);
    case Kind::matrix:
      return report::Matrix(index, study.times_in(choice.scope, progress)->statistics, choice.scope,
                            {choice.link_figure, choice.unit, choice.traffic}, progress);
    case Kind::sizes:
      return scene::SizeHistogram(study.times_in(choice.scope, progress)->statistics.sizes);
    default:
      return scene::TimeShares(index, study.times_in(choice.scope, progress)->statistics,
                               choice.scope);
  }
}

scene::Scene draw_chart(const Chart& chart, const scene::TraceIndex& index,
                        const ChartChoice& choice, scene::Size size, const scene::Theme& theme) {
  const auto draw_it = [&]<class Made>(const Made& made) {
    if constexpr (std::is_same_v<Made, scene::BarChart>) {
      return made.draw(size, theme, made.bars.empty() ? KeyRange() : marked_bars(index, choice));
    } else if constexpr (std::is_same_v<Made, scene::ArrivalCurve>) {
      return scene::draw_arrivals(made, size, theme, choice.other);
    } else if constexpr (std::is_same_v<Made, scene::TimeShares>) {
      return made.draw({size.width, std::round(made.natural_height())}, theme);
    } else if constexpr (std::is_same_v<Made, report::HeatMap>) {
      return made.grid.draw(size, choice.window, theme,
                            made.marks_for(choice.scope, scene::process_of(choice.selected)));
    } else if constexpr (std::is_same_v<Made, report::Matrix>) {
      return made.grid.draw(size, choice.window, theme);
    } else {
      return made.draw(size, theme);
    }
  };
  return std::visit(draw_it, chart);
}

std::shared_ptr<const Chart> Charts::chart_for(Study& study, ChartChoice choice,
                                               const model::Progress& progress) {
  // What only changes how a chart is drawn is no reason to make it again.
  choice.window = scene::whole_chart;
  choice.other.reset();
  if (choice.kind == Kind::steps || choice.kind == Kind::heat_map) {
    choice.scope = {};
  }
  if (choice.kind != Kind::arrivals) {
    choice.selected = {};
    choice.evidence.reset();
  }
  Kept& kept = kept_.at(static_cast<std::size_t>(choice.kind));
  const std::lock_guard lock(kept.mutex);
  if (const shards::Bytes key = shards::pack(choice); key != kept.choice) {
    kept.chart = std::make_shared<const Chart>(make_chart(study, choice, progress));
    kept.choice = key;
  }
  return kept.chart;
}

scene::Scene Charts::draw(Study& study, const DrawChart& request, const model::Progress& progress) {
  return draw_chart(*chart_for(study, request.chart, progress), study.drawing(progress),
                    request.chart, request.canvas.size, *request.canvas.surface().theme);
}

Pointed Charts::point_at(Study& study, const PointAtChart& request,
                         const model::Progress& progress) {
  return std::visit(Pointer{study.drawing(progress), request, progress},
                    *chart_for(study, request.chart, progress));
}

scene::ArrivalCurve answer(Study& study, const CountArrivals& request,
                           const model::Progress& progress) {
  const scene::TraceIndex& index = study.drawing(progress);
  scene::View view;
  if (request.rank.index() < index.trace().ranks.size()) {
    view.selected = scene::process_of(request.rank);
  }
  return scene::count_arrivals(index, scene::receiver_of_interest(index, view), request.scope);
}

}  // namespace landfall::query
