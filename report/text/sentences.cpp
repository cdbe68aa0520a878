#include <fmt/format.h>

#include <algorithm>
#include <map>

#include "analysis/rates.hpp"
#include "model/wording.hpp"
#include "report/text/advice.hpp"
#include "report/text/circumstances.hpp"
#include "report/text/computing.hpp"
#include "report/text/phrases.hpp"
#include "report/text/report.hpp"
#include "report/text/steps.hpp"
#include "report/text/tracer_cost.hpp"
#include "report/text/traffic.hpp"
#include "report/text/unnamed_code.hpp"
#include "report/text/verdict.hpp"

namespace landfall::report {
namespace {

using namespace model;
using namespace analysis;

std::string percent_of(Duration part, Duration whole) {
  return format_percent(share(part, whole));
}

const std::map<Ending, std::string_view> early_endings{
    {Ending::killed, "ended without finalizing"},
    {Ending::running, "still running"},
    {Ending::undetermined, "killed or still running"},
    {Ending::stopped, "recorded only in part"},
    {Ending::missing, "not recorded"}};

bool covers_all_time(const Trace& trace) {
  return trace.loaded.begin == Time::zero() && trace.loaded.end >= trace.duration;
}

bool covers_all_ranks(const AnalysedRun& run) {
  return run.statistics.ranks.size() == run.trace.ranks.size();
}

bool is_newest_part(const Trace& trace) {
  return trace.gap && trace.loaded == TimeRange{trace.gap->end, trace.duration};
}

std::string incomplete_notice(const Trace& trace) {
  std::map<Ending, std::vector<Rank>> groups;
  for (const Rank rank : trace.ranks.ids()) {
    if (early_endings.contains(trace.ranks[rank].ending)) {
      groups[trace.ranks[rank].ending].push_back(rank);
    }
  }
  std::vector<std::string> items;
  items.reserve(groups.size());
  for (const auto& [ending, ranks] : groups) {
    items.push_back(fmt::format("{} {}", format_ranks(ranks), early_endings.at(ending)));
  }
  return fmt::format("The run is incomplete{}{}. The figures cover what was recorded.",
                     items.empty() ? "" : ": ", joined(items, "; "));
}

std::string time_text(const AnalysedRun& run) {
  Duration computing{};
  Duration in_mpi{};
  Duration tracer{};
  Duration init_and_finalize{};
  for (const RankRow& row : run.statistics.ranks) {
    computing += run.analysis.efficiency.ranks[row.rank].computing;
    in_mpi += run.analysis.efficiency.ranks[row.rank].in_mpi;
    tracer += run.analysis.efficiency.ranks[row.rank].tracer.total();
    init_and_finalize = std::max(init_and_finalize, row.init_and_finalize);
  }
  // A smaller share of the tracer's is left out of the total too, so that the printed shares add
  // up.
  constexpr double least_share_of_tracer = 0.01;
  const bool shows_tracer = share(tracer, computing + in_mpi + tracer) >= least_share_of_tracer;
  const Duration whole = computing + in_mpi + (shows_tracer ? tracer : Duration());
  std::string text = fmt::format("{}: {} outside MPI, {} in MPI",
                                 format_duration(run.analysis.efficiency.working.length()),
                                 percent_of(computing, whole), percent_of(in_mpi, whole));
  if (const Duration io = std::min(run.statistics.totals.parts.io, in_mpi); io > Duration::zero()) {
    text += fmt::format(", {} of it file I/O", percent_of(io, in_mpi));
  }
  if (shows_tracer) {
    text += fmt::format(", {} in the tracer", percent_of(tracer, whole));
  }
  if (init_and_finalize > Duration::zero()) {
    text +=
        fmt::format(" (apart from {} in Init and Finalize)", format_duration(init_and_finalize));
  }
  return run.analysis.efficiency.unrecorded_ends.empty()
             ? text
             : text + ", up to each rank's last sign of life";
}

std::string split_text(const AnalysedRun& run) {
  const Parts& parts = run.statistics.totals.parts;
  const bool coarse = run.trace.run.timing == Timing::reported;
  std::vector<std::string> items;
  // Beside unknown time, "0% late peer" would say that nobody waited.
  const bool in_doubt = share(parts.unknown, parts.total()) >= least_share_printed;
  const auto add = [&](Duration time, bool zero_is_known, const char* name) {
    if (in_doubt ? share(time, parts.total()) >= least_share_printed
                 : zero_is_known || time > Duration::zero()) {
      items.push_back(percent_of(time, parts.total()) + name);
    }
  };
  add(parts.late_peer, true, " late peer");
  add(parts.stalled, !coarse, " stalled");
  add(parts.other_messages, !coarse, " other messages");
  add(parts.own_work, true, coarse ? " the rest, which this timing cannot divide" : " own work");
  add(parts.io, false, " file I/O");
  if (in_doubt) {
    add(parts.unknown, false, " unknown (waiting or work)");
  }
  return joined(items);
}

std::string messages_text(const AnalysedRun& run) {
  const MessageCounts& counts = run.analysis.matching.counts;
  std::vector<std::string> items{fmt::format("{} matched, {}",
                                             format_count(run.statistics.traffic.messages),
                                             format_bytes(run.statistics.traffic.bytes))};
  if (counts.unmatched_sends + counts.unmatched_receives == 0) {
    items.emplace_back("none unmatched");
  } else {
    items.push_back(fmt::format("{} and {} unmatched", format_count(counts.unmatched_sends, "send"),
                                format_count(counts.unmatched_receives, "receive")));
  }
  if (counts.beyond_the_record > 0) {
    items.push_back(fmt::format("the other side of {} lies beyond the record",
                                format_count(counts.beyond_the_record, "request")));
  }
  if (counts.unpaired > 0) {
    items.push_back(fmt::format("{} left unpaired, since the trace does not show their order",
                                format_count(counts.unpaired, "request")));
  }
  if (counts.truncated > 0) {
    items.push_back(fmt::format("{} too long for {} (MPI_ERR_TRUNCATE)",
                                format_count(counts.truncated, "message"),
                                counts.truncated == 1 ? "its receive" : "their receives"));
  }
  if (counts.received_before_sent > 0) {
    items.push_back(fmt::format("{} received before they were sent, so the clocks disagree",
                                format_count(counts.received_before_sent)));
  }
  return joined(items, "; ");
}

std::string path_text(const AnalysedRun& run) {
  constexpr std::size_t most_ranks = 4;
  constexpr int least_share = 200;  // A 200th would be rounded away beside the others.
  const CriticalPath& path = run.analysis.critical_path;
  std::vector<Rank> ranks;
  for (const Rank rank : path.by_rank.ids()) {
    if (path.by_rank[rank] > Duration::zero()) {
      ranks.push_back(rank);
    }
  }
  std::stable_sort(ranks.begin(), ranks.end(),
                   [&path](Rank a, Rank b) { return path.by_rank[a] > path.by_rank[b]; });
  std::vector<std::string> items;
  Duration rest = path.length;
  for (const Rank rank : ranks) {
    if (rest < path.length / least_share) {
      break;
    }
    if (items.size() == most_ranks) {
      items.push_back("the rest on " + format_count(ranks.size() - most_ranks, "other rank"));
      break;
    }
    items.push_back(
        fmt::format("{} on rank {}", percent_of(path.by_rank[rank], path.length), rank.index()));
    rest -= path.by_rank[rank];
  }
  return joined(items);
}

}  // namespace

bool is_incomplete(const Trace& trace) {
  return trace.run.ending == RunEnding::incomplete ||
         std::any_of(trace.ranks.begin(), trace.ranks.end(),
                     [](const Process& process) { return early_endings.contains(process.ending); });
}

bool covers_the_run(const AnalysedRun& run) {
  return covers_all_time(run.trace) && covers_all_ranks(run);
}

std::string gap_notice(const Trace& trace) {
  const TimeRange gap = trace.gap.value_or(TimeRange());
  const std::string fact = fmt::format(
      "The trace has a gap from {}, which was dropped at the size limit.", range_text(gap));
  if (is_newest_part(trace)) {
    return fmt::format(
        "{} Findings, steps and times cover the {} after it; --end {:.6f}s shows the start.", fact,
        format_duration(trace.loaded.length()), in_seconds(gap.begin));
  }
  return trace.is_gap_loaded()
             ? fact + " Each rank lacks another part of it, so their times cannot be compared."
             : fact;
}

std::string headline(const AnalysedRun& run) {
  const Run& facts = run.trace.run;
  std::vector<std::string> items{format_count(run.trace.ranks.size(), "rank"),
                                 format_duration(run.trace.duration)};
  if (const std::size_t hosts = count_hosts(run.trace); hosts > 1) {
    items.front() += " on " + format_count(hosts, "host");
  }
  if (run.analysis.steps) {
    items.push_back(format_count(run.analysis.steps->count, "step"));
  }
  if (!facts.library.empty()) {
    items.push_back(facts.library);
  } else if (!facts.creator.empty()) {
    items.push_back("recorded by " + facts.creator);
  }
  items.push_back(fmt::format("{} completion timing", name_of(facts.timing)));
  return (facts.program.empty() ? "" : facts.program + ": ") + joined(items);
}

std::vector<std::string> notices(const AnalysedRun& run) {
  const Trace& trace = run.trace;
  std::vector<std::string> sentences;
  if (is_incomplete(trace)) {
    sentences.push_back(incomplete_notice(trace));
  }
  if (trace.gap) {
    sentences.push_back(gap_notice(trace));
  }
  if (run.statistics.whole_run) {
    sentences.emplace_back(
        "The table \"Calls in the whole run\", in summary --all, is exact and includes the gap.");
  }
  if (!covers_all_time(trace) && !is_newest_part(trace)) {
    sentences.push_back(
        fmt::format("This covers only {}.",
                    range_text({trace.loaded.begin, std::min(trace.loaded.end, trace.duration)})));
  }
  if (!covers_all_ranks(run)) {
    std::vector<Rank> selected;
    for (const RankRow& row : run.statistics.ranks) {
      selected.push_back(row.rank);
    }
    sentences.push_back(
        fmt::format("This covers only {}, so waiting for the others cannot be recognised.",
                    format_ranks(selected)));
  }
  if (run.statistics.functions.empty()) {
    sentences.emplace_back("There is no MPI call here.");
  }
  if (std::string cost = tracer_notice(run); !cost.empty()) {
    sentences.push_back(std::move(cost));
  }
  if (std::string names = unnamed_code_notice(run); !names.empty()) {
    sentences.push_back(std::move(names));
  }
  return sentences;
}

std::vector<Line> overview(const AnalysedRun& run) {
  const Efficiency& efficiency = run.analysis.efficiency;
  const CriticalPath& path = run.analysis.critical_path;
  std::vector<Line> lines;
  if (efficiency.pop) {
    lines.push_back({"Time", time_text(run)});
    std::ranges::move(computing_overview(run), std::back_inserter(lines));
    lines.push_back({"In MPI", split_text(run)});
  }
  if (const std::optional<PopEfficiencies> pop = efficiency.of_the_run()) {
    const bool has_io = run.statistics.totals.parts.io > Duration::zero();
    const char* const with_io = has_io ? " and I/O" : "";
    lines.push_back({"Efficiency", efficiency_text(*pop) + with_io});
    lines.push_back({"", fmt::format("communication = {} serialisation x {} transfer{}",
                                     format_percent(efficiency.serialisation()),
                                     format_percent(efficiency.transfer), with_io)});
  }
  if (const std::uint32_t polls = run.trace.run.polls_per_timed_one; polls > 1) {
    lines.push_back(
        {"Polls",
         fmt::format("all are counted; the time of long runs of empty ones is sampled, 1 in {}",
                     polls)});
  }
  for (const std::vector<Line>& more : {step_lines(run), role_lines(run)}) {
    lines.insert(lines.end(), more.begin(), more.end());
  }
  lines.push_back({"Messages", messages_text(run)});
  std::ranges::move(traffic_lines(run), std::back_inserter(lines));
  if (const auto achieved = efficiency.overlap.achieved()) {
    lines.push_back({"Overlap", fmt::format("{} of large nonblocking transfers provably moved "
                                            "while their rank computed",
                                            format_percent(*achieved))});
  }
  if (path.length > Duration::zero() && !path.pieces.empty()) {
    lines.push_back({"Critical path", path_text(run)});
    const auto [name, longest] = named_pieces(run).front();
    lines.push_back({"", fmt::format("{} is {}", percent_of(longest.time, path.length), name)});
    if (const std::string sampled = main_occupations(run.trace, path.profile); !sampled.empty()) {
      lines.push_back({"", "its time outside MPI is " + sampled});
    }
    constexpr double least_share_in_doubt = 0.01;
    if (share(path.unknown, path.length) >= least_share_in_doubt) {
      lines.push_back({"", percent_of(path.unknown, path.length) +
                               " is unknown: if that was waiting, the true path lies elsewhere"});
    }
  }
  return lines;
}

std::vector<Line> irregularities(const AnalysedRun& run) {
  const MessageCounts& counts = run.analysis.matching.counts;
  std::vector<Line> lines = sampling_lines(run.trace);
  if (counts.unmatched_sends + counts.unmatched_receives + counts.unpaired + counts.truncated +
          counts.received_before_sent >
      0) {
    lines.push_back({"Messages", messages_text(run)});
  }
  return lines;
}

Line without_findings(const AnalysedRun& run) {
  if (is_incomplete(run.trace)) {
    return {"No findings in what was recorded",
            "The run is incomplete, so this does not show that it was healthy."};
  }
  return {covers_the_run(run) ? "No findings" : "No findings in this part",
          advice_without_findings(run)};
}

std::string stretch_name(const TellingFrames& frames, CallSite first, CallSite last) {
  const std::string from = first.region.valid() ? describe(frames, first) : "the start";
  const std::string to = last.region.valid() ? describe(frames, last) : "the end";
  return from == to ? "between calls of " + from : fmt::format("from {} to {}", from, to);
}

std::string piece_name(const TellingFrames& frames, const PathPiece& step) {
  return step.in_mpi ? "inside " + describe(frames, step.from)
                     : "computing " + stretch_name(frames, step.from, step.to);
}

std::vector<std::pair<std::string, PathPiece>> named_pieces(const AnalysedRun& run) {
  const TellingFrames frames(run.trace.definitions);
  std::vector<std::pair<std::string, PathPiece>> steps;
  std::map<std::string, std::size_t> positions;
  for (const PathPiece& step : run.analysis.critical_path.pieces) {
    const auto [entry, is_new] = positions.try_emplace(piece_name(frames, step), steps.size());
    if (is_new) {
      steps.emplace_back(entry->first, step);
    } else {
      steps[entry->second].second.time += step.time;
    }
  }
  std::stable_sort(steps.begin(), steps.end(),
                   [](const auto& a, const auto& b) { return a.second.time > b.second.time; });
  return steps;
}

}  // namespace landfall::report
