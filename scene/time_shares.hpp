// Where the time of a range went, as a bar and a list, with the whole run's efficiencies under it.
#pragma once

#include <vector>

#include "analysis/statistics/statistics.hpp"
#include "scene/item.hpp"

namespace landfall::scene {

class TimeShares {
 public:
  TimeShares() = default;
  /// `statistics` are those of `range`.
  TimeShares(const TraceIndex& index, const analysis::Statistics& statistics,
             model::TimeRange range);

  double natural_height() const;
  Scene draw(Size size, const Theme& theme) const;
  /// The longest call of the function whose line is at `point`, or nothing.
  Item item_at(Point point) const;

 private:
  struct Share {
    std::string name;
    std::optional<Category> category;  ///< Empty for the time outside MPI.
    double fraction = 0;
    Item longest;
    double late_peer = 0;  ///< These three are parts of `fraction`.
    double stalled = 0;
    double unknown = 0;
    bool is_sleep = false;
  };

  std::vector<Share> shares_;
  std::vector<std::pair<std::string, double>> efficiencies_;
  std::string_view span_of_efficiencies_;
};

}  // namespace landfall::scene
