// Which messages get an arrow in a frame, and where each arrow runs.
#pragma once

#include <optional>
#include <vector>

#include "scene/layout.hpp"

namespace landfall::scene {

struct Arrow {
  model::RequestRef receive;
  Point from;  ///< Both ends are cut to the plot's sides.
  Point to;
  bool ends_in_view = true;
};

struct Arrows {
  std::vector<Arrow> arrows;
  std::size_t stride = 1;  ///< About one message in this many has an arrow.
};

/// From the posting of the send to the completion of the receive or, where the view asks for that
/// or nothing better is known, to its report. `request` is either side. Empty for a message that
/// has not arrived or lies outside the view.
std::optional<Arrow> arrow_of(const Layout& layout, model::RequestRef request);

/// The messages with a side that is alive in the view, on a visible row. Too many are thinned out.
Arrows arrows_in_view(const Layout& layout);

}  // namespace landfall::scene
