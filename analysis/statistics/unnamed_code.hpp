// The programs and libraries whose lack of names hides a good part of a run.
#pragma once

#include <string>
#include <vector>

#include "analysis/statistics/statistics.hpp"

namespace landfall::analysis {

struct UnnamedCode {
  std::string module;
  std::string build_id;  ///< Empty if no debug file can help: see model::Site::build_id.
  double share = 0;      ///< Of all threads' time, in MPI and outside it.
};

/// Time is hidden where a sample counts for code without a name, and in and before a call whose
/// path is without names. The greatest share first.
std::vector<UnnamedCode> find_unnamed_code(const AnalysedRun& run);

}  // namespace landfall::analysis
