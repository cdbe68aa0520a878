#include "report/exports/html.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <numeric>
#include <span>

#include "report/charts.hpp"
#include "report/exports/html_parts.hpp"
#include "report/exports/svg.hpp"
#include "report/findings/overview.hpp"
#include "report/heat_map.hpp"
#include "report/matrix.hpp"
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

using namespace html_parts;
using analysis::AnalysedRun;
using analysis::findings::Finding;

/// More than anyone reads in a report; `summary --all` has them all.
constexpr std::size_t long_table = 32;
constexpr std::size_t short_table = 10;
constexpr std::size_t rows_of_tree = 500;
/// That of the page's column, so that labels have their true size.
constexpr double picture_width = 1080;

/// A symptom has no picture, but refers to that of its cause.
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
  if (finding.caused_by) {
    html += fmt::format(R"(<p class="quiet">The picture of finding {} shows its cause.</p>)",
                        *finding.caused_by + 1);
    html += element("p", seen_text(run.trace, finding), R"(class="quiet")");
  } else {
    html += "\n<figure>" + picture;
    html += element("figcaption", seen_text(run.trace, finding), R"(class="quiet")") + "</figure>";
  }
  html += "\n<details><summary>Evidence</summary>\n";
  return html + tables(evidence(text, long_table)) + "</details></article>\n";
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

/// Of a heat map or a matrix.
std::string figure_of_grid(const auto& chart) {
  constexpr double tallest_grid = 260;
  const scene::Size size{picture_width, std::min(chart.natural_height(), tallest_grid)};
  return chart.grid.cells.empty()
             ? ""
             : "<figure>" +
                   svg_of(chart.grid.draw(size, scene::whole_chart, scene::light_theme())) +
                   "</figure>\n";
}

std::string folded_away(std::string_view summary, const std::string& figures) {
  return figures.empty() ? ""
                         : "<details>" + element("summary", summary) + figures + "</details>\n";
}

std::string heat_maps(const scene::TraceIndex& shown, const model::Progress& progress) {
  const auto figure = [&](scene::Figure of) {
    return figure_of_grid(HeatMap(shown, of, scene::Unit::rank, progress));
  };
  if (shown.trace().ranks.size() < 2) {
    return "";
  }
  return figure(scene::Figure::computing) + figure(scene::Figure::caused) +
         folded_away("Waiting", figure(scene::Figure::waiting));
}

/// The excess comes first where a finding is about slow transfers.
std::string matrices(const AnalysedRun& run, const scene::TraceIndex& shown,
                     const RangeTimes& working, const model::Progress& progress) {
  const auto figure = [&](scene::LinkFigure of, TrafficKind traffic = TrafficKind::messages) {
    return figure_of_grid(
        Matrix(shown, working.statistics, working.range, {of, {}, traffic}, progress));
  };
  std::vector figures{figure(scene::LinkFigure::bytes), figure(scene::LinkFigure::excess),
                      figure(scene::LinkFigure::bytes, TrafficKind::one_sided),
                      figure(scene::LinkFigure::bytes, TrafficKind::collectives)};
  if (std::ranges::count(run.analysis.findings, analysis::findings::Kind::slow_transfer,
                         &Finding::kind) > 0) {
    std::swap(figures[0], figures[1]);
  }
  std::erase(figures, "");
  return figures.empty()
             ? ""
             : figures.front() +
                   folded_away("More matrices",
                               std::accumulate(figures.begin() + 1, figures.end(), std::string()));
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
    const Finding& finding = findings[index];
    articles += article(run, finding, index + 1, finding.caused_by ? "" : picture_of(&finding));
  }
  for (const Finding& remark : run.analysis.remarks) {
    articles += element("p", remark_text(run.trace, run.analysis, remark), R"(class="quiet")");
  }

  const analysis::ledger::Phases phases = analysis::ledger::find_phases(run);
  output.write(head(headline(run)) + element("p", verdict(run, phases), R"(class="verdict")") +
               '\n');
  output.write(notice_boxes(notices(run)) + notice_boxes(run.trace.warnings));
  output.write(labelled_list(at_a_glance(run, phases)));
  output.write(section("Heat map", heat_maps(shown, progress)));
  output.write(section("Matrix", matrices(run, shown, working, progress)));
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
  output.write(
      foot("A request is completed when the MPI library noticed, which can be later than "
           "when its bytes reached the host."));
}

}  // namespace landfall::report
