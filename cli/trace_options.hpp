#pragma once

#include <filesystem>
#include <string_view>

#include "cli/team.hpp"
#include "query/source.hpp"

namespace landfall::cli {

/// A subcommand's TRACE, and the options that choose a part of it.
struct TraceOptions {
  std::filesystem::path name;
  model::Selection selection;
  analysis::StepChoice steps;

  /// Throws UsageError if it lies on another host, and `team` has several processes.
  query::Source source(const Team& team = {}) const;
  /// Throws if it lies on another host, where `subcommand` must then be run.
  query::Source source_here(std::string_view subcommand) const;
};

}  // namespace landfall::cli
