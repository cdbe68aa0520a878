// Which rows a timeline has, and in what order.
#pragma once

#include <array>
#include <optional>
#include <set>
#include <string_view>
#include <vector>

#include "scene/index/trace_index.hpp"

namespace landfall::scene {

/// What ranks can be compared by. See scene/row_figures.hpp.
enum class Figure : std::uint8_t {
  computing,
  waiting,
  caused,  ///< The waiting of other ranks that began at this one.
  in_mpi,
  file_io,
  without_cpu,
  bytes_sent,
  bytes_received,
  critical_path,
};

/// For a command line, in the order of Figure.
inline constexpr std::array<std::string_view, 9> figure_names{
    "computing",   "waiting", "caused",   "mpi",          "io",
    "without-cpu", "sent",    "received", "critical-path"};

/// "waiting caused", "time in MPI"
std::string_view name_of(Figure figure);

struct RowChoice {
  Folding folding = Folding::none;
  std::set<std::size_t> unfolded;  ///< Positions in TraceIndex::groups.
  /// They have a second row each, above the others, which does not scroll.
  std::vector<ProcessId> pinned;
  ProcessId typical;  ///< The one of `pinned` that is there for comparison; may be invalid.
  std::set<ProcessId> hidden;
  /// The highest comes first. A group has the figure of its first rank.
  std::optional<Figure> sorted_by;
  bool rising = false;
  std::size_t most = 0;  ///< Only the first `most` sorted rows are shown; 0 shows all.
  std::optional<model::TimeRange> range;  ///< What `sorted_by` covers, if not the whole run.
  double zoom = 1;                        ///< Multiplies the height of the closed rows.

  friend bool operator==(const RowChoice&, const RowChoice&) = default;
};

}  // namespace landfall::scene
