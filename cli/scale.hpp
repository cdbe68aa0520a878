// `landfall scale`: how a program scales, from its runs on several numbers of ranks.
#pragma once

#include <filesystem>
#include <string>
#include <vector>

namespace landfall::cli {

struct ScaleOptions {
  std::vector<std::filesystem::path> runs;
  std::vector<std::size_t> to_ranks;
  std::string problem;  ///< "fixed" or "growing"; empty to tell it from the runs.
  double least_efficiency_percent = 80;
  /// Empty for stdout. A name that ends in .json, .svg, .png or .html chooses that format.
  std::filesystem::path output;
  bool json = false;
  bool all = false;  ///< Every row of the text's tables, not only the first few.
};

int scale(const ScaleOptions& options);

}  // namespace landfall::cli
