// A figure for each rank or host in each step, which the window, `render` and the HTML page share.
#pragma once

#include "report/text/item_description.hpp"
#include "scene/grid.hpp"
#include "scene/row_choice.hpp"
#include "scene/units.hpp"

namespace landfall::report {

/// It covers the whole run, by step or else in equal slices of time. A host's row is the mean of
/// its ranks. It refers to the index, which must outlive it.
class HeatMap {
 public:
  /// Where a cell leads.
  struct Place {
    model::Rank rank;  ///< For a host, its rank with the highest figure.
    model::TimeRange range;
    std::optional<std::size_t> step;
  };

  /// It asks for the figure of every rank in every step, but keeps no more than two million cells.
  HeatMap(const scene::TraceIndex& index, scene::Figure figure, scene::Unit unit,
          const model::Progress& progress = {});

  Place place_of(const scene::Grid::Spot& spot) const;
  Description describe(const scene::Grid::Spot& spot) const;
  scene::GridMarks marks_for(model::TimeRange scope, scene::ProcessId selected) const;
  double natural_height() const;

  scene::Grid grid;

 private:
  std::span<const model::TimeRange> periods() const;
  /// Returns each rank's sum over all periods.
  model::Column<model::Rank, double> add_cells(const model::Progress& progress);
  void label_axes();
  void choose_scale(double sum);
  void note_origin(const model::Column<model::Rank, double>& sums, double all);
  void note_highest(const model::Column<model::Rank, double>& sums);

  const scene::TraceIndex& index_;
  scene::Figure figure_;
  scene::Units units_;
  std::vector<model::TimeRange> slices_;  ///< Empty where the run has steps.
  std::size_t periods_per_column_ = 1;
};

}  // namespace landfall::report
