#include "report/findings/finding_text.hpp"

#include "model/command_line.hpp"
#include "report/findings/evidence.hpp"
#include "report/findings/kinds.hpp"
#include "report/findings/launcher_options.hpp"

namespace landfall::report {
namespace {

using namespace model;
using namespace analysis::findings;

std::string sentences_on(PartOfUnfinishedJob /*spot*/) {
  return "The job did not finish, and this part of it may not show why. Finding every deadlock "
         "takes all ranks and the end of the trace.";
}

std::string sentences_on(const BlockedBesideThreads& spot) {
  return fmt::format(
      "{} {} blocked in MPI, and no call that the trace shows can release {}. That is a deadlock "
      "unless another thread of {} calls MPI. The trace shows that there are such threads, and "
      "they may be at work.",
      capitalised(format_ranks(spot.ranks)), spot.ranks.size() == 1 ? "is" : "are",
      spot.ranks.size() == 1 ? "it" : "them", format_ranks(spot.with_threads));
}

std::string sentences_on(const WaitForDeadRanks& spot) {
  using Fate = WaitForDeadRanks::Fate;
  const bool is_one = spot.dead.size() == 1;
  const std::string subject = is_one ? "it" : format_rank(spot.first);
  const std::string last_seen = format_duration(spot.last_seen);
  const std::string wait =
      fmt::format("{} waited for {} for at least {}.", capitalised(format_ranks(spot.waiting)),
                  is_one ? "it" : "them", format_duration(spot.longest_wait));
  if (spot.fate == Fate::ended_or_running) {
    return fmt::format(
        "{} stopped recording. {} This host cannot tell whether {} has ended or is still running: "
        "its last sign of life was at {}.",
        capitalised(format_ranks(spot.dead)), wait, subject, last_seen);
  }
  return fmt::format("{} ended without MPI_Finalize. {} {} was last seen at {}, and {}.",
                     capitalised(format_ranks(spot.dead)), wait,
                     capitalised(format_rank(spot.first)), last_seen,
                     spot.fate == Fate::ended
                         ? "the job's own output may say why it ended"
                         : "the trace cannot tell whether it crashed then, or hung until the job "
                           "was killed");
}

std::string sentences_on(const UnrecordedEnds& spot) {
  // Rounded down, since an end at or after the trace's own selects all of it.
  const auto before = std::chrono::floor<std::chrono::microseconds>(spot.first - Duration(1));
  return fmt::format(
      "The trace does not show how long {} went on waiting or computing after {} last sign of "
      "life, so the run's efficiency is not known. --end {:.6f}s gives it for the time before.",
      format_ranks(spot.ranks), spot.ranks.size() == 1 ? "its" : "their", in_seconds(before));
}

std::string sentences_on(CoarseTiming spot) {
  if (spot.timing == Timing::bounded) {
    return "This trace shows in which call each request completed, but not when within it. It "
           "cannot tell whether messages arrived all at once (batched_arrival) or were reported "
           "late (held_completion).";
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
  FindingText text = std::visit(
      [&](const auto& figures) { return phrase(trace, finding, figures); }, finding.figures);
  text.advice = fit_settings_to_launcher(trace.run, std::move(text.advice));
  text.patterns = evidence_patterns(finding.figures);
  return text;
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
