#include "report/exports/html.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <span>

#include "report/charts.hpp"
#include "report/escape.hpp"
#include "report/exports/svg.hpp"
#include "report/findings/overview.hpp"
#include "report/text/causes.hpp"
#include "report/text/computing.hpp"
#include "report/text/files_and_ranges.hpp"
#include "report/text/open_calls.hpp"
#include "report/text/report.hpp"
#include "report/text/time_tree.hpp"
#include "report/text/traffic.hpp"
#include "report/text/verdict.hpp"
#include "scene/picture.hpp"

namespace landfall::report {
namespace {

using analysis::AnalysedRun;
using analysis::findings::Finding;

/// More than anyone reads in a report; `summary --all` has them all.
constexpr std::size_t long_table = 32;
constexpr std::size_t short_table = 10;
constexpr std::size_t rows_of_tree = 500;
/// That of the page's column, so that labels have their true size.
constexpr double picture_width = 1080;

constexpr std::string_view style = R"(
body { font: 15px/1.5 system-ui, sans-serif; color: #1d2430; background: #fff;
       max-width: 1120px; margin: 0 auto; padding: 1.5em; overflow-wrap: anywhere; }
h1 { font-size: 1.5em; margin: 0 0 .5em; }
h2 { font-size: 1.25em; margin: 1.8em 0 .6em; border-bottom: 1px solid #d5dae1; }
h3 { font-size: 1.1em; margin: 0; }
p { margin: .5em 0; }
article { border: 1px solid #d5dae1; border-radius: 8px; padding: 1em 1.2em; margin: 1em 0; }
figure { margin: .8em 0; }
figure > svg { display: block; max-width: 100%; height: auto; }
summary { cursor: pointer; }
dl { display: grid; grid-template-columns: max-content 1fr; gap: .2em 1.5em; }
dt { font-weight: 600; }
dd { margin: 0; }
.table { overflow-x: auto; margin: 1.2em 0; }
table { border-collapse: collapse; min-width: 45%; font-size: .93em; }
th, td { padding: .2em .8em; text-align: left; vertical-align: top; }
th { border-bottom: 1px solid #8993a1; white-space: nowrap; }
tbody tr:nth-child(even) { background: #f4f6f8; }
.number { text-align: right; white-space: nowrap; font-variant-numeric: tabular-nums; }
.quiet, caption, footer { color: #566170; }
.tree td:first-child { white-space: pre; font-family: ui-monospace, monospace; }
caption { caption-side: bottom; text-align: left; padding: .2em .8em; }
footer { margin-top: 3em; font-size: .9em; }
.verdict { font-size: 1.15em; }
.notice, .advice { padding: .5em .9em; border-left: 4px solid; }
.notice { background: #fff6e0; border-color: #e69f00; }
.advice { background: #eaf4fb; border-color: #0072b2; }
@media print { article, figure, tr { break-inside: avoid; } }
)";

/// The only way for text to reach the page. `attributes` are our own.
std::string element(std::string_view tag, std::string_view text, std::string_view attributes = "") {
  return fmt::format("<{0}{1}{2}>{3}</{0}>", tag, attributes.empty() ? "" : " ", attributes,
                     markup_text(text));
}

std::string table_row(std::string_view tag, const std::vector<std::string>& cells,
                      std::size_t text_columns) {
  std::string html = "<tr>";
  for (std::size_t column = 0; column < cells.size(); ++column) {
    html += element(tag, cells[column], column < text_columns ? "" : R"(class="number")");
  }
  return html + "</tr>\n";
}

std::string tables(const std::vector<Table>& list) {
  std::string html;
  for (const Table& table : list) {
    if (table.rows.empty()) {
      continue;
    }
    html += R"(<div class="table"><table>)";
    if (table.rows_left_out > 0) {
      html += element("caption", fmt::format("and {} more", table.rows_left_out));
    }
    html += "<thead>" + table_row("th", table.header, table.text_columns) + "</thead><tbody>\n";
    for (const std::vector<std::string>& row : table.rows) {
      html += table_row("td", row, table.text_columns);
    }
    html += "</tbody></table></div>\n";
  }
  return html;
}

std::string section(std::string_view title, const std::string& content) {
  return content.empty() ? "" : element("h2", title) + '\n' + content;
}

std::string notice_boxes(const std::vector<std::string>& sentences) {
  std::string html;
  for (const std::string& sentence : sentences) {
    html += element("p", sentence, R"(class="notice")") + '\n';
  }
  return html;
}

std::string head(const AnalysedRun& run) {
  return fmt::format(R"(<!DOCTYPE html>
<html lang="en">
<head>
<meta charset="utf-8">
<meta http-equiv="Content-Security-Policy" content="default-src 'none'; style-src 'unsafe-inline'">
<meta name="viewport" content="width=device-width, initial-scale=1">
{}
<style>{}</style>
</head>
<body>
{}
)",
                     element("title", "Landfall: " + headline(run)), style,
                     element("h1", headline(run)));
}

std::string article(const AnalysedRun& run, const Finding& finding, std::size_t number,
                    const std::string& picture) {
  const FindingText text = text_of(run.trace, finding);
  std::string html = fmt::format(R"(<article id="finding-{}">)", number);
  html += element("h3", fmt::format("{}. {} ({})", number, text.title, name_of(finding.kind)));
  html += element("p", "Gain: " + gain_text(run.trace, run.analysis, finding, text));
  html += element("p", text.summary);
  for (const std::string& symptom : symptoms_of(run.trace, run.analysis, number - 1)) {
    html += element("p", "Also seen " + symptom, R"(class="quiet")");
  }
  html += element("p", "Try: " + text.advice, R"(class="advice")");
  html += "\n<figure>" + picture;
  html += element("figcaption", seen_text(run.trace, finding), R"(class="quiet")");
  html += "</figure>\n<details><summary>Evidence</summary>\n";
  return html + tables(evidence(text, long_table)) + "</details></article>\n";
}

std::string labelled_list(const std::vector<Line>& lines) {
  std::string html = "<dl>\n";
  for (const Line& line : lines) {
    html += element("dt", line.label) + element("dd", line.text) + '\n';
  }
  return html + "</dl>\n";
}

std::string open_calls_list(const AnalysedRun& run) {
  std::string html;
  const std::vector<Line> groups = open_calls(run);
  for (const Line& group : std::span(groups).first(std::min(groups.size(), long_table))) {
    html += element("p", group.label) + element("p", group.text, R"(class="quiet")") + '\n';
  }
  if (groups.size() > long_table) {
    html += element("p", fmt::format("and {} more", groups.size() - long_table)) + '\n';
  }
  return html;
}

std::string figure_of(const scene::BarChart& chart) {
  return chart.bars.empty()
             ? ""
             : "<figure>" + svg_of(draw_chart(chart, picture_width, scene::light_theme())) +
                   "</figure>\n";
}

std::string call_trees(const AnalysedRun& run, const TreeSide& side) {
  const std::string table = tables({time_tree(run, rows_of_tree)});
  return figure_of(chart_of_code(side, TreeDirection::top_down)) +
         figure_of(chart_of_code(side, TreeDirection::bottom_up)) +
         (table.empty()
              ? ""
              : R"(<details class="tree"><summary>The paths, summed over ranks</summary>)" + table +
                    "</details>\n");
}

}  // namespace

void write_html(const AnalysedRun& run, const scene::TraceIndex& shown, const RangeTimes& working,
                const scene::BarChart& steps, Output& output, const model::Progress& progress) {
  const std::vector<Finding>& findings = run.analysis.findings;
  const auto picture_of = [&shown](const Finding* finding) {
    return svg_of(scene::draw_picture(
        shown, {.width = picture_width, .finding = finding, .typical = true, .caption = false}));
  };
  std::string articles;
  if (findings.empty()) {
    const Line none = without_findings(run);
    articles = element("p", none.label + ". " + none.text);
  }
  for (std::size_t index = 0; index < findings.size(); ++index) {
    progress.step("Drawing", static_cast<double>(index) / static_cast<double>(findings.size()));
    articles += article(run, findings[index], index + 1, picture_of(&findings[index]));
  }
  for (const Finding& remark : run.analysis.remarks) {
    articles += element("p", remark_text(run.trace, run.analysis, remark), R"(class="quiet")");
  }

  const analysis::ledger::Phases phases = analysis::ledger::find_phases(run);
  output.write(head(run) + element("p", verdict(run, phases), R"(class="verdict")") + '\n');
  output.write(notice_boxes(notices(run)) + notice_boxes(run.trace.warnings));
  output.write(labelled_list(at_a_glance(run, phases)));
  output.write(section("Findings", articles));
  output.write(section("Where the ranks were last seen", open_calls_list(run)));
  output.write(section("What this trace cannot answer", notice_boxes(unanswered(run.analysis))));
  output.write(section("Timeline", "<figure>" + picture_of(nullptr) + "</figure>\n"));
  output.write(section("Steps", figure_of(steps)));
  output.write(section("Ranks", figure_of(chart_of_ranks(shown, run.analysis.efficiency.working,
                                                         default_rank_order(shown)))));
  output.write(section("Where the time went",
                       labelled_list(overview(run)) +
                           element("p", note_on_sums(run), R"(class="quiet")") +
                           tables({causes(run, short_table), calls(run, long_table),
                                   call_sites(run, long_table), calls_of_whole_run(run, long_table),
                                   ranks(run, long_table), critical_path(run, short_table)})));
  output.write(section("Call tree", call_trees(run, tree_side(shown, working))));
  output.write(section(
      "Outside MPI",
      tables({occupations(run, long_table), stretches(run, short_table),
              occupations_by_rank(run, long_table), critical_occupations(run, short_table)})));
  output.write(section("Messages", tables({completions(run, long_table), message_sizes(run),
                                           busiest_pairs(run, short_table)})));
  output.write(section("Ranges", tables({marked_ranges(run, long_table)})));
  output.write(section("Files outside MPI", tables({files_outside_mpi(run, long_table),
                                                    places_of_file_calls(run, long_table)})));
  output.write(section("Other traffic", tables({files(run, long_table), windows(run, short_table),
                                                busiest_targets(run, short_table),
                                                busiest_collective_pairs(run, short_table)})));
  output.write(section("Circumstances", tables({circumstances(run.trace), settings(run.trace)})));
  output.write(element("footer",
                       "Made by Landfall " LANDFALL_VERSION
                       ". A request is completed when the MPI library noticed, which can be later "
                       "than when its bytes reached the host.") +
               "\n</body>\n</html>\n");
}

}  // namespace landfall::report
