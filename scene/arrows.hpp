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
  /// More than 1 for a bundle, which is drawn along the message that arrives last.
  std::size_t messages = 1;
};

struct Arrows {
  std::vector<Arrow> arrows;
  /// Set if the messages are too many: then only those with a longer wait than this are drawn.
  std::optional<model::Duration> least_wait;
  /// Whether some are left out since both their ranks are in one row.
  bool lacks_those_within_a_row = false;
  /// Whether, of very many, those that span only a few pixels or arrive out of view are left out.
  bool lacks_quick_ones = false;
};

/// The arrow of the message that `request` sends or receives. Empty if it is out of view.
std::optional<Arrow> arrow_of(const Layout& layout, model::RequestRef request);

/// The messages that are under way in the view, from or to a visible row. Of too many, those that
/// leave one row together for another are bundled. If that is not enough, only those remain that
/// were waited for longest.
Arrows arrows_in_view(const Layout& layout);

}  // namespace landfall::scene
