// Finds things by what a user types or clicks. These scan the trace, so a window calls them off
// its own thread; they throw model::Cancelled when asked to stop.
#pragma once

#include <functional>
#include <string>

#include "scene/chart_choice.hpp"
#include "scene/item.hpp"

namespace landfall::scene {

struct Match {
  Item item;                 ///< Nothing if there is no match.
  std::uint64_t number = 0;  ///< Counted from 1, in the order of time.
  std::uint64_t count = 0;
};

/// "rank 3" or "3" finds that rank. Any other text finds the calls and regions whose name or call
/// site holds it, whatever the case, and failing those the first rank of such a host. Returns the
/// next match beside `from` or, if that has no time, beside `time`; it wraps around at the ends.
Match search(const TraceIndex& index, const std::string& text, const Item& from, model::Time time,
             Direction direction, const model::Progress& progress = {});

/// Visits the receive of each message that arrived within `range`, as the statistics count them.
void for_each_message(const TraceIndex& index, model::TimeRange range,
                      const std::function<void(model::RequestRef)>& visit,
                      const model::Progress& progress = {});

/// The receive of the first of those messages to arrive within `range`, or nothing.
Item first_message(const TraceIndex& index, model::TimeRange range, const MessageSet& among,
                   const model::Progress& progress = {});

}  // namespace landfall::scene
