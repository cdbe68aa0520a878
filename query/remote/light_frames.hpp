// Bounds what a frame takes on the wire, where each change of colour along a strip costs bytes.
#pragma once

#include "query/requests/timeline.hpp"

namespace landfall::query::remote {

/// Widens the cells of the strips with most changes of colour, until the frame has few enough. A
/// draft then counts as unfinished. The cells of a finished frame grow only to two pixels, which is
/// the resolution at which it was drawn.
void lighten(Frame& frame, const Canvas& canvas);

}  // namespace landfall::query::remote
