#include "report/heat_map.hpp"

#include <fmt/format.h>

#include <numeric>

#include "analysis/ledger/rank_sets.hpp"
#include "analysis/parallel.hpp"
#include "analysis/ranges.hpp"
#include "model/wording.hpp"
#include "scene/row_figures.hpp"
#include "scene/steps.hpp"
#include "scene/time_scale.hpp"

namespace landfall::report {

using namespace model;
using namespace scene;

namespace {

constexpr std::size_t most_heat_cells = 2'000'000;
constexpr std::int64_t slices_of_a_run = 128;
/// With fewer steps, slices of time show more.
constexpr std::size_t least_steps_for_columns = 3;
/// The scale ends at this multiple of the 90th percentile of the columns' peaks, so that one slow
/// step does not make all others pale.
constexpr double darkest_peak_factor = 2;
/// Differences below this share of a step stay pale, so that a sound run looks calm.
constexpr double least_share_of_step = 0.15;
/// Caused waiting stays pale too, if all of it is less than this share of the ranks' time.
constexpr double least_share_of_waiting = 0.05;
/// A row is named if it is on average this much darker than the median row.
constexpr double notable_darkness = 0.15;

double quantile_of(std::vector<double> values, double fraction) {
  const auto at = values.begin() +
                  static_cast<std::ptrdiff_t>(fraction * static_cast<double>(values.size() - 1));
  std::ranges::nth_element(values, at);
  return *at;
}

bool counts_bytes(Figure figure) {
  return figure == Figure::bytes_sent || figure == Figure::bytes_received;
}

/// The darkest shade is the timeline's amber, since a darker one would be brown.
Color shade_of_waiting(const Theme& theme, double darkness) {
  return blend(theme.panel, theme.of(Category::late_collective), darkness);
}

Shading shading_for(Figure figure) {
  switch (figure) {
    case Figure::computing:
      return shading_of(&Theme::compute);
    case Figure::waiting:
      return shade_of_waiting;
    case Figure::caused:
      return shading_of(&Theme::delay);
    case Figure::file_io:
      return shading_of(Category::file);
    case Figure::without_cpu:
      return shading_of(&Theme::off_cpu);
    case Figure::critical_path:
      return shading_of(&Theme::critical_path);
    case Figure::bytes_sent:
      return shading_of(Category::send);
    case Figure::bytes_received:
      return shading_of(Category::receive);
    default:
      return shading_of(Category::other);
  }
}

/// "one rank in every 16", "ranks 80-95 on n005", "ranks 3, 8"
std::string name_of_ranks(const TraceIndex& index, std::span<const Rank> ranks) {
  using Pattern = analysis::ledger::RankSet::Pattern;
  const analysis::ledger::RankSet set = analysis::ledger::describe_rank_set(index.trace(), ranks);
  if (set.pattern == Pattern::every_nth) {
    return fmt::format("one rank in every {}", set.period);
  }
  if (set.pattern == Pattern::hosts && set.hosts.size() == 1 && !set.has_ranks_elsewhere) {
    return fmt::format("{} on {}", format_ranks(ranks), short_host_of(index, ranks.front()));
  }
  return format_ranks(ranks);
}

/// Each unit's mean over its ranks.
std::vector<double> means_by(const Units& units, const Column<Rank, double>& sums) {
  std::vector<double> means(units.size());
  for (std::size_t unit = 0; unit < units.size(); ++unit) {
    for (const Rank rank : units.members(unit)) {
      means[unit] += sums[rank] / static_cast<double>(units.members(unit).size());
    }
  }
  return means;
}

}  // namespace

HeatMap::HeatMap(const TraceIndex& index, Figure figure, Unit unit, const Progress& progress)
    : index_(index), figure_(figure), units_(index, unit, Units::Order::as_in_timeline) {
  const TimeRange working = analysis::clipped(index.analysis().efficiency.working, index.bounds());
  if (steps_of(index).size() < least_steps_for_columns) {
    const std::int64_t count = std::min(slices_of_a_run, working.length().count());
    for (std::int64_t slice = 0; slice < count; ++slice) {
      const Duration length = working.length() / count;
      slices_.push_back({working.begin + length * slice,
                         slice + 1 == count ? working.end : working.begin + length * (slice + 1)});
    }
  }
  if (units_.size() == 0 || (slices_.empty() && steps_of(index).size() < least_steps_for_columns)) {
    grid.title = "No rank is between MPI_Init and MPI_Finalize here.";
    return;
  }
  const std::size_t most_columns =
      std::max<std::size_t>(most_heat_cells / units_.size(), slices_of_a_run);
  periods_per_column_ = (periods().size() + most_columns - 1) / most_columns;
  grid.least_cell = {2, 1};
  label_axes();
  const Column<Rank, double> sums = add_cells(progress);
  const double all = std::accumulate(sums.begin(), sums.end(), 0.0);
  choose_scale(all);
  if (all <= 0) {
    grid.note = "There is none on record.";
  } else if (figure == Figure::caused) {
    note_origin(sums, all);
  } else {
    note_highest(sums);
  }
}

std::span<const TimeRange> HeatMap::periods() const {
  return slices_.empty() ? steps_of(index_) : slices_;
}

void HeatMap::label_axes() {
  std::string figure(figure_ == Figure::caused ? "waiting caused in other ranks"
                                               : name_of(figure_));
  figure.front() = static_cast<char>(std::toupper(figure.front()));
  grid.title = fmt::format(
      "{}, by {} and {}", figure, units_.unit() == Unit::host ? "host (mean of its ranks)" : "rank",
      slices_.empty() ? "step" : "slice of " + format_duration(slices_.front().length()));
  if (periods_per_column_ > 1) {
    grid.title += fmt::format(" (the highest of each {})", format_count(periods_per_column_));
  }
  const bool names_hosts = units_.unit() == Unit::rank && has_several_hosts(index_);
  grid.rows = {names_hosts ? "host · rank" : units_.noun(), units_.size(),
               [&index = index_, units = units_, names_hosts](std::size_t row) {
                 const Rank rank = units.members(row).front();
                 return names_hosts
                            ? fmt::format("{} · {}", short_host_of(index, rank), rank.index())
                            : units.name(row);
               }};
  grid.columns = {
      slices_.empty() ? "step" : "time",
      (periods().size() + periods_per_column_ - 1) / periods_per_column_,
      [&index = index_, slices = slices_, each = periods_per_column_](std::size_t column) {
        return slices.empty() ? std::to_string(number_of_step(index, column * each))
                              : format_time(slices[column].begin, slices[column].length());
      }};
}

Column<Rank, double> HeatMap::add_cells(const Progress& progress) {
  const std::span<const TimeRange> all = periods();
  Column<Rank, double> sums(index_.trace().ranks.size());
  grid.cells.resize(units_.size() * grid.columns.count);
  analysis::for_each_block(units_.size(), [&](std::size_t first, std::size_t end) {
    for (std::size_t row = first; row < end; ++row) {
      const std::vector<Rank>& ranks = units_.members(row);
      for (std::size_t period = 0; period < all.size(); ++period) {
        if (constexpr std::size_t between_checks = 4096; period % between_checks == 0) {
          progress.step("Summing the steps", 0);
        }
        double mean = 0;
        for (const Rank rank : ranks) {
          const double value =
              std::max(0.0, figure_of(index_, figure_, process_of(rank), all[period]));
          sums[rank] += value;
          mean += value / static_cast<double>(ranks.size());
        }
        const std::size_t column = period / periods_per_column_;
        GridCell& cell = grid.cells[row * grid.columns.count + column];
        if (period % periods_per_column_ == 0 || mean > cell.value) {
          cell = {static_cast<std::uint32_t>(row), static_cast<std::uint32_t>(column),
                  static_cast<float>(mean), static_cast<std::uint32_t>(period)};
        }
      }
    }
  });
  return sums;
}

void HeatMap::choose_scale(double sum) {
  grid.scale.shading = shading_for(figure_);
  grid.scale.format = [figure = figure_](double value) { return format_figure(figure, value); };
  std::vector<double> peaks(grid.columns.count);
  std::vector<double> troughs(grid.columns.count, std::numeric_limits<double>::max());
  for (const GridCell& cell : grid.cells) {
    peaks[cell.column] = std::max<double>(peaks[cell.column], cell.value);
    troughs[cell.column] = std::min<double>(troughs[cell.column], cell.value);
  }
  std::vector<double> lengths;
  for (const TimeRange period : periods()) {
    lengths.push_back(in_seconds(period.length()));
  }
  ScaleEnds& extent = grid.scale.extent;
  // Differences in computing are small beside its total, so that scale starts near the least value
  // and not at zero.
  extent.low = figure_ == Figure::computing ? quantile_of(troughs, 0.1) : 0;
  const double usual_peak = quantile_of(peaks, 0.9) - extent.low;
  double span = std::ranges::max(peaks) - extent.low;
  if (usual_peak > 0) {
    span = std::min(span, darkest_peak_factor * usual_peak);
  }
  if (figure_ == Figure::caused && sum > 0) {
    double ranks = 0;
    for (std::size_t row = 0; row < units_.size(); ++row) {
      ranks += static_cast<double>(units_.members(row).size());
    }
    const double share = sum / (ranks * std::accumulate(lengths.begin(), lengths.end(), 0.0));
    span *= std::max(1.0, least_share_of_waiting / share);
    span = std::min(span, std::max(std::ranges::max(peaks), ranks * std::ranges::max(lengths)));
    grid.note = fmt::format("Such waiting takes {} of the ranks' time. ", format_percent(share));
  } else if (!counts_bytes(figure_)) {
    span = std::max(span, least_share_of_step * quantile_of(lengths, 0.5));
  }
  extent.high = extent.low + span;
}

/// Names the rank or host at which most waiting begins. A collective's waiting is all charged to
/// its last rank, which may vary within a slow host, so hosts are tried with the sum of their
/// ranks.
void HeatMap::note_origin(const Column<Rank, double>& sums, double all) {
  for (const Unit unit : {units_.unit(), Unit::host}) {
    const Units units(index_, unit, Units::Order::as_in_timeline);
    for (std::size_t at = 0; at < units.size() && units.size() > 1; ++at) {
      const std::vector<Rank>& ranks = units.members(at);
      double sum = 0;
      for (const Rank rank : ranks) {
        sum += sums[rank];
      }
      // Among two or three, one has a majority by chance, so those need a larger share.
      if (sum / all > std::min(0.9, std::max(0.5, 2 / static_cast<double>(units.size())))) {
        grid.note +=
            fmt::format("{} of it begins at {}.", format_percent(sum / all), units.name(at));
        grid.rows.notable = units_.position_of(
            std::ranges::max(ranks, {}, [&sums](Rank rank) { return sums[rank]; }));
        return;
      }
    }
  }
  grid.note +=
      "It begins at several ranks. A wait counts only for the last rank to come, so see the "
      "computing too.";
}

void HeatMap::note_highest(const Column<Rank, double>& sums) {
  std::vector<double> means = means_by(units_, sums);
  for (double& mean : means) {
    mean /= static_cast<double>(periods().size());
  }
  const double median = quantile_of(means, 0.5);
  const auto highest = std::ranges::max_element(means);
  const std::string each = slices_.empty() ? "a step" : "a slice";
  if (grid.scale.darkness_of(*highest) - grid.scale.darkness_of(median) < notable_darkness) {
    grid.note = fmt::format(
        "No {} stands out over the whole run: the median has {} {}, and the highest {}.",
        units_.noun(), format_figure(figure_, median), each, format_figure(figure_, *highest));
    return;
  }
  std::vector<Rank> ranks;
  std::vector<std::size_t> rows;
  double sum = 0;
  for (std::size_t row = 0; row < means.size(); ++row) {
    if (means[row] > (median + *highest) / 2) {
      ranks.insert(ranks.end(), units_.members(row).begin(), units_.members(row).end());
      rows.push_back(row);
      sum += means[row];
    }
  }
  std::ranges::sort(ranks);
  const std::string who = units_.unit() == Unit::rank ? name_of_ranks(index_, ranks)
                          : rows.size() == 1          ? units_.name(rows.front())
                                                      : format_count(rows.size(), "host");
  grid.note = fmt::format("Highest: {}, with {} {}; the {} {} has {}.", who,
                          format_figure(figure_, sum / static_cast<double>(rows.size())), each,
                          means.size() == 2 ? "other" : "median", units_.noun(),
                          format_figure(figure_, median));
  if (rows.back() - rows.front() + 1 == rows.size()) {
    grid.rows.notable = rows[(rows.size() - 1) / 2];
  }
}

HeatMap::Place HeatMap::place_of(const Grid::Spot& spot) const {
  const TimeRange range = periods()[spot.cell->detail];
  const Rank rank = std::ranges::max(units_.members(spot.cell->row), {}, [&](Rank member) {
    return figure_of(index_, figure_, process_of(member), range);
  });
  return {rank, range,
          slices_.empty() ? std::optional<std::size_t>(spot.cell->detail) : std::nullopt};
}

Description HeatMap::describe(const Grid::Spot& spot) const {
  const Place place = place_of(spot);
  const Duration resolution = place.range.length();
  const std::string when = place.step ? fmt::format("step {}", number_of_step(index_, *place.step))
                                      : format_time(place.range.begin, resolution) + " to " +
                                            format_time(place.range.end, resolution);
  Description description{units_.name(spot.cell->row) + ", " + when};
  std::vector<Detail>& details = description.details;
  if (units_.unit() == Unit::host) {
    details.push_back({"mean of its ranks", format_figure(figure_, spot.cell->value)});
    details.push_back({"highest", format_rank(place.rank)});
  } else if (has_several_hosts(index_)) {
    details.push_back({"host", short_host_of(index_, place.rank)});
  }
  std::vector figures{Figure::computing, Figure::waiting, Figure::caused};
  std::erase(figures, figure_);
  figures.insert(figures.begin(), figure_);
  for (const Figure figure : figures) {
    details.push_back(
        {std::string(name_of(figure)),
         format_figure(figure, figure_of(index_, figure, process_of(place.rank), place.range))});
  }
  if (place.step) {
    details.push_back({"the step takes", format_duration(place.range.length())});
  }
  if (const std::size_t sharing = spot.rows.size() * spot.columns.size() * periods_per_column_;
      sharing > 1) {
    details.push_back({"drawn", "as the highest of " + format_count(sharing, "cell")});
  }
  return description;
}

GridMarks HeatMap::marks_for(TimeRange scope, ProcessId selected) const {
  GridMarks marks;
  const std::span<const TimeRange> all = periods();
  const auto first = std::ranges::partition_point(
      all, [scope](TimeRange period) { return period.middle() < scope.begin; });
  const auto last = std::ranges::partition_point(
      all, [scope](TimeRange period) { return period.middle() <= scope.end; });
  const auto within = std::ranges::partition_point(
      all, [scope](TimeRange period) { return period.end <= scope.begin; });
  const auto column_of = [&](auto period) {
    return static_cast<std::size_t>(period - all.begin()) / periods_per_column_;
  };
  if (first < last) {
    marks.columns = {column_of(first), column_of(last - 1) + 1};
  } else if (within != all.end() && within->begin < scope.end) {
    marks.columns = {column_of(within), column_of(within) + 1};
  }
  if (selected.index() < index_.trace().ranks.size()) {
    marks.row = units_.position_of(index_.rank_of(selected));
  }
  return marks;
}

double HeatMap::natural_height() const {
  constexpr double tallest_plot = 256;
  return grid.natural_height(tallest_plot);
}

}  // namespace landfall::report
