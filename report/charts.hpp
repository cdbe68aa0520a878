// The charts of steps, ranks and functions, which the window, `render` and the HTML page share.
#pragma once

#include "report/call_tree.hpp"
#include "report/text/item_description.hpp"
#include "scene/bar_chart.hpp"

namespace landfall::report {

/// Each bar is a mean over the ranks, and its key is its step. Of very many steps, each bar shows
/// the slowest of several.
scene::BarChart chart_of_steps(const scene::TraceIndex& index,
                               const model::Progress& progress = {});

struct RankOrder {
  enum class Grouping : std::uint8_t { none, role, host };
  enum class Sorting : std::uint8_t { number, computing, waiting };

  Grouping grouping = Grouping::none;
  Sorting sorting = Sorting::number;
};

/// Groups the ranks by role if there are several roles, or else by host if there are several hosts.
RankOrder default_rank_order(const scene::TraceIndex& index);
/// A bar's key is its rank.
scene::BarChart chart_of_ranks(const scene::TraceIndex& index, model::TimeRange range,
                               RankOrder order);

/// The costliest functions.
scene::BarChart chart_of_code(const TreeSide& side, TreeDirection direction);

/// At the height that it needs.
scene::Scene draw_chart(const scene::BarChart& chart, double width, const scene::Theme& theme);
/// For a tooltip.
Description describe(std::string title, const scene::TimeParts& parts);

}  // namespace landfall::report
