// What `--step-at` and `--steps` ask for.
#pragma once

#include <cstdint>
#include <optional>
#include <string>

namespace landfall::analysis {

/// Steps are counted from 1.
struct StepRange {
  std::uint64_t first = 1;
  std::uint64_t last = 1;
};

struct StepChoice {
  std::string marker;  ///< A range, a function or "file:line"; empty to find the loop.
  std::optional<StepRange> range;
};

/// A loop inside the steps or around them, which may as well be the one that the user thinks of.
struct OtherLoop {
  std::uint64_t count = 0;
  std::string marker;  ///< As in StepChoice.
};

}  // namespace landfall::analysis
