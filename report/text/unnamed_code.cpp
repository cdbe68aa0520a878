#include "report/text/unnamed_code.hpp"

#include <fmt/format.h>

#include <filesystem>

#include "analysis/statistics/unnamed_code.hpp"
#include "model/wording.hpp"

namespace landfall::report {

std::string unnamed_code_notice(const analysis::AnalysedRun& run) {
  const std::vector<analysis::UnnamedCode> all = analysis::find_unnamed_code(run);
  if (all.empty()) {
    return "";
  }
  const analysis::UnnamedCode& most = all.front();
  return fmt::format(
      "{} has no names for {} of the time. {}",
      std::filesystem::path(most.module).filename().string(), model::format_percent(most.share),
      most.build_id.empty()
          ? "To get them, trace a build with -g that is not stripped."
          : fmt::format("To get them, add --debug-files with its debug file or an unstripped copy "
                        "(build id {}), or trace a build with -g.",
                        most.build_id));
}

}  // namespace landfall::report
