// `landfall index`: analyses a trace once, so that every later command opens it at once.
#pragma once

#include <filesystem>

#include "cli/team.hpp"

namespace landfall::cli {

struct IndexOptions {
  std::filesystem::path trace;
};

int index_trace(const IndexOptions& options, const Team& team);

}  // namespace landfall::cli
