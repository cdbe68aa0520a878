// The words for late_sender, late_receiver, collective_imbalance, and a contended lock.
#include "report/findings/kinds.hpp"
#include "report/text/computing.hpp"

namespace landfall::report {

using namespace model;
using namespace analysis;
using namespace analysis::findings;

namespace {

std::string describe_activity(const Trace& trace, const Activity& activity) {
  using What = Activity::What;
  if (activity.what == What::between_many_calls) {
    return "mostly outside MPI, between " + format_count(activity.calls, "call");
  }
  if (activity.what == What::unknown_in_mpi) {
    return "in " + describe(trace, activity.site);
  }
  if (activity.what != What::between_two_calls) {
    return fmt::format("{} in {}",
                       activity.what == What::waiting_in_mpi ? "itself waiting" : "busy",
                       describe(trace, activity.site));
  }
  return "outside MPI " + describe_stretch(trace, activity.site, activity.next_site);
}

std::string who_was_late(const Trace& trace, const Waiting& waiting) {
  if (waiting.mostly_late.valid()) {
    return (waiting.late_ranks.size() > 1 ? "mostly " : "") + format_rank(waiting.mostly_late);
  }
  return waiting.late_ranks.size() < trace.ranks.size() ? format_ranks(waiting.late_ranks)
                                                        : "one rank or another";
}

/// Who waited for whom `to_do_what`, and what the late rank was doing in the worst case.
std::string summary_of(const Trace& trace, const Finding& finding, const Waiting& waiting,
                       std::string_view to_do_what) {
  const std::string worst_case =
      waiting.waits == 1
          ? "Meanwhile,"
          : fmt::format("In the worst of {}, {} waited {} while",
                        format_count(waiting.waits, "wait"), format_rank(waiting.waiting_rank),
                        format_duration(finding.worst.range.length()));
  const Activity::What what = waiting.activity.what;
  const bool was_outside =
      what == Activity::What::between_two_calls || what == Activity::What::between_many_calls;
  const std::string sampled = was_outside ? main_occupations(trace, waiting.profile) : "";
  return fmt::format(
      "{} waited {}{} in {} for {} {}: {}{} of the run. {} {} was {}{}.",
      capitalised(format_ranks(finding.ranks)), format_duration(finding.time),
      summed_over(finding.ranks), describe(trace, finding.sites), who_was_late(trace, waiting),
      to_do_what, finding.ranks.size() > 1 ? "up to " : "", format_percent(waiting.share_of_run),
      worst_case, format_rank(waiting.late_rank), describe_activity(trace, waiting.activity),
      sampled.empty() ? "" : " (" + sampled + ')');
}

/// The words for one side of a message.
struct LateSide {
  const char* does_late;  ///< Follows "Rank 3" in the title.
  const char* title_without_rank;
  const char* to_do_what;
  const char* advice;
};

constexpr LateSide sender{
    " sends late", "Receives wait for late senders", "to send",
    "The network is not at fault. Send as soon as the data is ready, or give the "
    "sender less to do before the send."};
constexpr LateSide receiver{
    " receives late", "Sends wait for late receivers", "to post the receive",
    "These sends cannot finish before their receives are posted. Receive earlier, "
    "or have the sender do other work between an MPI_Isend and its wait."};

constexpr LateSide origin{" closes its epoch late", "Targets wait for late origins",
                          "to call MPI_Win_complete",
                          "Call MPI_Win_complete straight after the last transfer, or have the "
                          "target do other work before MPI_Win_wait."};
constexpr LateSide target{" exposes its window late", "Origins wait for late targets",
                          "to call MPI_Win_post",
                          "Call MPI_Win_post as soon as the window's memory is free, before the "
                          "target's other work."};
constexpr LateSide holder{" holds a lock that others wait for", "Ranks take turns at a lock",
                          "to release its lock",
                          "Hold the lock only around the transfers, and compute outside it. Where "
                          "ranks only read, or only accumulate, MPI_LOCK_SHARED is enough."};

const LateSide& side_of(const Trace& trace, const Finding& finding, const Waiting& waiting) {
  if (finding.kind == Kind::serialisation) {
    return holder;
  }
  const bool in_epoch = is_one_sided(trace.definitions.regions[waiting.late_call.region].role);
  if (finding.kind == Kind::late_sender) {
    return in_epoch ? origin : sender;
  }
  return in_epoch ? target : receiver;
}

FindingText late_side(const Trace& trace, const Finding& finding, const Waiting& waiting) {
  const LateSide& side = side_of(trace, finding, waiting);
  const Rank late = waiting.mostly_late;
  return {late.valid() ? capitalised(format_rank(late)) + side.does_late : side.title_without_rank,
          summary_of(trace, finding, waiting, side.to_do_what), side.advice};
}

FindingText late_arrival(const Trace& trace, const Finding& finding, const Waiting& waiting) {
  const Rank late = waiting.mostly_late;
  // For a nonblocking collective the ranks wait in a Wait or Test, so the title names the call that
  // the late rank made instead.
  const CallRole role = trace.definitions.regions[finding.sites.front().region].role;
  const bool waits_apart =
      role == CallRole::wait_all || role == CallRole::wait_any || role == CallRole::test;
  const std::string& name =
      function_of(trace, waits_apart ? waiting.late_call : finding.sites.front());
  return {late.valid() ? fmt::format("{} enters {} last", capitalised(format_rank(late)), name)
                       : fmt::format("Ranks reach {} at different times", name),
          summary_of(trace, finding, waiting, "to arrive"),
          fmt::format("{} itself is not what takes this time. Have the ranks do like work between "
                      "the same two calls, or use a nonblocking form and work before its Wait.",
                      name)};
}

}  // namespace

FindingText phrase(const Trace& trace, const Finding& finding, const Waiting& waiting) {
  FindingText text = finding.kind == Kind::collective_imbalance
                         ? late_arrival(trace, finding, waiting)
                         : late_side(trace, finding, waiting);
  const Rank late = waiting.mostly_late;
  text.evidence = {{"waits", waiting.waits},
                   {"late_ranks", late.valid() ? std::vector{late} : waiting.late_ranks},
                   {"share_of_run", waiting.share_of_run},
                   {"worst_wait_s", finding.worst.range.length()},
                   {"worst_late_call", describe(trace, waiting.late_call)}};
  if (waiting.load_balance) {
    text.evidence.push_back({"load_balance", *waiting.load_balance});
  }
  text.on_gain = finding.kind == Kind::serialisation ? "if no rank waited for the lock"
                                                     : "if these calls did not have to wait";
  if (finding.caused_by) {
    text.advice = fmt::format("Mend its cause, finding {}.", *finding.caused_by + 1);
  }
  return text;
}

}  // namespace landfall::report
