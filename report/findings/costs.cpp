// The words for small_operations, message_backlog and costly_call.
#include "report/findings/kinds.hpp"

namespace landfall::report {

using namespace model;
using namespace analysis;
using namespace analysis::findings;

namespace {

struct SmallWords {
  const char* noun;
  const char* advice;
};

/// In the order of TransferKind.
constexpr std::array<SmallWords, 5> small_words{{
    {"set-up call",
     "If its arguments stay the same, do it once before the loop and keep the handle."},
    {"message", "Pack the values for each peer into one buffer, and send that."},
    {"collective", "Put the values into one array, and make one call for all of it."},
    {"one-sided transfer",
     "Gather the values for each target into one buffer, and move that within one epoch."},
    {"file transfer",
     "Collect the pieces in memory and move them in one call, best a collective one such as "
     "MPI_File_write_at_all. With HDF5, select the whole block and use collective transfers."},
}};

std::string rate_text(std::uint64_t bytes, Duration time) {
  return format_bytes(static_cast<std::uint64_t>(static_cast<double>(bytes) /
                                                 std::max(in_seconds(time), 1e-9))) +
         "/s";
}

Duration each_of(Duration time, std::uint64_t count) {
  return time / static_cast<std::int64_t>(std::max<std::uint64_t>(count, 1));
}

std::string yardstick_text(const CostlyCall& costly) {
  return fmt::format("{} and {}/s", format_duration(costly.link.time()),
                     format_bytes(static_cast<std::uint64_t>(costly.link.bytes_per_second())));
}

/// Lists only the causes that this run has enough calls and ranks to rule out.
std::string ruled_out(const Trace& trace, const CostlyCall& costly) {
  constexpr std::uint64_t enough_to_compare = 100;
  std::vector<std::string> causes{"a late or absent peer"};
  if (costly.cpus_were_seen) {
    causes.emplace_back("a shortage of CPUs");
  }
  if (costly.transfer_kind != TransferKind::none && costly.calls >= enough_to_compare) {
    causes.insert(causes.end(),
                  {"a few outliers", "a drift", "a cliff beside another size of this run"});
  }
  if (costly.transfer_kind == TransferKind::messages && !costly.has_backlog) {
    causes.emplace_back("a pile of messages");
  }
  if (costly.transfer_kind == TransferKind::messages && costly.calls >= enough_to_compare &&
      trace.ranks.size() > 2) {
    causes.emplace_back("one slow pair among others");
  }
  return joined(causes);
}

std::string advice_on_unexplained(const Region& function) {
  if (plain_name(function.name) == "file_sync") {
    return "Each of these calls waits for the storage device. Make it only where the data must "
           "survive a crash, or where another rank reads what was written.";
  }
  return fmt::format(
      "Time this call in a small program of its own, with the same sizes and ranks. If it is as "
      "slow there, the cause is in the library's settings or the {}; `landfall compare` shows what "
      "a change does.",
      is_file(function.role) ? "file system" : "network");
}

struct PileWords {
  const char* name;
  const char* reason;
  const char* depth;  ///< What the call does, with a place for the number.
  const char* advice;
};

/// In the order of BacklogCause.
constexpr std::array<PileWords, 4> pile_words{{
    {"no_brake", "Messages pile up, because nothing brakes their sender",
     "has up to {} messages under way",
     "Limit what is under way: complete the requests in batches of a hundred or so, or make every "
     "hundredth send an MPI_Ssend."},
    {"long_list", "Requests pile up, and each call looks through all of them",
     "picks from up to {} requests",
     "Complete them together, with MPI_Waitall or MPI_Waitsome, or keep the list short."},
    {"order", "Messages pile up, because they are received out of order",
     "searches past up to {} other messages or receives",
     "Receive the messages in the order in which they are sent, or give each stream a communicator "
     "of its own."},
    {"never_received", "Messages pile up, because some are never received",
     "searches past up to {} messages that no receive ever takes",
     "Receive those messages too, or do not send them."},
}};

}  // namespace

FindingText phrase(const Trace& trace, const Finding& finding, const SmallOperations& small) {
  const auto& [noun, advice] = small_words.at(static_cast<std::size_t>(small.transfer_kind));
  const bool is_set_up = small.transfer_kind == TransferKind::none;
  const std::string where = describe(trace, finding.sites.front());
  FindingText text{.title = is_set_up
                                ? "A loop repeats " + function_of(trace, finding.sites.front())
                                : fmt::format("Many small {}s, back to back", noun),
                   .advice = advice,
                   .on_gain = is_set_up ? "if it were done once" : "if they were joined"};
  text.summary =
      is_set_up
          ? fmt::format("{} made {} in {}, where {} might do.",
                        capitalised(format_ranks(finding.ranks)),
                        format_count(small.operations, noun), describe(trace, finding.sites),
                        format_count(small.could_be))
          : fmt::format(
                "{} made {} of {} on average in {}, with no computing between them. The time goes "
                "with their number, at {} each, and not with the bytes. One call could do the work "
                "of {}.",
                capitalised(format_ranks(finding.ranks)), format_count(small.operations, noun),
                format_bytes(small.bytes / small.operations), where,
                format_duration(each_of(finding.time, small.operations)),
                format_count(small.operations / small.could_be));
  text.evidence = {
      {"operations", small.operations}, {"could_be", small.could_be}, {"bytes", small.bytes}};
  text.remark = fmt::format(
      "{} in {} could be {}, but they take only {}{}.", format_count(small.operations, noun), where,
      format_count(small.could_be), format_duration(finding.time), summed_over(finding.ranks));
  return text;
}

FindingText phrase(const Trace& trace, const Finding& finding, const MessageBacklog& backlog) {
  std::vector<std::string> depths;
  FactTable table{"depth"};
  for (const auto& [time, depth] : backlog.over_time) {
    depths.push_back(format_count(depth));
    table.rows.push_back({{"begin_s", time}, {"messages", depth}});
  }
  FindingText text{.tables = {std::move(table)}, .on_gain = "without the pile"};
  const PileWords& words = pile_words.at(static_cast<std::size_t>(backlog.cause));
  text.title = words.reason;
  text.summary = fmt::format(
      "{} {}, and then takes {} for a message {} {}. Under way on {}, by tenths of the run: {}.",
      describe(trace, finding.worst.site),
      fmt::format(fmt::runtime(words.depth), format_count(backlog.depth)),
      format_duration(backlog.at_depth),
      backlog.usual_was_seen ? "instead of" : "where one may expect",
      format_duration(backlog.usual), format_rank(backlog.rank), joined(depths, " / "));
  text.advice = words.advice;
  text.evidence = {{"cause", std::string(words.name)},
                   {"deepest", backlog.depth},
                   {"at_depth_s", backlog.at_depth},
                   {"usual_s", backlog.usual}};
  return text;
}

FindingText phrase(const Trace& trace, const Finding& finding, const CostlyCall& costly) {
  const std::string figures = fmt::format(
      "{} holds {} of the run, apart from waiting: {} of {}{}{}",
      describe(trace, finding.sites.front()), format_percent(costly.share_of_run),
      format_count(costly.calls, "call"), format_duration(each_of(finding.time, costly.calls)),
      costly.calls > 1 ? " each" : "",
      costly.bytes < costly.calls
          ? ""
          : fmt::format(" for {}", format_bytes(costly.bytes / costly.calls)));
  FindingText text{.title = function_of(trace, finding.sites.front()) +
                            " is costly, and the trace does not show why",
                   .on_gain = "unknown, since no cause was found"};
  text.evidence = {{"calls", costly.calls},
                   {"bytes", costly.bytes},
                   {"share_of_run", costly.share_of_run},
                   {"yardstick_s", costly.by_yardstick},
                   {"at_best_s", costly.at_best},
                   {"ruled_out", ruled_out(trace, costly)}};
  if (costly.verdict == CostlyCall::Verdict::many_small &&
      is_poll(trace.definitions.regions[finding.sites.front().region])) {
    text.title = "Many quick polls";
    text.summary = figures + ". Each is quick, so the time goes with how often the program polls.";
  } else if (costly.verdict == CostlyCall::Verdict::many_small) {
    text.title = "Many small calls that depend on what lies between them";
    text.summary = figures +
                   ". Their number sets the time, not their size. The program computes or waits "
                   "for a reply between them, so they cannot simply be joined.";
  } else if (costly.verdict == CostlyCall::Verdict::full_speed) {
    text.title = function_of(trace, finding.sites.front()) + " moves much data";
    text.summary = fmt::format("{}. At {}, it moves such data about as fast as this run ever does.",
                               figures, rate_text(costly.bytes, finding.time));
  } else {
    text.summary = figures + '.';
    if (costly.transfer_kind != TransferKind::none && costly.by_yardstick < finding.time) {
      text.summary += fmt::format(" Even a slow link, assumed to have {}, would need only {}.",
                                  yardstick_text(costly),
                                  format_duration(each_of(costly.by_yardstick, costly.calls)));
    }
    if (2 * costly.at_best < finding.time) {
      text.summary += fmt::format(" Like calls take {} at best in this run.",
                                  format_duration(each_of(costly.at_best, costly.calls)));
    }
    text.summary += fmt::format(" Ruled out: {}.", ruled_out(trace, costly));
  }
  text.summary += costly.scattered ? " Its datatype is not contiguous." : "";
  text.advice = advice_on_unexplained(trace.definitions.regions[finding.sites.front().region]);
  text.remark = text.summary;
  return text;
}

}  // namespace landfall::report
