// The picture of `landfall render`: the timeline, and charts under it.
#include "scene/picture.hpp"

#include <fmt/format.h>

#include <cmath>
#include <map>

#include "model/wording.hpp"
#include "query/answers/commands.hpp"
#include "report/findings/finding_text.hpp"
#include "report/text/report.hpp"

namespace landfall::query {
namespace {

const analysis::findings::Finding& choose_finding(const Study& study, const Render& request) {
  const std::vector<analysis::findings::Finding>& all = study.analysis().findings;
  std::string listed;
  for (std::size_t position = 0; position < all.size(); ++position) {
    const std::string number = std::to_string(position + 1);
    if (request.finding == number || request.finding == name_of(all[position].kind)) {
      return all[position];
    }
    listed +=
        fmt::format("{}{} {}", position == 0 ? ": " : ", ", number, name_of(all[position].kind));
  }
  throw std::runtime_error(fmt::format("{} has no finding {}; it has {}{}", study.source().name(),
                                       request.finding, model::format_count(all.size(), "finding"),
                                       listed));
}

scene::BarChart chart_named(const std::string& part, Study& study, model::TimeRange range,
                            const model::Progress& progress) {
  if (part == "steps") {
    return study.chart_of_steps(progress);
  }
  const scene::TraceIndex& index = study.drawing(progress);
  return part == "ranks"
             ? report::chart_of_ranks(index, range, report::default_rank_order(index))
             : report::chart_of_code(report::tree_side(index, *study.times_in(range, progress)),
                                     report::TreeDirection::top_down);
}

/// In a picture of a given height, the timeline takes what the charts leave, and at least half.
scene::Scene draw_parts(Study& study, const Render& request, scene::PictureOptions picture,
                        const model::Progress& progress) {
  const scene::TraceIndex& index = study.drawing(progress);
  std::vector<std::string> parts = request.parts;
  if (parts.empty()) {
    parts = {"timeline"};
    if (picture.finding == nullptr && !picture.height) {
      parts.insert(parts.end(), {"steps", "ranks", "tree"});
    }
  }
  model::TimeRange range = picture.range.value_or(index.analysis().efficiency.working);
  if (picture.finding != nullptr) {
    range = (picture.typical ? picture.finding->typical : picture.finding->worst).range;
  }
  std::map<std::string, scene::BarChart> charts;
  double needed = 0;
  double timelines = 0;
  for (const std::string& part : parts) {
    if (part == "timeline") {
      ++timelines;
    } else if (scene::BarChart chart = chart_named(part, study, range, progress);
               chart.bars.size() > 1 || !request.parts.empty()) {
      needed += chart.natural_height();
      charts[part] = std::move(chart);
    }
  }
  const double height = picture.height.value_or(0);
  const double for_charts = !picture.height  ? needed
                            : timelines == 0 ? height
                                             : std::min(needed, std::floor(height / 2));
  if (picture.height && timelines > 0) {
    picture.height = (height - for_charts) / timelines;
  }

  const scene::Theme& theme = picture.dark ? scene::dark_theme() : scene::light_theme();
  scene::Scene whole{{picture.width, 0}, theme.background};
  for (const std::string& part : parts) {
    if (part == "timeline") {
      whole.append_below(scene::draw_picture(index, picture));
    } else if (const auto chart = charts.find(part); chart != charts.end()) {
      const double share = chart->second.natural_height() / needed;
      whole.append_below(
          chart->second.draw({picture.width, std::floor(share * for_charts + 1e-6)}, theme));
    }
  }
  whole.size.height = std::max(whole.size.height, height);
  return whole;
}

}  // namespace

Picture answer(Study& study, const Render& request, const model::Progress& progress) {
  scene::PictureOptions picture{.dark = request.is_dark};
  if (request.size) {
    picture.width = request.size->width;
    picture.height = request.size->height;
  }
  if (!request.finding.empty()) {
    picture.finding = &choose_finding(study, request);
    const report::FindingText text = report::text_of(study.trace(), *picture.finding);
    picture.typical = request.is_typical;
    picture.title = text.title;
    picture.summary = text.summary;
  } else if (study.trace().gap) {
    picture.title = "The middle of this run was dropped";
    picture.summary = report::gap_notice(study.trace());
  }
  if (study.source().selection.time != model::all_time || study.source().steps.range) {
    picture.range = study.drawing(progress).bounds();
  }
  return {draw_parts(study, request, picture, progress), warnings_of(study), study.hint()};
}

}  // namespace landfall::query
