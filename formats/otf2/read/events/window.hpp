// Keeps only the part of a process that lies in a range of time.
//
// A request that is in flight at the range's beginning stays, and so does the call that posted it,
// with its true times. One that was over by then becomes a Skipped entry, so that the others keep
// their places in the order of matching. All earlier events must therefore be read, and a late
// beginning saves memory but little time. A request in flight at the end becomes pending.
#pragma once

#include <vector>

#include "formats/otf2/read/events/rows.hpp"

namespace landfall::formats::otf2 {

/// Drops the rows outside `window`, between two calls of a process that is still being read.
/// The requests `pinned` stay, since later records may refer to them.
NewRequestIds drop_outside(model::Process& process, model::TimeRange window,
                           const std::vector<model::RequestId>& pinned);

/// Drops the accesses outside `window`, except those still open. Call it before `drop_outside`.
NewAccessIds drop_accesses_outside(model::Process& process, model::TimeRange window);

/// The last step, once all is read: drops what is outside, and cuts what crosses an edge.
void cut_to(model::Process& process, model::TimeRange window);

constexpr model::TimeRange clamped(model::TimeRange range, model::TimeRange window) {
  return {std::clamp(range.begin, window.begin, window.end),
          std::clamp(range.end, window.begin, window.end)};
}

}  // namespace landfall::formats::otf2
