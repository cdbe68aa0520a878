#include "formats/export/text.hpp"

#include <fmt/core.h>

#include "formats/export/report.hpp"
#include "formats/export/text_page.hpp"

namespace landfall::formats {
namespace {

using analysis::AnalysedRun;

// What fits on one screen.
constexpr std::size_t findings_in_full = 3;
constexpr std::size_t rows_of_calls = 5;
constexpr std::size_t rows_of_completions = 4;
constexpr std::size_t rows_of_changes = 6;

void add_findings(const AnalysedRun& run, bool all, TextPage& page) {
  const std::vector<analysis::findings::Finding>& findings = run.analysis.findings;
  if (findings.empty()) {
    page.heading("No findings");
    if (const std::string sentence = report::without_findings(run); !sentence.empty()) {
      page.paragraph(sentence, "  ");
    }
  }
  for (std::size_t index = 0; index < findings.size(); ++index) {
    const analysis::findings::Finding& finding = findings[index];
    if (!all && index >= findings_in_full) {
      if (index == findings_in_full) {
        page.heading("More findings (in full with --all)");
      }
      page.paragraph(fmt::format("{} ({})", finding.title, report::cost_of(finding)),
                     fmt::format("  {}. ", index + 1));
      continue;
    }
    page.heading(fmt::format("Finding {}: {}", index + 1, finding.title));
    page.paragraph(report::cost_of(finding), "  ");
    page.paragraph(finding.summary, "  ");
    page.paragraph(report::whereabouts(run.trace, finding), "  Where: ");
    if (!finding.advice.empty()) {
      page.paragraph(finding.advice, "  Try:   ");
    }
    if (all) {
      for (const report::Table& table : report::evidence(finding, report::all_rows)) {
        page.table(table);
      }
    }
  }
  if (!run.analysis.unanswered.empty()) {
    page.heading("What this trace cannot answer");
    for (const std::string& sentence : run.analysis.unanswered) {
      page.paragraph(sentence, "  - ");
    }
  }
}

}  // namespace

std::string summary_text(const AnalysedRun& run, const TextStyle& style) {
  TextPage page(style);
  page.heading(report::headline(run));
  for (const std::string& sentence : report::notices(run)) {
    page.paragraph(sentence);
  }
  add_findings(run, style.all, page);

  page.heading("Where the time went");
  for (const report::Line& line : report::overview(run)) {
    page.paragraph(line.text, fmt::format("  {:15}", line.label));
  }
  page.table(report::calls(run, style.all ? report::all_rows : rows_of_calls));
  page.table(report::call_sites(run, style.all ? report::all_rows : rows_of_calls));
  page.table(report::completions(run, style.all ? report::all_rows : rows_of_completions));
  if (style.all) {
    page.table(report::ranks(run, report::all_rows));
    page.table(report::critical_path(run, report::all_rows));
    page.table(report::message_sizes(run));
    page.table(report::busiest_pairs(run, report::all_rows));
    page.table(report::circumstances(run.trace));
    page.table(report::settings(run.trace));
  }
  return page.text();
}

std::string comparison_text(const AnalysedRun& a, const std::string& name_a, const AnalysedRun& b,
                            const std::string& name_b, const analysis::Comparison& comparison,
                            const TextStyle& style) {
  TextPage page(style);
  page.paragraph(fmt::format("{} ({})", name_a, report::headline(a)), "A: ");
  page.paragraph(fmt::format("{} ({})", name_b, report::headline(b)), "B: ");
  page.heading(report::verdict(a, b, comparison));
  for (const std::string& sentence : comparison.caveats) {
    page.paragraph(sentence);
  }
  if (comparison.settings.empty() && comparison.circumstances.empty()) {
    page.paragraph("No recorded setting, library, placement or binding differs.");
  }
  for (const report::Table& table :
       report::changes(a, b, comparison, style.all ? report::all_rows : rows_of_changes)) {
    page.table(table);
  }
  return page.text();
}

}  // namespace landfall::formats
