// A trace made ready to draw, and ways to look into a scene.
#pragma once

#include <algorithm>

#include "scene/timeline.hpp"
#include "tests/support/trace_builder.hpp"

namespace landfall::scene {

struct Stage {
  explicit Stage(model::Trace source)
      : trace(std::move(source)), analysis(analysis::analyse(trace)), index(trace, analysis) {}

  Layout layout() const { return {index, view, surface}; }
  Scene draw() const { return draw_timeline(layout()); }

  model::Trace trace;
  analysis::Analysis analysis;
  TraceIndex index;
  View view = default_view(index);
  Surface surface{{gutter_width + 1000 + right_margin, 700}};
};

template <class ShapeType>
std::vector<ShapeType> all_of(const Scene& scene) {
  std::vector<ShapeType> found;
  for (const Shape& shape : scene.shapes) {
    if (const auto* wanted = std::get_if<ShapeType>(&shape)) {
      found.push_back(*wanted);
    }
  }
  return found;
}

inline bool says(const Scene& scene, std::string_view text) {
  const std::vector<Label> labels = all_of<Label>(scene);
  return std::any_of(labels.begin(), labels.end(), [text](const Label& label) {
    return label.text.find(text) != std::string::npos;
  });
}

/// Bursts of calls, messages and polls between two ranks, with lengths over five decades.
model::Trace random_trace(std::uint32_t seed, std::size_t bursts);

/// Hosts of 16 ranks, which compute for 2 ms before each barrier, from 1 ms on. The heavy one takes
/// 3 ms.
model::Trace heavy_rank_trace(std::size_t ranks, std::size_t heavy, int steps = 20);

/// Rank 0 sends four messages to rank 1. They complete at 2, 3, 4 and 5 ms, inside a barrier, and
/// are reported at 8 ms.
model::Trace barrier_trace(model::Timing timing);

}  // namespace landfall::scene
