#include "report/charts.hpp"

#include <map>
#include <mutex>

#include "analysis/parallel.hpp"
#include "analysis/rates.hpp"
#include "report/text/phrases.hpp"
#include "report/text/steps.hpp"
#include "scene/steps.hpp"
#include "scene/units.hpp"

namespace landfall::report {

using namespace model;
using namespace scene;

namespace {

/// As many as a wide panel has room for.
constexpr std::size_t most_step_bars = 400;
/// Bars are cut at this multiple of the 90th percentile, so that one slow step does not flatten the
/// rest.
constexpr int tallest_step_factor = 4;
constexpr std::size_t most_function_bars = 18;

/// Gives each bar the mean over the ranks of the step that is its key. It goes rank by rank, since
/// one rank's steps lie together in memory.
void sum_steps(const TraceIndex& index, const Progress& progress, std::vector<Bar>& bars) {
  const std::span<const TimeRange> steps = steps_of(index);
  std::vector<std::size_t> ranks(bars.size());
  std::mutex mutex;
  analysis::for_each_block(index.order().size(), [&](std::size_t first, std::size_t end) {
    std::vector<TimeParts> parts(bars.size());
    for (std::size_t position = first; position < end; ++position) {
      progress.step("Summing the steps", 0);
      std::ranges::transform(bars, parts.begin(), [&](const Bar& bar) {
        return parts_within(index, index.order()[position], steps[bar.key]);
      });
      const std::lock_guard lock(mutex);
      for (std::size_t at = 0; at < bars.size(); ++at) {
        bars[at].parts += parts[at];
        ranks[at] += parts[at].total() > Duration::zero() ? 1 : 0;
      }
    }
  });
  for (std::size_t at = 0; at < bars.size(); ++at) {
    bars[at].parts = bars[at].parts / ranks[at];
    bars[at].prominence = bars[at].parts.total();
  }
}

/// Empty unless that part has a notable share of the bars' time.
std::string largest_part_in_mpi(std::span<const Bar> bars) {
  constexpr double least_notable_share = 0.1;
  TimeParts sum;
  for (const Bar& bar : bars) {
    sum += bar.parts;
  }
  const TimePart largest = std::ranges::max(std::span(all_parts).subspan(1), {},
                                            [&sum](TimePart part) { return sum[part]; });
  const double share = analysis::share(sum[largest], sum.total());
  return share < least_notable_share ? ""
                                     : fmt::format(" Largest part in MPI: {}, {}.",
                                                   name_of(largest), format_percent(share));
}

/// The name of each rank's group; all are empty without grouping.
Column<Rank, std::string> groups_of(const TraceIndex& index, RankOrder::Grouping grouping) {
  const Trace& trace = index.trace();
  Column<Rank, std::string> groups(trace.ranks.size());
  if (grouping == RankOrder::Grouping::host) {
    for (const Rank rank : trace.ranks.ids()) {
      groups[rank] = short_host_of(index, rank);
    }
  } else if (grouping == RankOrder::Grouping::role) {
    for (const analysis::Role& role : index.analysis().roles) {
      const std::string name = role_name(trace, index.analysis().roles, role);
      for (const Rank rank : role.ranks) {
        groups[rank] = name;
      }
    }
  }
  return groups;
}

/// Sorts the bars by group, in the order of the groups' lowest ranks. A bar's prominence is the
/// distance of its computing from its group's median.
void arrange(std::vector<Bar>& bars, RankOrder::Sorting sorting) {
  struct Group {
    std::size_t lowest_rank = 0;
    std::vector<Duration> computing;
  };
  std::map<std::string, Group> groups;
  for (const Bar& bar : bars) {
    groups.try_emplace(bar.group, Group{bar.key})
        .first->second.computing.push_back(bar.parts[TimePart::computing]);
  }
  for (auto& entry : groups) {
    std::ranges::sort(entry.second.computing);
  }
  for (Bar& bar : bars) {
    const std::vector<Duration>& all = groups[bar.group].computing;
    bar.prominence = std::chrono::abs(bar.parts[TimePart::computing] - all[all.size() / 2]);
  }
  std::ranges::stable_sort(bars, {}, [&](const Bar& bar) {
    return std::pair(groups[bar.group].lowest_rank,
                     sorting == RankOrder::Sorting::computing ? -bar.parts[TimePart::computing]
                     : sorting == RankOrder::Sorting::waiting ? -bar.parts.waiting()
                                                              : Duration::zero());
  });
}

}  // namespace

BarChart chart_of_steps(const TraceIndex& index, const Progress& progress) {
  const std::optional<analysis::Steps>& figures = index.analysis().steps;
  const std::span<const TimeRange> steps = steps_of(index);
  if (!figures || steps.empty()) {
    return {.title = "No main loop was found. --step-at says what marks a step."};
  }
  BarChart chart{.bars = std::vector<Bar>(std::min(steps.size(), most_step_bars)),
                 .title = fmt::format("{}; median {}.", format_count(steps.size(), "step"),
                                      format_duration(figures->median)),
                 .when_merged = "Each bar is the slowest of several."};
  for (std::size_t at = 0; at < chart.bars.size(); ++at) {
    const std::size_t from = at * steps.size() / chart.bars.size();
    const auto among = steps.subspan(from, (at + 1) * steps.size() / chart.bars.size() - from);
    const auto slowest = std::ranges::max_element(among, {}, &TimeRange::length);
    const std::size_t step = from + static_cast<std::size_t>(slowest - among.begin());
    Bar& bar = chart.bars[at] = {step, std::to_string(number_of_step(index, step))};
    if (step == slowest_step(index)) {
      bar.note = fmt::format("slowest: {}, {}", bar.label, format_duration(slowest->length()));
    }
  }
  sum_steps(index, progress, chart.bars);
  std::vector<Duration> heights;
  heights.reserve(chart.bars.size());
  for (const Bar& bar : chart.bars) {
    heights.push_back(bar.parts.total());
  }
  std::ranges::sort(heights);
  chart.full_length =
      std::min(heights.back(), tallest_step_factor * heights[(heights.size() - 1) * 9 / 10]);
  if (chart.bars.size() == steps.size()) {
    chart.title += largest_part_in_mpi(chart.bars);
  } else {
    chart.title += ' ' + std::exchange(chart.when_merged, {});
  }
  return chart;
}

RankOrder default_rank_order(const TraceIndex& index) {
  return {!index.analysis().roles.empty()              ? RankOrder::Grouping::role
          : index.trace().definitions.hosts.size() > 1 ? RankOrder::Grouping::host
                                                       : RankOrder::Grouping::none};
}

BarChart chart_of_ranks(const TraceIndex& index, TimeRange range, RankOrder order) {
  const Column<Rank, std::string> groups = groups_of(index, order.grouping);
  BarChart chart{.style = BarChart::Style::rows_if_all_fit,
                 .when_merged = "Each bar is the least typical of several ranks."};
  for (const Rank rank : index.trace().ranks.ids()) {
    const TimeParts parts = parts_within(index, process_of(rank), range);
    if (parts.total() > Duration::zero()) {
      chart.bars.push_back({.key = rank.index(),
                            .label = format_rank(rank),
                            .parts = parts,
                            .group = groups[rank],
                            .note = fmt::format("{} outside MPI, {} waiting",
                                                format_duration(parts[TimePart::computing]),
                                                format_duration(parts.waiting()))});
      chart.full_length = std::max(chart.full_length, parts.total());
    }
  }
  arrange(chart.bars, order.sorting);
  chart.title = chart.bars.empty()
                    ? "No rank is between MPI_Init and MPI_Finalize in this range."
                    : fmt::format("{} over {}.", format_count(chart.bars.size(), "rank"),
                                  format_duration(chart.full_length));
  return chart;
}

BarChart chart_of_code(const TreeSide& side, TreeDirection direction) {
  const CallTree tree = build_call_tree({&side, 1}, direction);
  const Duration all = tree.front().sides[0].parts.total();
  BarChart chart{.style = BarChart::Style::rows,
                 .title = fmt::format("Time for each rank, {}; ~ is sampled.",
                                      direction == TreeDirection::top_down
                                          ? "from the top down"
                                          : "by function, with its callers under it")};
  for (const auto& [id, depth] : heaviest_nodes(tree, most_function_bars)) {
    const CallTreeNode& node = tree[id];
    const TimeParts& parts = node.sides[0].parts;
    chart.bars.push_back(
        {.key = id.index(),
         .label = node.label,
         .parts = parts,
         .indent = depth,
         .note = fmt::format("{}, {}", format_duration(parts.total()),
                             format_percent(analysis::share(parts.total(), all)))});
    chart.full_length = std::max(chart.full_length, parts.total());
  }
  return chart;
}

Scene draw_chart(const BarChart& chart, double width, const Theme& theme) {
  return chart.draw({width, chart.natural_height(width)}, theme);
}

Description describe(std::string title, const TimeParts& parts) {
  Description description{std::move(title)};
  for (const TimePart part : all_parts) {
    if (parts[part] > Duration::zero()) {
      description.details.push_back(
          {std::string(name_of(part)),
           fmt::format("{}, {}", format_duration(parts[part]),
                       format_percent(analysis::share(parts[part], parts.total())))});
    }
  }
  return description;
}

}  // namespace landfall::report
