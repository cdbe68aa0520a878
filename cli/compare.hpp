// `landfall compare`: what changed from one run to another, and whether that is a regression.
#pragma once

#include <filesystem>
#include <optional>
#include <string>
#include <vector>

#include "cli/team.hpp"

namespace landfall::cli {

struct CompareOptions {
  std::filesystem::path trace_a;
  std::filesystem::path trace_b;
  std::vector<std::filesystem::path> also_before;  ///< Repeats of A.
  std::vector<std::filesystem::path> also_after;
  std::string step_marker;       ///< Empty to find the loop.
  std::filesystem::path output;  ///< Empty for stdout.
  bool json = false;
  bool all = false;  ///< Every row of the text's tables, not only the first few.
  std::optional<double> fail_if_slower_percent;
};

int compare(const CompareOptions& options, const Team& team);

}  // namespace landfall::cli
