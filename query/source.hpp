// Where a trace lies, and which part of it is wanted.
#pragma once

#include <stdexcept>
#include <string>

#include "analysis/steps/choice.hpp"
#include "model/selection.hpp"

namespace landfall::query {

/// The user has asked for something that is not valid, or that the trace does not have.
struct UsageError : std::runtime_error {
  using std::runtime_error::runtime_error;
};

struct Source {
  std::string path;
  model::Selection selection;
  analysis::StepChoice steps;
  std::string host;  ///< As ssh takes it; empty for this machine.

  /// As scp reads it: "HOST:PATH" if a colon comes before any slash, unless a file has that name.
  /// Throws for a host that ssh or a shell could take for more than a name.
  static Source named(const std::string& name, model::Selection selection = {},
                      analysis::StepChoice steps = {});
  /// The name that `named` would take: "HOST:PATH", or only the path.
  std::string name() const;
  bool is_whole() const {
    return selection.time == model::all_time && selection.ranks.empty() && !steps.range;
  }
};

}  // namespace landfall::query
