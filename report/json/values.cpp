#include "report/json/values.hpp"

#include <set>

#include "report/findings/overview.hpp"
#include "report/merged_rows.hpp"
#include "report/text/circumstances.hpp"
#include "report/text/site_names.hpp"

namespace landfall::report {
namespace {

using namespace model;

// A finding in a wrapper may have thousands of paths, and a run may have dozens of findings.
constexpr RowLimit limit_of_findings_paths{.rows = 20, .frames = 1000};
constexpr RowLimit limit_of_findings_sites{.rows = 200};
constexpr RowLimit limit_of_evidence{.rows = 2000};

struct ValueToJson {
  Json operator()(Duration duration) const { return in_seconds(duration); }

  Json operator()(const std::vector<Rank>& ranks) const { return ranks_json(ranks); }

  template <class Plain>
  Json operator()(const Plain& value) const {
    return value;
  }
};

Json facts_json(const std::vector<Fact>& facts) {
  Json object = Json::object();
  for (const Fact& fact : facts) {
    object[fact.name] = std::visit(ValueToJson(), fact.value);
  }
  return object;
}

const char* ending_name(RunEnding ending) {
  if (ending == RunEnding::unknown) {
    return "unknown";
  }
  return ending == RunEnding::finalized ? "finalized" : "incomplete";
}

}  // namespace

std::string dump(const Json& value) {
  return value.dump(-1, ' ', true, Json::error_handler_t::replace);
}

Json text_or_null(const std::string& text) {
  return text.empty() ? Json() : Json(text);
}

Json ranks_json(const std::vector<Rank>& ranks) {
  Json list = Json::array();
  for (const Rank rank : ranks) {
    list.push_back(rank.index());
  }
  return list;
}

Json name_json(const Trace& trace, RegionId region) {
  return region.valid() ? Json(trace.definitions.regions[region].name) : Json();
}

Json site_json(const Trace& trace, analysis::Caller call_site) {
  const bool known = call_site.site.valid();
  const Site site = known ? trace.definitions.sites[call_site.site] : Site();
  return {{"call", name_json(trace, call_site.region)},
          {"place", known ? Json(site.place()) : Json()},
          {"function", text_or_null(site.function)},
          {"file", text_or_null(site.file)},
          {"line", site.file.empty() ? Json() : Json(site.line)},
          {"module", text_or_null(site.module)},
          {"offset", site.module.empty() ? Json() : Json(site.offset)}};
}

Json frame_json(const Site& site) {
  Json frame{{"function", text_or_null(site.function)},
             {"file", text_or_null(site.file)},
             {"line", site.file.empty() ? Json() : Json(site.line)},
             {"module", text_or_null(site.module)}};
  if (site.function.empty() && site.file.empty()) {
    frame["offset"] = site.offset;
  }
  return frame;
}

Json frames_json(const Trace& trace, PathId path) {
  Json frames = Json::array();
  for (const SiteId id : trace.definitions.frames(path)) {
    frames.push_back(frame_json(trace.definitions.sites[id]));
  }
  return frames;
}

Json path_json(const Trace& trace, const analysis::TellingFrames& frames, analysis::CallSite site) {
  return {{"call", name_json(trace, site.region)},
          {"name", text_or_null(place_name(frames, site.path, SiteDetail::named))},
          {"frames", frames_json(trace, site.path)},
          {"cut", trace.definitions.is_cut(site.path)}};
}

// The four parts add up to the whole: `own_work_s` includes unknown time and I/O, which callers
// also write beside the split, as `unknown_s` and `io_s`.
Json split_json(const analysis::Parts& parts) {
  return {{"late_peer_s", in_seconds(parts.late_peer)},
          {"stalled_s", in_seconds(parts.stalled)},
          {"other_messages_s", in_seconds(parts.other_messages)},
          {"own_work_s", in_seconds(parts.own_work + parts.unknown + parts.io)}};
}

Json run_json(const analysis::AnalysedRun& run) {
  const Run& facts = run.trace.run;
  const Duration clock_error = greatest_clock_error(run.trace);
  return {{"ranks", run.trace.ranks.size()},
          {"duration_s", in_seconds(run.trace.duration)},
          {"ended", ending_name(facts.ending)},
          {"completion_timing", name_of(facts.timing)},
          {"completion_timing_reason", text_or_null(facts.timing_reason)},
          {"working_s", in_seconds(run.analysis.efficiency.working.length())},
          {"working_begin_s", in_seconds(run.analysis.efficiency.working.begin)},
          {"clock_error_s",
           facts.ending == RunEnding::unknown ? Json() : Json(in_seconds(clock_error))},
          {"program", text_or_null(facts.program)},
          {"library", text_or_null(facts.library)},
          {"recorded_by", text_or_null(facts.creator)}};
}

Json pop_json(const std::optional<analysis::PopEfficiencies>& pop) {
  if (!pop) {
    return nullptr;
  }
  return {{"parallel", pop->parallel},
          {"load_balance", pop->load_balance},
          {"communication", pop->communication}};
}

Json efficiency_json(const analysis::Analysis& analysis) {
  const analysis::Efficiency& efficiency = analysis.efficiency;
  Json figures = pop_json(efficiency.of_the_run());
  if (efficiency.of_the_run()) {
    figures["serialisation"] = efficiency.serialisation();
    figures["transfer"] = efficiency.transfer;
    const auto& hybrid = analysis.hybrid;
    figures["hybrid"] = hybrid ? Json{{"parallel", hybrid->parallel},
                                      {"threads", hybrid->threads},
                                      {"serial_regions", hybrid->serial_regions},
                                      {"parallel_regions", hybrid->parallel_regions}}
                               : Json();
  }
  return figures;
}

Json finding_json(const analysis::AnalysedRun& run, const std::string& path,
                  const analysis::findings::Finding& finding, Extent extent) {
  const Trace& trace = run.trace;
  const FindingText text = text_of(trace, finding);
  const auto view_of = [&path](const analysis::findings::Instance& instance) {
    const ViewCommand view = view_command(path, instance);
    return view.start + ' ' + view.options;
  };
  Json left_out = Json::object();
  const auto note_left_out = [&left_out](const std::string& list, const RowBudget& budget) {
    if (budget.refused() > 0) {
      left_out[list] = budget.refused();
    }
  };
  Json evidence = facts_json(text.evidence);
  for (const FactTable& table : text.tables) {
    Json& rows = evidence[table.name] = Json::array();
    RowBudget budget(limit_of_evidence, extent);
    for (const std::vector<Fact>& row : table.rows) {
      if (budget.admits()) {
        rows.push_back(facts_json(row));
      }
    }
    note_left_out(table.name, budget);
  }
  Json sites = Json::array();
  Json paths = Json::array();
  RowBudget site_budget(limit_of_findings_sites, extent);
  RowBudget path_budget(limit_of_findings_paths, extent);
  const analysis::TellingFrames frames(trace.definitions);
  std::set<analysis::Caller> callers;
  for (const analysis::CallSite site : finding.sites) {
    if (callers.insert(caller_of(trace, site)).second && site_budget.admits()) {
      sites.push_back(site_json(trace, caller_of(trace, site)));
    }
    if (site.path.valid() && path_budget.admits(frames_in(trace.definitions, site.path))) {
      paths.push_back(path_json(trace, frames, site));
    }
  }
  note_left_out("call_sites", site_budget);
  note_left_out("call_paths", path_budget);
  Json ranges = Json::array();
  for (const RegionId range : finding.typical.ranges) {
    ranges.push_back(trace.definitions.regions[range].name);
  }
  std::set<std::string> hosts;
  for (const HostId host : finding.culprit_hosts) {
    hosts.insert(trace.definitions.hosts[host].name);
  }
  return {{"kind", name_of(finding.kind)},
          {"title", text.title},
          {"seconds", in_seconds(finding.time)},
          {"cost", name_of(cost_of(finding.kind))},
          {"ranks", ranks_json(finding.ranks)},
          {"begin_s", in_seconds(finding.worst.range.begin)},
          {"end_s", in_seconds(finding.worst.range.end)},
          {"step", or_null(finding.worst.step)},
          {"gain_s", finding.gain ? Json(in_seconds(*finding.gain)) : Json()},
          {"gain", gain_text(trace, run.analysis, finding, text)},
          {"culprit_hosts", hosts},
          {"gain_is_upper_bound", finding.gain_is_upper_bound},
          {"culprit_ranks", ranks_json(finding.culprits)},
          {"caused_by", or_null(finding.caused_by)},
          {"summary", text.summary},
          {"advice", text.advice},
          {"view", view_of(finding.worst)},
          {"typical",
           {{"begin_s", in_seconds(finding.typical.range.begin)},
            {"end_s", in_seconds(finding.typical.range.end)},
            {"step", or_null(finding.typical.step)},
            {"view", view_of(finding.typical)}}},
          {"ranges", std::move(ranges)},
          {"call_sites", std::move(sites)},
          {"call_paths", std::move(paths)},
          {"evidence", std::move(evidence)},
          {"left_out", std::move(left_out)}};
}

}  // namespace landfall::report
