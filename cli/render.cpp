#include "cli/render.hpp"

#include <fmt/core.h>
#include <strings.h>
#include <sys/mman.h>
#include <unistd.h>

#include <cmath>
#include <map>
#include <system_error>

#include "cli/destination.hpp"
#include "cli/exec_viewer.hpp"
#include "cli/exit_status.hpp"
#include "cli/open_trace.hpp"
#include "cli/terminal.hpp"
#include "cli/values.hpp"
#include "model/wording.hpp"
#include "report/charts.hpp"
#include "report/exports/svg.hpp"
#include "report/findings/finding_text.hpp"
#include "report/text/report.hpp"
#include "scene/handover.hpp"
#include "scene/picture.hpp"

namespace landfall::cli {
namespace {

namespace findings = analysis::findings;

void check_finding_name(const std::string& name) {
  const bool is_number = name.find_first_not_of("0123456789") == std::string::npos;
  if (!is_number && !findings::kind_named(name)) {
    throw UsageError("--finding: expected a number, or a kind such as hidden_completion, not " +
                     name);
  }
}

const findings::Finding& choose_finding(const RenderOptions& options,
                                        const std::vector<findings::Finding>& all) {
  std::string listed;
  for (std::size_t position = 0; position < all.size(); ++position) {
    const std::string number = std::to_string(position + 1);
    if (options.finding == number || options.finding == name_of(all[position].kind)) {
      return all[position];
    }
    listed +=
        fmt::format("{}{} {}", position == 0 ? ": " : ", ", number, name_of(all[position].kind));
  }
  throw std::runtime_error(fmt::format("{} has no finding {}; it has {}{}", options.trace.string(),
                                       options.finding, model::format_count(all.size(), "finding"),
                                       listed));
}

scene::BarChart chart_named(const std::string& part, const scene::TraceIndex& index,
                            model::TimeRange range) {
  if (part == "steps") {
    return report::chart_of_steps(index);
  }
  return part == "ranks" ? report::chart_of_ranks(index, range, report::default_rank_order(index))
                         : report::chart_of_code(report::tree_side(index, {range}),
                                                 report::TreeDirection::top_down);
}

/// In a picture of a given height, the timeline takes what the charts leave, and at least half.
scene::Scene draw_parts(const RenderOptions& options, const scene::TraceIndex& index,
                        scene::PictureOptions picture) {
  std::vector<std::string> parts = options.parts;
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
    } else if (scene::BarChart chart = chart_named(part, index, range);
               chart.bars.size() > 1 || !options.parts.empty()) {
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

scene::Scene draw(const RenderOptions& options) {
  const auto [trace, steps] = open_trace(options.trace, options.selection, options.steps);
  ProgressLine line;
  const analysis::Analysis analysis = analysis::analyse(trace, line.progress(), {}, steps);
  const scene::TraceIndex index(trace, analysis, line.progress());

  scene::PictureOptions picture{.dark = options.theme == "dark"};
  if (options.size) {
    picture.width = options.size->width;
    picture.height = options.size->height;
  }
  if (!options.finding.empty()) {
    picture.finding = &choose_finding(options, analysis.findings);
    const report::FindingText text = report::text_of(trace, *picture.finding);
    picture.typical = options.typical;
    picture.title = text.title;
    picture.summary = text.summary;
  } else if (trace.gap) {
    picture.title = "The middle of this run was dropped";
    picture.summary = report::gap_notice(trace);
  }
  if (options.selection.time != model::all_time || options.steps.range) {
    picture.range = index.bounds();
  }
  return draw_parts(options, index, picture);
}

void put_on_stdin(std::string_view bytes) {
  const int file = memfd_create("landfall-scene", 0);
  if (file < 0 || pwrite(file, bytes.data(), bytes.size(), 0) != std::ssize(bytes) ||
      dup2(file, STDIN_FILENO) < 0) {
    throw std::system_error(errno, std::generic_category(),
                            "cannot pass the picture to the viewer");
  }
}

}  // namespace

int render(const RenderOptions& options) {
  check_finding_name(options.finding);
  if (strcasecmp(options.output.extension().c_str(), ".png") == 0) {
    const std::filesystem::path viewer = find_viewer("PNG");
    put_on_stdin(scene::pack(draw(options)));
    exec_viewer(viewer, {"--paint", options.output});
  }
  write_result(options.output,
               [&](report::Output& output) { output.write(report::svg_of(draw(options))); });
  return exit_status::done;
}

}  // namespace landfall::cli
