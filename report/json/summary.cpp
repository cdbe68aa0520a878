#include <algorithm>

#include "analysis/rates.hpp"
#include "analysis/statistics/unnamed_code.hpp"
#include "model/function_names.hpp"
#include "report/findings/overview.hpp"
#include "report/json/causes.hpp"
#include "report/json/computing.hpp"
#include "report/json/json.hpp"
#include "report/json/ledger.hpp"
#include "report/json/lists.hpp"
#include "report/json/steps.hpp"
#include "report/json/traffic.hpp"
#include "report/json/values.hpp"
#include "report/text/tracer_cost.hpp"

namespace landfall::report {
namespace {

using namespace model;
using namespace analysis;

Json open_call_json(const Trace& trace, const OpenCall& call) {
  const Json site{{"call", name_json(trace, call.site.region)},
                  {"frames", frames_json(trace, call.site.path)}};
  const bool outside = call.state == OpenCall::State::outside;
  const Whereabouts code = call.code.value_or(Whereabouts());
  const Json under = code.under.valid()
                         ? Json{{"function", code_name(trace.definitions.innermost(code.under))},
                                {"at_least_s", in_seconds(code.under_it)}}
                         : Json();
  return {{"ranks", ranks_json(call.ranks)},
          {"call", outside ? Json() : site["call"]},
          {"frames", outside ? frames_json(trace, code.stack) : site["frames"]},
          {"sampled_s", call.code ? Json(in_seconds(code.sampled)) : Json()},
          {"asleep_since_s", code.asleep_since ? Json(in_seconds(*code.asleep_since)) : Json()},
          {"under", under},
          {"since_s", in_seconds(call.since)},
          {"at_least_s", in_seconds(call.at_least)},
          {"polling", call.state == OpenCall::State::polling},
          {"last_call", outside ? site : Json()}};
}

Json with_totals(Json row, const CallTotals& totals) {
  row["count"] = totals.count;
  row["total_s"] = in_seconds(totals.time());
  row["bytes"] = totals.bytes;
  row["longest_s"] = in_seconds(totals.longest);
  row["split"] = split_json(totals.parts);
  row["unknown_s"] = in_seconds(totals.parts.unknown);
  row["io_s"] = in_seconds(totals.parts.io);
  return row;
}

Json selection_json(const AnalysedRun& run, const Selection& selection) {
  return {{"begin_s", in_seconds(std::max(run.trace.loaded.begin, selection.time.begin))},
          {"end_s",
           in_seconds(std::min({run.trace.duration, run.trace.loaded.end, selection.time.end}))},
          {"ranks", run.statistics.ranks.size()}};
}

Json gap_json(const AnalysedRun& run) {
  const Trace& trace = run.trace;
  if (!trace.gap) {
    return nullptr;
  }
  Json ranks = Json::array();
  for (const Rank rank : trace.ranks.ids()) {
    if (const std::optional<TimeRange>& range = trace.ranks[rank].dropped) {
      ranks.push_back({{"rank", rank.index()},
                       {"begin_s", in_seconds(range->begin)},
                       {"end_s", in_seconds(range->end)}});
    }
  }
  return {{"begin_s", in_seconds(trace.gap->begin)},
          {"end_s", in_seconds(trace.gap->end)},
          {"ranks", std::move(ranks)},
          {"calls_cover_whole_run", run.statistics.whole_run.has_value()}};
}

Json messages_json(const AnalysedRun& run) {
  const MessageCounts& counts = run.analysis.matching.counts;
  return {{"matched", run.statistics.traffic.messages},
          {"bytes", run.statistics.traffic.bytes},
          {"unmatched_sends", counts.unmatched_sends},
          {"unmatched_receives", counts.unmatched_receives},
          {"received_before_sent", counts.received_before_sent},
          {"beyond_the_record", counts.beyond_the_record},
          {"unpaired", counts.unpaired},
          {"truncated", counts.truncated}};
}

Json overlap_json(const Overlap& overlap) {
  return {{"achieved", or_null(overlap.achieved())},
          {"bytes", overlap.bytes},
          {"overlapped_bytes", overlap.overlapped_bytes}};
}

Json critical_path_json(const AnalysedRun& run, JsonStream& stream) {
  const CriticalPath& path = run.analysis.critical_path;
  const auto end_json = [&run](CallSite site) {
    if (!site.region.valid()) {
      return Json();
    }
    Json end = site_json(run.trace, caller_of(run.trace, site));
    end["frames"] = frames_json(run.trace, site.path);
    return end;
  };
  const auto step_json = [&](const PathPiece& step) {
    return Json{{"seconds", in_seconds(step.time)},
                {"in_mpi", step.in_mpi},
                {"from", end_json(step.from)},
                {"to", end_json(step.to)}};
  };
  Json steps = Json::array();
  for (const Listed<PathPiece>& step : listed_pieces(run, stream.extent())) {
    steps.push_back(listed_json(stream, "critical_path", step, step_json));
  }
  return {{"length_s", in_seconds(path.length)},
          {"tracer_pauses_s", in_seconds(path.tracer_pauses)},
          {"unknown_s", in_seconds(path.unknown)},
          {"sampled", sampled_json(run.trace, path.profile)},
          {"steps", std::move(steps)}};
}

/// Null where no thread has two readings.
Json scheduler_json(const SchedulerReading& sum) {
  if (sum.time == Duration::zero()) {
    return nullptr;
  }
  return {{"sampled_s", in_seconds(sum.time)},
          {"cpu_time_s", in_seconds(sum.cpu_time)},
          {"run_queue_wait_s", in_seconds(sum.run_queue_wait)},
          {"involuntary_switches", sum.involuntary_switches},
          {"migrations", sum.migrations}};
}

Json tracer_json(const AnalysedRun& run) {
  const TracerCost cost(run);
  return {
      {"total_s", in_seconds(cost.sum.total())},   {"share", share(cost.sum.total(), cost.working)},
      {"pauses_s", in_seconds(cost.sum.pauses)},   {"calls_s", in_seconds(cost.sum.calls)},
      {"polls_s", in_seconds(cost.sum.polls)},     {"greatest_share", cost.most},
      {"notice", text_or_null(tracer_notice(run))}};
}

Json rank_json(const AnalysedRun& run, const RankRow& row) {
  const Process& process = run.trace.ranks[row.rank];
  const RankTime& time = run.analysis.efficiency.ranks[row.rank];
  return {{"rank", row.rank.index()},
          {"ended", ending_names.at(static_cast<std::size_t>(process.ending))},
          {"threads", row.threads},
          {"peak_memory_bytes",
           process.peak_memory_bytes > 0 ? Json(process.peak_memory_bytes) : Json()},
          {"working_s", in_seconds(time.working.length())},
          {"computing_s", in_seconds(time.computing)},
          {"tracer_s", in_seconds(time.tracer.total())},
          {"mpi_s", in_seconds(row.totals.time())},
          {"split", split_json(row.totals.parts)},
          {"unknown_s", in_seconds(row.totals.parts.unknown)},
          {"io_s", in_seconds(row.totals.parts.io)},
          {"init_and_finalize_s", in_seconds(row.init_and_finalize)},
          {"critical_path_s", in_seconds(run.analysis.critical_path.by_rank[row.rank])},
          {"messages_sent", row.sent.messages},
          {"bytes_sent", row.sent.bytes},
          {"messages_received", row.received.messages},
          {"bytes_received", row.received.bytes},
          {"sampled", sampled_json(run.trace, run.statistics.computing.ranks[row.rank])},
          {"scheduler", scheduler_json(row.scheduler)}};
}

Json placement_json(const Trace& trace, Rank rank) {
  const Process& process = trace.ranks[rank];
  const Placement& placement = process.placement;
  const Host host = placement.host.valid() ? trace.definitions.hosts[placement.host] : Host();
  const bool clock_known = process.ending != Ending::unknown && process.ending != Ending::missing;
  return {
      {"rank", rank.index()},
      {"host", text_or_null(host.name)},
      {"cpu_model", text_or_null(host.cpu_model)},
      {"allowed_cpus", placement.allowed_cpus},
      {"cores", placement.cores},
      {"cpu_quota", or_null(placement.cpu_quota)},
      {"openmp_threads", placement.openmp_threads > 0 ? Json(placement.openmp_threads) : Json()},
      {"thread_variables", or_null(placement.thread_variables)},
      {"clock_error_s", clock_known ? Json(in_seconds(process.clock_error)) : Json()}};
}

void write_calls(const AnalysedRun& run, JsonStream& stream) {
  const Trace& trace = run.trace;
  stream.member("split", dump(split_json(run.statistics.totals.parts)));
  stream.member("unknown_s", dump(in_seconds(run.statistics.totals.parts.unknown)));
  stream.member("io_s", dump(in_seconds(run.statistics.totals.parts.io)));
  const CallTables& tables = run.statistics.widest_tables();
  write_array(stream, "calls", tables.functions, [&](const FunctionRow& row) {
    return with_totals({{"name", name_json(trace, row.region)}}, row.totals);
  });
  write_list(stream, "call_sites", listed_sites(run, stream.extent()), [&](const SiteRow& row) {
    return with_totals(site_json(trace, row.site), row.totals);
  });
  const TellingFrames frames(trace.definitions);
  write_list(stream, "call_paths", listed_paths(run, stream.extent()), [&](const PathRow& row) {
    return with_totals(path_json(trace, frames, row.site), row.totals);
  });
  write_array(stream, "completions", run.statistics.completions, [&](const CompletionRow& row) {
    return Json{{"call", name_json(trace, row.region)},
                {"receives", row.receives},
                {"sends", row.sends},
                {"collectives", row.collectives},
                {"others", row.others}};
  });
  stream.member("polls_per_timed_one", dump(trace.run.polls_per_timed_one));
  stream.member("completions_unknown", dump(run.statistics.completions_unknown));
}

}  // namespace

void write_summary_json(const AnalysedRun& run, const std::string& path, const Selection& selection,
                        Output& output, Extent extent) {
  const Trace& trace = run.trace;
  JsonStream stream(output, extent);
  stream.member("schema", dump("landfall.summary/1"));
  stream.member("run", dump(run_json(run)));
  stream.member("selection", dump(selection_json(run, selection)));
  stream.member("gap", dump(gap_json(run)));
  write_ledger(run, stream);
  write_array(stream, "findings", run.analysis.findings, [&](const findings::Finding& finding) {
    return finding_json(run, path, finding, extent);
  });
  write_array(stream, "remarks", run.analysis.remarks, [&](const findings::Finding& remark) {
    Json row = finding_json(run, path, remark, extent);
    row["text"] = remark_text(trace, run.analysis, remark);
    return row;
  });
  write_causes(run, stream);
  write_list(stream, "open_calls", listed_open_calls(run, extent),
             [&](const OpenCall& call) { return open_call_json(trace, call); });
  write_texts(stream, "unanswered", unanswered(run.analysis));
  write_texts(stream, "warnings", trace.warnings);
  write_array(stream, "unnamed_code", find_unnamed_code(run), [](const UnnamedCode& code) {
    return Json{
        {"module", code.module}, {"build_id", text_or_null(code.build_id)}, {"share", code.share}};
  });
  stream.member("efficiency", dump(efficiency_json(run.analysis)));
  stream.member("tracer", dump(tracer_json(run)));
  stream.member("steps", dump(steps_json(run)));
  stream.member("roles", dump(roles_json(run)));
  stream.member("overlap", dump(overlap_json(run.analysis.efficiency.overlap)));
  stream.member("messages", dump(messages_json(run)));
  write_calls(run, stream);
  write_computing(run, stream);
  stream.member("critical_path", dump(critical_path_json(run, stream)));
  stream.member("settings", dump(trace.run.settings));
  stream.member("settings_in_force", dump(trace.run.in_force));
  write_array(stream, "ranks", run.statistics.ranks,
              [&](const RankRow& row) { return rank_json(run, row); });
  write_array(stream, "placement", run.statistics.ranks,
              [&](const RankRow& row) { return placement_json(trace, row.rank); });
  write_traffic(run, stream);
  write_merged_counts(stream);
  stream.close();
}

}  // namespace landfall::report
