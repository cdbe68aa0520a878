// How many of a rank's receives had completed, and how many the program had been told of, over
// time: a staircase when messages are pipelined, and a wall when they are batched.
#pragma once

#include <vector>

#include "scene/time_scale.hpp"
#include "scene/view.hpp"

namespace landfall::scene {

struct ArrivalCurve {
  static constexpr std::size_t bins = 4096;

  model::Rank rank;  ///< Invalid when no rank receives anything.
  model::TimeRange range;
  /// Running counts of the receives that are alive in `range`: at its start, and at the end of each
  /// of its `bins` equal parts. `completed` leaves out those whose completion is unknown.
  std::vector<std::uint32_t> completed;
  std::vector<std::uint32_t> reported;
  std::uint32_t receives = 0;
  // Of those that are not pending, how many have a true completion time, and how many have none.
  std::uint32_t known = 0;
  std::uint32_t unknown = 0;

  bool shows_completions() const { return known > 0; }
};

/// The curve of a second run, to be drawn over that of the first from the start of each one's
/// range.
struct OtherArrivals {
  ArrivalCurve curve;
  std::string name;
  std::string own_name;   ///< The name of the run that it is drawn over.
  bool is_first = false;  ///< Whether it is the first of the two runs, which sets its colour.
};

/// Visits every receive that is alive in `range`, so call it off the GUI thread.
ArrivalCurve count_arrivals(const TraceIndex& index, model::Rank rank, model::TimeRange range);

/// The same columns of pixels as a timeline of that width, so that one can lie under the other.
/// With another run, it spans the longer of the two ranges.
TimeScale scale_of(const ArrivalCurve& curve, Size size,
                   const std::optional<OtherArrivals>& other = {});
Scene draw_arrivals(const ArrivalCurve& curve, Size size, const Theme& theme,
                    const std::optional<OtherArrivals>& other = {});

/// The receive on `rank` that completed nearest to `time`, or nothing.
Item receive_nearest(const TraceIndex& index, model::Rank rank, model::Time time);

}  // namespace landfall::scene
