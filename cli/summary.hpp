// `landfall summary`: what a run did and what went wrong in it, as text or JSON.
#pragma once

#include <filesystem>
#include <string>
#include <vector>

#include "cli/trace_options.hpp"

namespace landfall::cli {

struct SummaryOptions {
  TraceOptions trace;
  std::filesystem::path output;  ///< Empty for stdout.
  bool json = false;
  bool all = false;                  ///< Every row of the text's tables, not only the first few.
  std::vector<std::string> fail_on;  ///< Kinds of finding, or "any".
};

int summary(const SummaryOptions& options, const Team& team);

}  // namespace landfall::cli
