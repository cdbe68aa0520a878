#include "runs/read_summary.hpp"

#include <algorithm>
#include <limits>
#include <set>
#include <utility>

#include "report/json/ledger.hpp"

namespace landfall::runs {
namespace {

Job read_job(const Value& root) {
  const Value facts = root["job"];
  Job job{facts["id"].text(), facts["started"].text()};
  if (const Value peak = facts["peak_memory_bytes"]) {
    job.peak_memory_bytes = peak.count();
  }
  std::set<std::string> known{""};
  for (const Value& rank : root["placement"].items()) {
    if (std::string host = rank["host"].text(); known.insert(host).second) {
      job.hosts.push_back(std::move(host));
    }
  }
  return job;
}

analysis::ledger::Account read_ledger(const Value& ledger) {
  analysis::ledger::Account account;
  double held = 0;
  for (std::size_t at = 0; at < account.times.size(); ++at) {
    account.times.at(at) = ledger[report::heading_keys.at(at)].duration();
    held += model::in_seconds(account.times.at(at));
  }
  if (held > model::in_seconds(model::Duration::max())) {
    ledger.refuse("a time that a run can take");
  }
  return account;
}

Factors read_factors(const Value& factors) {
  return {{factors["parallel"].number(), factors["load_balance"].number(),
           factors["communication"].number()},
          factors["serialisation"].number(),
          factors["transfer"].number()};
}

Finding read_finding(const Value& finding) {
  return {.kind = finding["kind"].text(),
          .title = finding["title"].text(),
          .time = finding["seconds"].duration(),
          .gain = finding["gain_s"] ? std::optional(finding["gain_s"].moment()) : std::nullopt,
          .gain_is_upper_bound = finding["gain_is_upper_bound"].is_true(),
          .culprit_hosts = finding["culprit_hosts"].texts()};
}

/// A record can end early even in another tool's trace, which does not say how the run ended.
bool is_incomplete(const Value& root) {
  return root["run"]["ended"].text() == "incomplete" ||
         std::ranges::any_of(root["ranks"].items(), [](const Value& rank) {
           const std::string ending = rank["ended"].text();
           return ending != "finalized" && ending != "unknown";
         });
}

bool is_excerpt(const Value& root) {
  const Value part = root["selection"];
  if (!part) {
    return false;
  }
  // Of a run with a gap, one side is read.
  const bool lacks_time = part["begin_s"].moment() > model::Time::zero() ||
                          part["end_s"].moment() < root["run"]["duration_s"].moment();
  return part["ranks"].count() < root["run"]["ranks"].count() || (lacks_time && !root["gap"]);
}

}  // namespace

const Wanted& members_of_summary() {
  static const Wanted members{
      "",
      {{"schema"},
       {"run"},
       {"selection"},
       {"gap", {{"begin_s"}}},
       {"job"},
       {"verdict"},
       {"ledger"},
       {"phases", {{"name"}, {"total_s"}}},
       {"efficiency"},
       {"steps"},
       {"findings",
        {{"kind"}, {"title"}, {"seconds"}, {"gain_s"}, {"gain_is_upper_bound"}, {"culprit_hosts"}}},
       {"warnings"},
       {"ranks", {{"ended"}}},
       {"placement", {{"host"}}}}};
  return members;
}

const Wanted& members_in_detail() {
  static const Wanted members = [] {
    Wanted all;
    for (const std::string_view key :
         {"schema",    "run",       "selection",     "gap",        "job",
          "verdict",   "ledger",    "phases",        "efficiency", "steps",
          "findings",  "warnings",  "causes",        "messages",   "split",
          "unknown_s", "io_s",      "calls",         "call_sites", "call_paths",
          "sampling",  "functions", "critical_path", "settings",   "settings_in_force",
          "ranks",     "placement", "files",         "stretches"}) {
      all.members.push_back({key});
    }
    all.members.push_back({"matrix", {{"sender"}, {"receiver"}, {"bytes"}}, most_matrix_rows});
    return all;
  }();
  return members;
}

analysis::Parts read_parts(const Value& row) {
  const Value split = row["split"];
  analysis::Parts parts{
      .late_peer = split["late_peer_s"].duration(),
      .stalled = split["stalled_s"].duration(),
      .other_messages = split["other_messages_s"].duration(),
      .unknown = row["unknown_s"] ? row["unknown_s"].duration() : model::Duration(),
      .io = row["io_s"] ? row["io_s"].duration() : model::Duration()};
  parts.own_work =
      std::max(model::Duration(), split["own_work_s"].duration() - parts.unknown - parts.io);
  return parts;
}

Summary read_summary(const Document& document) {
  const Value root = document.root();
  const Value run = root["run"];
  if (run["ranks"].count() == 0 || run["ranks"].count() > std::numeric_limits<int>::max()) {
    run["ranks"].refuse("a number of ranks");
  }
  Summary summary{.name = document.name(),
                  .program = run["program"].text(),
                  .ranks = run["ranks"].count(),
                  .time = run["working_s"].duration(),
                  .is_incomplete = is_incomplete(root),
                  .is_excerpt = is_excerpt(root),
                  .has_gap = static_cast<bool>(root["gap"]),
                  .job = read_job(root),
                  .verdict = root["verdict"].text(),
                  .warnings = root["warnings"].texts()};
  if (const Value ledger = root["ledger"]) {
    summary.ledger = read_ledger(ledger);
  }
  for (const Value& phase : root["phases"].items()) {
    summary.phases.push_back({phase["name"].text(), phase["total_s"].duration()});
  }
  if (const Value factors = root["efficiency"]) {
    summary.factors = read_factors(factors);
  }
  if (const Value steps = root["steps"]) {
    summary.steps = {steps["count"].count(), steps["marker"].text()};
  }
  for (const Value& finding : root["findings"].items()) {
    summary.findings.push_back(read_finding(finding));
  }
  return summary;
}

}  // namespace landfall::runs
