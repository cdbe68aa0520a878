#include <fmt/format.h>

#include <algorithm>
#include <functional>
#include <map>

#include "analysis/rates.hpp"
#include "model/wording.hpp"
#include "report/findings/evidence.hpp"
#include "report/text/circumstances.hpp"
#include "report/text/memory_peak.hpp"
#include "report/text/report.hpp"
#include "report/text/site_names.hpp"

namespace landfall::report {
namespace {

using namespace model;
using namespace analysis;

using Cells = std::vector<std::string>;

struct PartColumn {
  const char* name;
  Duration Parts::*part;
};

/// I/O and unknown time have columns only in a run that has them. Empty columns for stalls and
/// other messages are then dropped, to leave room for the names.
std::vector<PartColumn> part_columns(const AnalysedRun& run) {
  const Parts& totals = run.statistics.totals.parts;
  const bool coarse = run.trace.run.timing == Timing::reported;
  const bool is_wide = totals.io + totals.unknown > Duration::zero();
  std::vector<PartColumn> columns;
  const auto add = [&](PartColumn column, bool even_if_empty) {
    if (even_if_empty || totals.*column.part > Duration::zero()) {
      columns.push_back(column);
    }
  };
  add({"Late peer", &Parts::late_peer}, true);
  add({"Stalled", &Parts::stalled}, !is_wide);
  add({"Other msgs", &Parts::other_messages}, !is_wide);
  add({coarse ? "The rest" : "Own work", &Parts::own_work}, true);
  add({"I/O", &Parts::io}, false);
  add({"Unknown", &Parts::unknown}, false);
  return columns;
}

Cells with_part_names(Cells cells, const AnalysedRun& run) {
  for (const PartColumn column : part_columns(run)) {
    cells.emplace_back(column.name);
  }
  return cells;
}

/// Whether the trace may hide time of this part, so that a zero proves nothing.
bool may_be_hidden(const AnalysedRun& run, const Parts& parts, Duration Parts::*part) {
  if (part == &Parts::late_peer) {
    return parts.unknown > Duration::zero();
  }
  return (part == &Parts::stalled || part == &Parts::other_messages) &&
         run.trace.run.timing == Timing::reported;
}

Cells with_parts(Cells cells, const AnalysedRun& run, const Parts& parts) {
  for (const PartColumn column : part_columns(run)) {
    const Duration time = parts.*column.part;
    const bool is_open = time == Duration::zero() && may_be_hidden(run, parts, column.part);
    cells.push_back(is_open ? "?" : time_cell(time));
  }
  return cells;
}

Cells totals_row(const AnalysedRun& run, std::string name, const CallTotals& totals) {
  return with_parts({std::move(name), format_count(totals.count), time_cell(totals.time())}, run,
                    totals.parts);
}

/// Without Init and Finalize, and costliest first. Paths that read alike are one.
std::vector<std::pair<std::string, CallTotals>> paths_by_name(const Trace& trace,
                                                              const std::vector<PathRow>& paths) {
  const TellingFrames frames(trace.definitions);
  std::map<std::string, CallTotals> by_name;
  for (const PathRow& row : paths) {
    if (!is_init_or_finalize(trace.definitions.regions[row.site.region])) {
      by_name[describe(frames, row.site, SiteDetail::named)] += row.totals;
    }
  }
  std::vector<std::pair<std::string, CallTotals>> rows(by_name.begin(), by_name.end());
  std::ranges::stable_sort(rows, std::greater(), [](const auto& row) { return row.second.time(); });
  return rows;
}

}  // namespace

std::string note_on_sums(const AnalysedRun& run) {
  const std::size_t ranks = run.statistics.ranks.size();
  return ranks < 2 ? ""
                   : fmt::format(
                         "The tables sum their counts and times over all {}, and a share is one of "
                         "that sum. Those of single ranks and of the critical path are no sums.",
                         format_count(ranks, "rank"));
}

Table calls(const AnalysedRun& run, std::size_t most_rows) {
  Table table{.header = with_part_names({"Calls, summed over ranks", "Count", "Time"}, run)};
  for (const FunctionRow& row : run.statistics.functions) {
    const Region& region = run.trace.definitions.regions[row.region];
    if (!is_init_or_finalize(region)) {
      add_row(table, most_rows, totals_row(run, region.name, row.totals));
    }
  }
  return table;
}

Table calls_of_whole_run(const AnalysedRun& run, std::size_t most_rows) {
  Table table{.header = {"Calls in the whole run", "Count", "Time", "Bytes"}};
  if (!run.statistics.whole_run) {
    return table;
  }
  for (const auto& [name, totals] : paths_by_name(run.trace, run.statistics.whole_run->paths)) {
    add_row(table, most_rows,
            {name, format_count(totals.count), time_cell(totals.time()),
             totals.bytes == 0 ? "-" : format_bytes(totals.bytes)});
  }
  return table;
}

Table call_sites(const AnalysedRun& run, std::size_t most_rows) {
  Table table{.header = with_part_names({"Call sites", "Count", "Time"}, run)};
  for (const auto& [name, totals] : paths_by_name(run.trace, run.statistics.paths)) {
    add_row(table, most_rows, totals_row(run, name, totals));
  }
  return table;
}

Table completions(const AnalysedRun& run, std::size_t most_rows) {
  Table table{
      .header = {"Requests completed in", "Receives", "Sends", "Collectives", "Others", "All"}};
  for (const CompletionRow& row : run.statistics.completions) {
    add_row(table, most_rows,
            {row.region.valid() ? run.trace.definitions.regions[row.region].name : "(outside MPI)",
             count_cell(row.receives), count_cell(row.sends), count_cell(row.collectives),
             count_cell(row.others), count_cell(row.total())});
  }
  if (run.statistics.completions_unknown > 0) {
    table.rows.push_back(
        {"(not known)", "", "", "", "", format_count(run.statistics.completions_unknown)});
  }
  return table;
}

Table ranks(const AnalysedRun& run, std::size_t most_rows) {
  std::vector<RankRow> rows = run.statistics.ranks;
  Table table{.header = with_part_names({"Rank", "Host", "Computing", "In MPI"}, run),
              .text_columns = 2};
  if (rows.size() > most_rows) {
    std::stable_sort(rows.begin(), rows.end(), [](const RankRow& a, const RankRow& b) {
      return a.totals.time() > b.totals.time();
    });
    table.header.front() = "Ranks most and least in MPI";
    table.rows_left_out = rows.size() - most_rows;
    const auto middle = rows.begin() + static_cast<std::ptrdiff_t>(most_rows / 2);
    rows.erase(middle, middle + static_cast<std::ptrdiff_t>(table.rows_left_out));
  }
  for (const RankRow& row : rows) {
    const HostId host = run.trace.ranks[row.rank].placement.host;
    table.rows.push_back(with_parts({std::to_string(row.rank.index()),
                                     host.valid() ? run.trace.definitions.hosts[host].name : "",
                                     time_cell(run.analysis.efficiency.ranks[row.rank].computing),
                                     time_cell(row.totals.time())},
                                    run, row.totals.parts));
  }
  return table;
}

Table critical_path(const AnalysedRun& run, std::size_t most_rows) {
  constexpr double least_share = 0.001;  // Less would be printed as 0.0%.
  const CriticalPath& path = run.analysis.critical_path;
  Table table{.header = {"Critical path", "Time", "Share"}};
  for (const auto& [name, step] : named_pieces(run)) {
    if (share(step.time, path.length) > least_share) {
      add_row(table, most_rows,
              {name, time_cell(step.time), format_percent(share(step.time, path.length))});
    }
  }
  return table;
}

Table message_sizes(const AnalysedRun& run) {
  Table table{.header = {"Message sizes in bytes", "Messages", "Bytes"}};
  for (const SizeClass& size : run.statistics.sizes) {
    std::string name = format_count(size.least_bytes);
    if (size.most_bytes > size.least_bytes) {
      name += " to " + format_count(size.most_bytes);
    }
    table.rows.push_back(
        {name, format_count(size.traffic.messages), format_bytes(size.traffic.bytes)});
  }
  return table;
}

Table circumstances(const Trace& trace) {
  Table table{.header = {"The run", ""}, .text_columns = 2};
  for (const Circumstance& entry : describe_run(trace)) {
    table.rows.push_back({entry.name, entry.value});
  }
  if (!trace.run.job_id.empty()) {
    table.rows.push_back({"job", trace.run.job_id});
  }
  if (const std::optional<MemoryPeak> peak = memory_peak(trace)) {
    table.rows.push_back({"peak memory", describe_peak(*peak)});
  }
  if (!trace.run.timing_reason.empty()) {
    table.rows.push_back({"why timing is not exact", trace.run.timing_reason});
  }
  if (const Duration error = greatest_clock_error(trace); error > Duration::zero()) {
    table.rows.push_back({"clock error", "up to " + format_duration(error)});
  }
  return table;
}

Table settings(const Trace& trace) {
  Table table{.header = {"Settings", "Value", "Source"}, .text_columns = 3};
  for (const auto& [name, value] : trace.run.settings) {
    table.rows.push_back({name, value, "set"});
  }
  for (const auto& [name, value] : trace.run.in_force) {
    const auto set = trace.run.settings.find(name);
    if (set == trace.run.settings.end() || set->second != value) {
      table.rows.push_back({name, value, "in force"});
    }
  }
  return table;
}

std::vector<Table> evidence(const FindingText& finding, std::size_t most_rows) {
  std::vector<Table> tables = evidence_tables(finding, most_rows);
  Table& sentences = *tables.insert(tables.begin(), {.header = {"Evidence"}});
  for (std::string& sentence : evidence_sentences(finding)) {
    sentences.rows.push_back({std::move(sentence)});
  }
  return tables;
}

}  // namespace landfall::report
