#include "report/text/text.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <iterator>
#include <span>
#include <string_view>
#include <utility>
#include <variant>

#include "report/findings/evidence.hpp"
#include "report/findings/overview.hpp"
#include "report/text/causes.hpp"
#include "report/text/circumstances.hpp"
#include "report/text/computing.hpp"
#include "report/text/files_and_ranges.hpp"
#include "report/text/open_calls.hpp"
#include "report/text/page.hpp"
#include "report/text/report.hpp"
#include "report/text/time_tree.hpp"
#include "report/text/traffic.hpp"
#include "report/text/verdict.hpp"

namespace landfall::report {
namespace {

using analysis::AnalysedRun;

// What fits on one screen.
/// A finding after the first is in full only if it ends by this line.
constexpr std::size_t last_line_of_findings = 32;
constexpr std::size_t most_brief_findings = 4;
constexpr std::size_t most_remarks = 1;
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
  if (all) {
    page.heading("Evidence");
    for (const std::string& sentence : evidence_sentences(text)) {
      page.paragraph(sentence, "  - ");
    }
    for (const Table& table : evidence_tables(text, all_rows)) {
      page.table(table);
    }
  }
}

/// Adds the first causes in full, as far as they fit, and returns the position after the last.
std::size_t add_full_findings(const AnalysedRun& run, const std::string& path, bool all,
                              TextPage& page) {
  const std::vector<analysis::findings::Finding>& findings = run.analysis.findings;
  std::size_t position = 0;
  for (; position < findings.size(); ++position) {
    if (all || position == 0) {
      add_finding(run, position, path, all, page);
      continue;
    }
    TextPage longer = page;
    add_finding(run, position, path, all, longer);
    if (findings[position].caused_by || longer.count_lines() > last_line_of_findings) {
      break;
    }
    page = std::move(longer);
  }
  return position;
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
  const std::size_t in_full = add_full_findings(run, path, all, page);
  std::size_t brief = 0;
  for (std::size_t position = in_full; position < findings.size(); ++position) {
    const analysis::findings::Finding& finding = findings[position];
    // A symptom is already listed under its cause, if that was printed in full.
    if (finding.caused_by.value_or(position) < in_full) {
      continue;
    }
    if (++brief == 1) {
      page.heading("More findings (in full with --all)");
    }
    if (brief <= most_brief_findings) {
      page.paragraph(fmt::format("{} ({}: {})", text_of(run.trace, finding).title,
                                 name_of(finding.kind), brief_worth(finding)),
                     fmt::format("  {}. ", position + 1));
    }
  }
  if (brief > most_brief_findings) {
    page.paragraph(fmt::format("and {} more", brief - most_brief_findings), "  ");
  }
}

void add_remarks(const AnalysedRun& run, bool all, TextPage& page) {
  const std::vector<analysis::findings::Finding>& remarks = run.analysis.remarks;
  // Beside a finding, they would only distract from it.
  if (remarks.empty() || (!all && !run.analysis.findings.empty())) {
    return;
  }
  const std::size_t shown = all ? remarks.size() : std::min(remarks.size(), most_remarks);
  page.heading(shown == remarks.size()
                   ? "Noticed, but no finding"
                   : fmt::format("Noticed, but no finding ({} of {})", shown, remarks.size()));
  for (const analysis::findings::Finding& remark : std::span(remarks).first(shown)) {
    page.paragraph(remark_text(run.trace, run.analysis, remark), "  - ");
  }
}

/// A short form for the blind spots that follow from the way of recording, and so are the same in
/// every such trace. Empty for the others.
std::string_view in_one_line(const analysis::findings::BlindSpot& spot) {
  if (const auto* coarse = std::get_if<analysis::findings::CoarseTiming>(&spot)) {
    return coarse->timing == model::Timing::bounded
               ? "When within a call each request completed, so whether messages came all at once."
               : "When requests really completed, so whether messages were hidden, batched or "
                 "held.";
  }
  return std::holds_alternative<analysis::findings::NoSchedulerSamples>(spot)
             ? "Whether ranks waited for a CPU, since it has no scheduler samples."
             : "";
}

void add_blind_spots(const AnalysedRun& run, bool all, TextPage& page) {
  const std::vector<std::string> sentences = unanswered(run.analysis);
  if (!sentences.empty()) {
    page.heading("What this trace cannot answer");
  }
  for (std::size_t at = 0; at < sentences.size(); ++at) {
    const std::string_view line = in_one_line(run.analysis.blind_spots[at]);
    page.paragraph(all || line.empty() ? std::string_view(sentences[at]) : line, "  - ");
  }
}

void add_glance(const std::vector<Line>& lines, std::size_t page_width, TextPage& page) {
  constexpr std::size_t label_width = 28;
  if (!lines.empty()) {
    page.empty_line();
  }
  for (const Line& line : lines) {
    if (page_width >= 2 * label_width) {
      page.list(line.text, fmt::format("{:{}}", line.label, label_width));
    } else {
      page.paragraph(line.label);
      page.list(line.text, "  ");
    }
  }
}

void add_details(const AnalysedRun& run, TextPage& page) {
  page.heading("Where the time went");
  for (const Line& line : overview(run)) {
    page.paragraph(line.text, fmt::format("  {:15}", line.label));
  }
  if (const std::string note = note_on_sums(run); !note.empty()) {
    page.empty_line();
    page.paragraph(note);
  }
  for (const Table& table : {causes(run, all_rows),
                             occupations(run, all_rows),
                             stretches(run, all_rows),
                             calls(run, all_rows),
                             call_sites(run, all_rows),
                             calls_of_whole_run(run, all_rows),
                             completions(run, all_rows),
                             marked_ranges(run, all_rows),
                             files(run, all_rows),
                             files_outside_mpi(run, all_rows),
                             places_of_file_calls(run, all_rows),
                             busiest_targets(run, all_rows),
                             time_tree(run),
                             ranks(run, all_rows),
                             occupations_by_rank(run, all_rows),
                             critical_path(run, all_rows),
                             critical_occupations(run, all_rows),
                             message_sizes(run),
                             busiest_pairs(run, all_rows),
                             busiest_collective_pairs(run, all_rows),
                             windows(run, all_rows),
                             circumstances(run.trace),
                             settings(run.trace)}) {
    page.table(table);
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
  const analysis::ledger::Phases phases = analysis::ledger::find_phases(run);
  page.empty_line();
  page.paragraph(verdict(run, phases));
  for (const std::string& sentence : notices(run)) {
    page.paragraph(sentence);
  }
  add_findings(run, path, style.all, page);
  add_remarks(run, style.all, page);
  add_blind_spots(run, style.all, page);
  add_open_calls(open_calls(run, style.all ? Extent::all : Extent::bounded), style.all, page);

  std::vector<Line> glance = at_a_glance(run, phases);
  if (!style.all) {
    std::ranges::move(irregularities(run), std::back_inserter(glance));
  }
  add_glance(glance, style.width, page);
  if (style.all) {
    add_details(run, page);
  } else {
    page.empty_line();
    page.paragraph("Add --all for the evidence, and for the tables of calls, code and ranks.");
  }
  return page.text();
}

}  // namespace landfall::report
