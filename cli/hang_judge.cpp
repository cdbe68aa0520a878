#include "cli/hang_judge.hpp"

#include <algorithm>
#include <chrono>

#include "analysis/hangs/standstill.hpp"
#include "cli/destination.hpp"
#include "cli/open_trace.hpp"
#include "cli/terminal.hpp"
#include "formats/room.hpp"
#include "model/wording.hpp"
#include "report/text/text.hpp"

namespace landfall::cli {

using namespace std::chrono_literals;

namespace {

/// A failure here is only a warning, so that the exit status still reports the hang.
Standstill examine(const std::filesystem::path& folder, model::Duration since) try {
  const auto open = [&folder](const model::Selection& selection) {
    return open_study({folder, selection}, query::Study::Needs::files, analysis::Depth::findings);
  };
  std::unique_ptr<query::Study> study;
  try {
    study = open({});
  } catch (const formats::TooLarge&) {
    study = open({.time = {std::max(since - 1s, model::Duration(1)), model::all_time.end}});
  }
  const model::Duration longest =
      analysis::longest_healthy_standstill(study->trace(), study->analysis());
  return {longest, std::move(study)};
} catch (const std::exception& error) {
  warn(error.what());
  return {};
}

}  // namespace

bool HangJudge::finds_hang(std::optional<model::Duration> stuck, model::Duration age) {
  if (!stuck) {
    standstill_.reset();
    due_ = hang_after_;
  }
  if (!stuck || *stuck < due_ || standstill_) {
    return standstill_.has_value();
  }
  Standstill standstill = examine(folder_, age - *stuck);
  if (standstill.longest_healthy <= *stuck) {
    standstill_ = std::move(standstill);
  } else {
    due_ = standstill.longest_healthy;
    print_line(due_ == model::Duration::max()
                   ? "No rank moves, but one waits for a file, for work inside a call, or for a "
                     "process outside the job."
                   : "No rank moves, but the transfers under way may need " +
                         model::format_duration(due_) + ".");
  }
  return false;
}

void HangJudge::explain() const try {
  if (standstill_ && standstill_->study) {
    const analysis::AnalysedRun run = standstill_->study->run({});
    write_result({}, [&](report::Output& output) {
      output.write(report::hang_text(run, folder_, text_style_for(output, false)));
    });
  }
} catch (const std::exception& error) {
  warn(error.what());
}

}  // namespace landfall::cli
