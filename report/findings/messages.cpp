// The words for the findings about how messages move.
#include <cstdlib>

#include "analysis/matching/transport.hpp"
#include "report/findings/kinds.hpp"

namespace landfall::report {

using namespace model;
using namespace analysis;
using namespace analysis::findings;

namespace {

std::string completed_requests(const HiddenCompletion& hidden) {
  std::string text;
  for (const auto& [count, noun] :
       {std::pair(hidden.receives, "receive"), std::pair(hidden.sends, "send"),
        std::pair(hidden.other_requests, "other request")}) {
    if (count > 0) {
      text += (text.empty() ? "" : " and ") + format_count(count, noun);
    }
  }
  return hidden.bytes > 0 ? fmt::format("{} ({})", text, format_bytes(hidden.bytes)) : text;
}

std::string other_bursts(const BatchedArrival& batch) {
  if (batch.bursts == 1) {
    return "This was the only burst between them, so the trace cannot tell whether later ones "
           "would do the same.";
  }
  if (batch.only_first_burst) {
    return fmt::format("Only the first of {} was affected, which points to lazy connection set-up.",
                       format_count(batch.bursts, "burst"));
  }
  return fmt::format(
      "{} of the {} between them did so, not only the first.",
      batch.batched_bursts == batch.bursts ? "Each" : format_count(batch.batched_bursts),
      format_count(batch.bursts, "burst"));
}

std::string advice_for(const Transport& transport, const BatchedArrival& batch) {
  if (batch.only_first_burst) {
    return "Exchange one small message with each peer before the part that you time.";
  }
  std::string advice =
      "To work on the first messages while the rest travel, keep only one or two sends in flight.";
  const std::optional<Transport::Limit> limit = transport.eager_limit(batch.receiver, batch.sender);
  if (transport.over_tcp(batch.receiver, batch.sender) && limit &&
      limit->bytes <= batch.largest_message && batch.largest_message <= limit->highest() / 2) {
    advice += fmt::format(
        " Or let each message go in one piece: --mca btl_tcp_eager_limit {0} --mca "
        "btl_tcp_max_send_size {0}.",
        2 * batch.largest_message);
  }
  return advice + " Then compare the time to the last message too: it may not improve.";
}

/// Empty unless there is such a thread to turn on.
std::string progress_thread_advice(const Trace& trace, Rank a, Rank b) {
  const Transport transport(trace);
  return transport.over_tcp(a, b) && !transport.has_tcp_progress_thread()
             ? " With no change to the program, --mca btl_tcp_progress_thread 1 lets a thread move "
               "it."
             : "";
}

std::string advice_for(const Trace& trace, const StalledProgress& stall) {
  const bool buffered = stall.copy_per_call.has_value();
  std::string advice;
  if (stall.sender_absent) {
    advice = buffered ? "The receiver is already waiting, so use MPI_Send. "
                      : "The receiver is already waiting, so wait for the send before computing. ";
  }
  const CallRole release = trace.definitions.regions[stall.released_by.region].role;
  const std::string poll =
      release == CallRole::test || release == CallRole::poll_probe
          ? "poll more often"
          : fmt::format("call {} every millisecond or so", buffered ? "MPI_Iprobe" : "MPI_Test");
  advice += (stall.sender_absent ? "Or " + poll : capitalised(poll)) + " while computing.";
  return advice + progress_thread_advice(trace, stall.waiting_rank, stall.absent_rank);
}

}  // namespace

FindingText phrase(const Trace& trace, const Finding& finding, const HiddenCompletion& hidden) {
  const std::string& name = function_of(trace, finding.sites.front());
  FindingText text{.title = fmt::format("Messages complete inside {}", name)};
  text.summary = fmt::format(
      "{} on {} completed inside {}, not in the calls that wait for them. Of the {} spent there{}, "
      "{} went to those messages and {} to waiting for other ranks.",
      completed_requests(hidden), format_ranks(finding.ranks), describe(trace, finding.sites),
      format_duration(hidden.parts.total()), summed_over(finding.ranks),
      format_duration(finding.time), format_duration(hidden.parts.late_peer));
  text.advice = fmt::format(
      "Wait for the requests before {0}, so that their time shows in the waits. Removing {0} "
      "only moves the time there; it does not save it.",
      name);
  text.evidence = {{"receives", hidden.receives},
                   {"sends", hidden.sends},
                   {"other_requests", hidden.other_requests},
                   {"bytes", hidden.bytes},
                   {"calls", hidden.calls},
                   {"call_time_s", hidden.parts.total()},
                   {"other_messages_s", finding.time},
                   {"late_peer_s", hidden.parts.late_peer},
                   {"own_work_s", hidden.parts.own_work}};
  return text;
}

FindingText phrase(const Trace& trace, const Finding& finding, const BatchedArrival& batch) {
  FindingText text{.title = "Messages arrive all at the end"};
  text.summary = fmt::format(
      "{} of {} ({}) from {} to {} completed in the last {} of the {} that they took, while the "
      "program waited in {}. The first completed after {} and the last after {}. {}",
      format_count(batch.receives_at_end), format_count(batch.receives, "receive"),
      format_bytes(batch.bytes), format_rank(batch.sender), format_rank(batch.receiver),
      format_duration(batch.time_at_end), format_duration(batch.time_to_last),
      describe(trace, finding.sites), format_duration(batch.time_to_first),
      format_duration(batch.time_to_last), other_bursts(batch));
  text.advice = advice_for(Transport(trace), batch);
  text.evidence = {{"receives", batch.receives},
                   {"receives_at_end", batch.receives_at_end},
                   {"bytes", batch.bytes},
                   {"time_to_first_s", batch.time_to_first},
                   {"time_to_half_s", batch.time_to_half},
                   {"time_to_last_s", batch.time_to_last},
                   {"bursts", batch.bursts},
                   {"batched_bursts", batch.batched_bursts},
                   {"only_first_burst", batch.only_first_burst},
                   {"batched_bursts_on_all_ranks", batch.batched_bursts_on_all_ranks}};
  return text;
}

FindingText phrase(const Trace& trace, const Finding& finding, const HeldCompletion& held) {
  FindingText text{.title = "Messages are reported long after they arrive",
                   .on_gain = "if each were reported at once: other ranks depend on what follows"};
  text.summary = fmt::format(
      "On {}, {} went on for {}{} after its own message had arrived, busy with later ones. In the "
      "worst of {}, the receive completed after {}, but the call finished {} before it returned "
      "after {}. The messages arrived one by one; the program was told late.",
      format_ranks(finding.ranks), describe(trace, finding.sites), format_duration(finding.time),
      summed_over(finding.ranks), format_count(held.calls, "call"),
      format_duration(held.completed_after), format_count(held.later_requests, "more request"),
      format_duration(held.reported_after));
  text.advice =
      "To work on each message as it arrives, post only one or two receives ahead of the one that "
      "you wait for. The transfers take as long as before.";
  text.evidence = {{"calls", held.calls},
                   {"worst_completed_after_s", held.completed_after},
                   {"worst_reported_after_s", held.reported_after},
                   {"worst_later_requests", held.later_requests}};
  return text;
}

FindingText phrase(const Trace& trace, const Finding& finding, const FalseTest& held) {
  const std::string& name = function_of(trace, finding.sites.front());
  const bool probes =
      trace.definitions.regions[finding.sites.front().region].role == CallRole::poll_probe;
  return {.title = name + (probes ? " says no, although the message has been sent"
                                  : " says no, although the requests complete inside it"),
          .summary = fmt::format(
              "On {}, {} returned false {} although {}. The program learnt of that only from its "
              "next call, up to {} later.",
              format_ranks(finding.ranks), describe(trace, finding.sites),
              format_count(held.tests, "time"),
              probes ? "the message had been sent before" : "its requests had completed inside it",
              format_duration(held.worst_delay)),
          .advice = fmt::format(
              "When {} says no, ask once more at once, before you go on computing.", name),
          .evidence = {{"calls", held.tests},
                       {"worst_reported_after_s", held.worst_delay},
                       {"inside_test", true}},
          .on_gain = "if each were reported at once: other ranks wait for what follows"};
}

FindingText phrase(const Trace& trace, const Finding& finding, const UnusedOverlap& overlap) {
  FindingText text{.title = "Nothing moves while both ranks compute",
                   .on_gain = "if the messages moved during the computing"};
  text.summary = fmt::format(
      "{} and {} had both posted {}, and then computed for {}. The library moved the data only "
      "once they waited, so {} still took {}. That happened in {}.",
      capitalised(format_rank(overlap.rank)), format_rank(overlap.peer),
      format_bytes(overlap.bytes), format_duration(overlap.both_away),
      describe(trace, finding.worst.site), format_duration(overlap.transfer),
      format_count(overlap.waits, "wait"));
  text.advice = "On both sides, call MPI_Test every millisecond or so while computing." +
                progress_thread_advice(trace, overlap.rank, overlap.peer);
  text.evidence = {{"messages", overlap.waits},
                   {"absent_ranks", finding.ranks},
                   {"absent_side", std::string("both")},
                   {"worst_bytes", overlap.bytes},
                   {"worst_outside_mpi_s", overlap.both_away},
                   {"worst_transfer_s", overlap.transfer}};
  return text;
}

FindingText phrase(const Trace& trace, const Finding& finding, const ConnectionSetup& setup) {
  const std::string what = setup.sender.valid()
                               ? fmt::format("The first message from {} to {}",
                                             format_rank(setup.sender), format_rank(setup.rank))
                               : fmt::format("The first collective of {}", format_rank(setup.rank));
  FindingText text{.title = "First contact is slow: connections open on demand",
                   .on_gain = "if the connections were open beforehand"};
  text.summary = fmt::format(
      "{} took {} in {}, after the other side was ready{}. That is the mark of a connection being "
      "opened.",
      what, format_duration(setup.first), describe(trace, setup.site),
      setup.later ? fmt::format("; later ones took {}", format_duration(*setup.later)) : "");
  if (setup.first_contacts > 1) {
    text.summary += fmt::format(" First contacts took {} in all, on {}.",
                                format_duration(finding.time), format_ranks(finding.ranks));
  }
  text.advice =
      "It is paid once for each pair of ranks. Exchange one small message with each peer before "
      "the part that you time.";
  const Transport transport(trace);
  if (transport.is_open_mpi() && !transport.is_on("mpi_preconnect_mpi") &&
      !transport.is_on("mpi_preconnect_all")) {
    text.advice += " Or move the cost into MPI_Init with --mca mpi_preconnect_all 1.";
  }
  text.evidence = {{"first_contacts", setup.first_contacts},
                   {"peers", setup.peers},
                   {"worst_first_s", setup.first}};
  if (setup.later) {
    text.evidence.push_back({"later_s", *setup.later});
  }
  return text;
}

FindingText phrase(const Trace& trace, const Finding& finding, const StalledProgress& stall) {
  const std::string absent_side = stall.sender_absent ? "sender" : "receiver";
  FindingText text{.title = function_of(trace, stall.posted_in) + " stalls while its rank computes",
                   .on_gain = "if the messages moved meanwhile"};
  text.summary = fmt::format(
      "{} waited {}{} in {} for {} that {} had already posted with {}. {} moved only when the {} "
      "came back into MPI. In the worst case, {} stood still for {} while {} was outside MPI, "
      "until {} released it.",
      capitalised(format_ranks(finding.ranks)), format_duration(finding.time),
      summed_over(finding.ranks), describe(trace, finding.sites),
      format_count(stall.messages, stall.sender_absent ? "message" : "receive"),
      format_ranks(stall.absent_ranks), describe(trace, stall.posted_in),
      stall.sender_absent && stall.messages > 1 ? "They" : "The data", absent_side,
      format_bytes(stall.bytes), format_duration(stall.outside_mpi), format_rank(stall.absent_rank),
      describe(trace, stall.released_by));
  text.advice = advice_for(trace, stall);
  text.evidence = {{"messages", stall.messages},
                   {"absent_ranks", stall.absent_ranks},
                   {"absent_side", absent_side},
                   {"posted_in", describe(trace, stall.posted_in)},
                   {"released_by", describe(trace, stall.released_by)},
                   {"worst_bytes", stall.bytes},
                   {"worst_outside_mpi_s", stall.outside_mpi}};
  text.evidence.push_back({"only_first_messages", stall.only_first_messages});
  if (stall.only_first_messages) {
    text.summary +=
        " Only the first message between two ranks stalled: it needed a connection, which opens "
        "only while both are in MPI.";
    text.advice = "Exchange one small message with each peer before the first computing.";
  }
  if (stall.copy_per_call) {
    text.summary += fmt::format(" Copying into the attached buffer took {} a call.",
                                format_duration(*stall.copy_per_call));
    text.evidence.push_back({"copy_per_call_s", *stall.copy_per_call});
  }
  return text;
}

}  // namespace landfall::report
