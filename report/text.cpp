#include "report/text.hpp"

#include <fmt/core.h>

#include "report/causes.hpp"
#include "report/circumstances.hpp"
#include "report/computing.hpp"
#include "report/findings/overview.hpp"
#include "report/open_calls.hpp"
#include "report/report.hpp"
#include "report/scaling.hpp"
#include "report/text_page.hpp"
#include "report/time_tree.hpp"
#include "report/traffic.hpp"

namespace landfall::report {
namespace {

using analysis::AnalysedRun;

// What fits on one screen.
constexpr std::size_t findings_in_full = 3;
constexpr std::size_t rows_of_causes = 3;
constexpr std::size_t rows_of_calls = 5;
constexpr std::size_t rows_of_computing = 4;
constexpr std::size_t rows_of_completions = 4;
constexpr std::size_t rows_of_traffic = 4;
constexpr std::size_t rows_of_changes = 6;
constexpr std::size_t groups_of_ranks = 8;

void add_finding(const AnalysedRun& run, std::size_t position, const std::string& path, bool all,
                 TextPage& page) {
  const analysis::findings::Finding& finding = run.analysis.findings[position];
  const FindingText text = text_of(run.trace, finding);
  page.heading(fmt::format("Finding {}: {} ({})", position + 1, text.title, name_of(finding.kind)));
  page.paragraph(gain_text(run.trace, run.analysis, finding, text), "  Gain:  ");
  page.paragraph(text.summary, "  Cause: ");
  page.paragraph(seen_text(run.trace, finding), "  Seen:  ");
  for (const std::string& symptom : symptoms_of(run.trace, run.analysis, position)) {
    page.paragraph(symptom, "         - ");
  }
  page.paragraph(text.advice, "  Try:   ");
  const ViewCommand view = view_command(path, finding.typical);
  page.command(view.start, view.options, "  Look:  ");
  for (const Table& table : all ? evidence(text, all_rows) : std::vector<Table>()) {
    page.table(table);
  }
}

void add_findings(const AnalysedRun& run, const std::string& path, bool all, TextPage& page) {
  const std::vector<analysis::findings::Finding>& findings = run.analysis.findings;
  if (findings.empty()) {
    const Line none = without_findings(run);
    page.heading(none.label);
    if (!none.text.empty()) {
      page.paragraph(none.text, "  ");
    }
  }
  for (std::size_t position = 0; position < findings.size(); ++position) {
    const analysis::findings::Finding& finding = findings[position];
    if (all || (position < findings_in_full && !finding.caused_by)) {
      add_finding(run, position, path, all, page);
    } else if (finding.caused_by.value_or(position) >= findings_in_full) {
      if (position == findings_in_full) {
        page.heading("More findings (in full with --all)");
      }
      page.paragraph(fmt::format("{} ({}: {})", text_of(run.trace, finding).title,
                                 name_of(finding.kind), brief_worth(finding)),
                     fmt::format("  {}. ", position + 1));
    }
  }
  if (!run.analysis.remarks.empty()) {
    page.heading("Noticed, but no finding");
    for (const analysis::findings::Finding& remark : run.analysis.remarks) {
      page.paragraph(remark_text(run.trace, run.analysis, remark), "  - ");
    }
  }
  if (!run.analysis.blind_spots.empty()) {
    page.heading("What this trace cannot answer");
    for (const std::string& sentence : unanswered(run.analysis)) {
      page.paragraph(sentence, "  - ");
    }
  }
}

void add_open_calls(const std::vector<Line>& groups, bool all, TextPage& page) {
  if (groups.empty()) {
    return;
  }
  const std::size_t shown = all ? groups.size() : std::min(groups.size(), groups_of_ranks);
  page.heading("Where the ranks were last seen");
  for (const Line& group : std::span(groups).first(shown)) {
    page.paragraph(group.label, "  ");
    if (!group.text.empty()) {
      page.paragraph(group.text, "      ");
    }
  }
  if (shown < groups.size()) {
    page.paragraph(fmt::format("and {} more, with --all", groups.size() - shown), "  ");
  }
}

}  // namespace

std::string hang_text(const AnalysedRun& run, const std::string& path, const TextStyle& style) {
  TextPage page(style);
  page.heading(headline(run));
  const std::vector<analysis::findings::Finding>& findings = run.analysis.findings;
  if (!findings.empty() && findings.front().kind == analysis::findings::Kind::deadlock) {
    add_finding(run, 0, path, false, page);
  } else {
    page.paragraph(
        "No deadlock can be proved: a rank that polls, or whose call has its other side, may still "
        "go on.");
  }
  const std::vector<std::string> sentences = unanswered(run.analysis);
  for (std::size_t at = 0; at < sentences.size(); ++at) {
    if (std::holds_alternative<analysis::findings::WaitForDeadRanks>(
            run.analysis.blind_spots[at])) {
      page.paragraph(sentences[at]);
    }
  }
  add_open_calls(open_calls(run), true, page);
  return page.text();
}

std::string summary_text(const AnalysedRun& run, const std::string& path, const TextStyle& style) {
  TextPage page(style);
  page.heading(headline(run));
  for (const std::string& sentence : notices(run)) {
    page.paragraph(sentence);
  }
  add_findings(run, path, style.all, page);
  add_open_calls(open_calls(run, style.all ? Extent::all : Extent::bounded), style.all, page);

  page.heading("Where the time went");
  for (const Line& line : overview(run)) {
    page.paragraph(line.text, fmt::format("  {:15}", line.label));
  }
  page.table(causes(run, style.all ? all_rows : rows_of_causes));
  page.table(occupations(run, style.all ? all_rows : rows_of_computing));
  if (style.all || computes_in_python(run)) {
    page.table(stretches(run, style.all ? all_rows : rows_of_computing));
  }
  page.table(calls(run, style.all ? all_rows : rows_of_calls));
  page.table(call_sites(run, style.all ? all_rows : rows_of_calls));
  page.table(calls_of_whole_run(run, style.all ? all_rows : rows_of_calls));
  page.table(completions(run, style.all ? all_rows : rows_of_completions));
  page.table(files(run, style.all ? all_rows : rows_of_traffic));
  page.table(busiest_targets(run, style.all ? all_rows : rows_of_traffic));
  if (style.all) {
    page.table(time_tree(run));
    page.table(ranks(run, all_rows));
    page.table(occupations_by_rank(run, all_rows));
    page.table(critical_path(run, all_rows));
    page.table(critical_occupations(run, all_rows));
    page.table(message_sizes(run));
    page.table(busiest_pairs(run, all_rows));
    page.table(busiest_collective_pairs(run, all_rows));
    page.table(windows(run, all_rows));
    page.table(circumstances(run.trace));
    page.table(settings(run.trace));
  }
  return page.text();
}

std::string comparison_text(const AnalysedRun& a, const std::string& name_a, const AnalysedRun& b,
                            const std::string& name_b, const analysis::Comparison& comparison,
                            const TextStyle& style) {
  TextPage page(style);
  page.paragraph(fmt::format("{} ({})", name_a, headline(a)), "A: ");
  page.paragraph(fmt::format("{} ({})", name_b, headline(b)), "B: ");
  page.heading(verdict(a, b, comparison));
  if (comparison.scaling) {
    page.paragraph(scaling_text(*comparison.scaling));
  }
  for (const std::string& sentence : caveats(a.trace, b.trace)) {
    page.paragraph(sentence);
  }
  if (comparison.settings.empty() && changed_circumstances(a.trace, b.trace, comparison).empty()) {
    page.paragraph("No recorded setting, library, placement or binding differs.");
  }
  for (const Table& table : changes(a, b, comparison, style.all ? all_rows : rows_of_changes)) {
    page.table(table);
  }
  return page.text();
}

}  // namespace landfall::report
