#include "report/findings/finding_text.hpp"

#include "model/command_line.hpp"
#include "report/findings/kinds.hpp"

namespace landfall::report {
namespace {

using namespace model;
using namespace analysis::findings;

std::string sentences_on(PartOfUnfinishedJob /*spot*/) {
  return "The job did not finish, and this part of it may not show why. Finding every deadlock "
         "takes all ranks and the end of the trace.";
}

std::string sentences_on(CoarseTiming spot) {
  if (spot.timing == Timing::bounded) {
    return "This trace shows in which call each request completed, but not when within it. It "
           "cannot "
           "tell whether messages arrived all at once (batched_arrival) or were reported late "
           "(held_completion).";
  }
  return "This trace shows when requests were reported, not when they completed. It cannot tell "
         "whether messages completed inside other calls (hidden_completion), arrived all at once "
         "(batched_arrival) or were reported late (held_completion), nor how far they overlapped "
         "with computing. A stall (stalled_progress) shows only in a call that waits for one peer.";
}

std::string sentences_on(UnknownPeers spot) {
  return fmt::format(
      "The ranks spent {} in calls whose peers this trace does not show. It cannot tell how much "
      "of that was waiting, nor for whom, and the "
      "critical path may run along a rank that only waited.",
      format_duration(spot.time));
}

std::string sentences_on(NoSchedulerSamples /*spot*/) {
  return "This trace has no scheduler samples. It cannot tell whether ranks waited for a CPU "
         "(oversubscription), which would look like late peers or slow collectives.";
}

std::string sentences_on(const CpusTakenByOthers& spot) {
  return fmt::format(
      "{} waited for a CPU for {} of the time, although the job has a CPU for each rank. The "
      "trace cannot tell who had the CPUs: other programs, or more threads of this one.",
      capitalised(format_ranks(spot.ranks)), format_percent(spot.share_of_time));
}

}  // namespace

FindingText text_of(const Trace& trace, const Finding& finding) {
  return std::visit([&](const auto& figures) { return phrase(trace, finding, figures); },
                    finding.figures);
}

ViewCommand view_command(const std::string& path, const Instance& instance) {
  return {"landfall view " + trace_word(path), selection_options(instance.excerpt)};
}

std::vector<std::string> unanswered(const analysis::Analysis& analysis) {
  std::vector<std::string> questions;
  questions.reserve(analysis.blind_spots.size());
  for (const BlindSpot& spot : analysis.blind_spots) {
    questions.push_back(std::visit([](const auto& one) { return sentences_on(one); }, spot));
  }
  return questions;
}

}  // namespace landfall::report
