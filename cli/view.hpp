// `landfall view`: opens the viewer's window.
#pragma once

#include <filesystem>
#include <vector>

#include "analysis/steps/choice.hpp"
#include "model/selection.hpp"

namespace landfall::cli {

struct ViewOptions {
  std::vector<std::filesystem::path> traces;  ///< None, one, or two to compare.
  model::Selection selection;
  analysis::StepChoice steps;
  bool follows = false;  ///< Keeps up with a job that is still running.
};

int view(const ViewOptions& options);

}  // namespace landfall::cli
