// `landfall predict`: how long a run would take with some changes.
#pragma once

#include <filesystem>

#include "analysis/replay/what_if.hpp"
#include "cli/trace_options.hpp"

namespace landfall::cli {

struct PredictOptions {
  TraceOptions trace;
  std::filesystem::path output;  ///< Empty for stdout.
  bool json = false;
  analysis::WhatIf what_if;  ///< With no change, each standard one is tried.
};

int predict(const PredictOptions& options, const Team& team);

}  // namespace landfall::cli
