// The communication matrix, which the window, `render` and the HTML page share.
#pragma once

#include "analysis/statistics/statistics.hpp"
#include "report/text/item_description.hpp"
#include "scene/grid.hpp"
#include "scene/link_times.hpp"

namespace landfall::report {

enum class TrafficKind : std::uint8_t { messages, one_sided, collectives };

const std::vector<analysis::MatrixCell>& matrix_of(const analysis::Statistics& statistics,
                                                   TrafficKind traffic);

/// Senders from the top down, and receivers from left to right.
class Matrix {
 public:
  struct Choice {
    scene::LinkFigure figure = scene::LinkFigure::bytes;
    /// If empty, rows are hosts when there are too many ranks for a row each.
    std::optional<scene::Unit> unit;
    TrafficKind traffic = TrafficKind::messages;
  };

  /// `statistics` are those of `range`. A figure of time takes a pass over the range's messages.
  Matrix(const scene::TraceIndex& index, const analysis::Statistics& statistics,
         model::TimeRange range, const Choice& choice, const model::Progress& progress = {});

  Description describe(const scene::Grid::Spot& spot) const;
  /// Those of the pair that the spot shows.
  scene::MessageSet messages_at(const scene::Grid::Spot& spot) const;
  double natural_height() const;

  scene::Grid grid;

 private:
  struct Pair {
    analysis::Traffic traffic;
    scene::LinkTimes times;
  };

  std::string name_of_pair(const scene::GridCell& cell) const;
  void add_cells(std::span<const analysis::MatrixCell> cells,
                 std::span<const scene::LinkTimes> times);
  void choose_scale();
  void note_traffic(const scene::TraceIndex& index, std::span<const analysis::MatrixCell> cells);
  void note_excess();

  Choice choice_;
  scene::Units units_;
  std::vector<Pair> pairs_;  ///< Indexed by GridCell::detail.
};

}  // namespace landfall::report
