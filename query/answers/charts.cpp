#include "query/answers/charts.hpp"

#include "analysis/ranges.hpp"

namespace landfall::query {
namespace {

using Kind = ChartChoice::Kind;
using KeyRange = std::optional<std::pair<std::size_t, std::size_t>>;

Charts::Chart make_chart(Study& study, const ChartChoice& choice, const model::Progress& progress) {
  const scene::TraceIndex& index = study.drawing(progress);
  if (choice.kind == Kind::steps) {
    return study.chart_of_steps(progress);
  }
  if (choice.kind == Kind::ranks) {
    return report::chart_of_ranks(index, choice.scope, choice.order);
  }
  if (choice.kind == Kind::arrivals) {
    const scene::View view{.selected = choice.selected, .evidence = choice.evidence};
    return scene::count_arrivals(index, scene::receiver_of_interest(index, view), choice.scope);
  }
  const auto times = study.times_in(choice.scope, progress);
  const std::size_t ranks = index.trace().ranks.size();
  if (choice.kind == Kind::matrix) {
    constexpr std::array counted{"message", "transfer", "share"};
    return scene::TrafficMatrix(matrix_of(times->statistics, choice.traffic), ranks,
                                counted.at(static_cast<std::size_t>(choice.traffic)));
  }
  if (choice.kind == Kind::sizes) {
    return scene::SizeHistogram(times->statistics.sizes, ranks);
  }
  return scene::TimeShares(index, times->statistics, choice.scope);
}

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
    const scene::TimeScale scale = scene::scale_of(curve, at.size);
    if (curve.receives == 0 || at.point.x < scale.left()) {
      return {};
    }
    const scene::Item receive =
        scene::receive_nearest(index, curve.rank, scale.time_at(at.point.x));
    return {receive, report::describe(index, receive)};
  }

  Pointed operator()(const scene::TimeShares& shares) const { return {shares.item_at(at.point)}; }

  /// A click finds the first of the messages under the pointer.
  Pointed operator()(const auto& of_messages) const {
    const std::optional<scene::ChartPart> part = of_messages.part_at(at.size, at.point);
    if (!part) {
      return {};
    }
    const bool searches = at.is_click && at.chart.traffic == TrafficKind::messages;
    return {searches ? scene::first_message(index, at.chart.scope, part->filter, progress)
                     : scene::Item(),
            {part->text}};
  }

  const scene::TraceIndex& index;
  const PointAtChart& at;
  const model::Progress& progress;
};

}  // namespace

const std::vector<analysis::MatrixCell>& matrix_of(const analysis::Statistics& statistics,
                                                   TrafficKind traffic) {
  return traffic == TrafficKind::messages    ? statistics.matrix
         : traffic == TrafficKind::one_sided ? statistics.other_traffic.one_sided_matrix
                                             : statistics.other_traffic.collective_matrix;
}

std::shared_ptr<const Charts::Chart> Charts::chart_for(Study& study, ChartChoice choice,
                                                       const model::Progress& progress) {
  // These only mark bars.
  choice.scope = choice.kind == Kind::steps ? model::TimeRange() : choice.scope;
  choice.selected = choice.kind == Kind::ranks ? scene::Item() : choice.selected;
  Kept& kept = kept_.at(static_cast<std::size_t>(choice.kind));
  const std::lock_guard lock(kept.mutex);
  if (const shards::Bytes key = shards::pack(choice); key != kept.choice) {
    kept.chart = std::make_shared<const Chart>(make_chart(study, choice, progress));
    kept.choice = key;
  }
  return kept.chart;
}

scene::Scene Charts::draw(Study& study, const DrawChart& request, const model::Progress& progress) {
  const scene::Size size = request.canvas.size;
  const scene::Theme& theme = *request.canvas.surface().theme;
  const auto draw_it = [&]<class Made>(const Made& chart) {
    if constexpr (std::is_same_v<Made, scene::BarChart>) {
      return chart.draw(
          size, theme,
          chart.bars.empty() ? KeyRange() : marked_bars(study.drawing(progress), request.chart));
    } else if constexpr (std::is_same_v<Made, scene::ArrivalCurve>) {
      return scene::draw_arrivals(chart, size, theme);
    } else if constexpr (std::is_same_v<Made, scene::TimeShares>) {
      return chart.draw({size.width, std::round(chart.height())}, theme);
    } else {
      return chart.draw(size, theme);
    }
  };
  return std::visit(draw_it, *chart_for(study, request.chart, progress));
}

Pointed Charts::point_at(Study& study, const PointAtChart& request,
                         const model::Progress& progress) {
  return std::visit(Pointer{study.drawing(progress), request, progress},
                    *chart_for(study, request.chart, progress));
}

}  // namespace landfall::query
