// The picture of `landfall render`: the timeline, and charts under it.
#include "scene/picture.hpp"

#include <fmt/format.h>

#include <cmath>
#include <map>

#include "model/wording.hpp"
#include "query/answers/answers.hpp"
#include "report/findings/finding_text.hpp"
#include "report/text/report.hpp"

namespace landfall::query {
namespace {

/// With fewer ranks, the timeline and the bars leave a heat map little to add.
constexpr std::size_t least_ranks_for_a_heat_map = 8;
constexpr double height_of_plain_chart = 190;
/// The list of the time shares is hard to follow across a greater width.
constexpr double widest_time_shares = 560;
constexpr double inset_of_time_shares = 14;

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

double natural_height_of(const Chart& chart, double width) {
  return std::visit(
      [width]<class Made>(const Made& made) {
        if constexpr (std::is_same_v<Made, scene::BarChart>) {
          return made.natural_height(width);
        } else if constexpr (std::is_same_v<Made, scene::TimeShares>) {
          return made.natural_height() + inset_of_time_shares;
        } else if constexpr (requires { made.natural_height(); }) {
          return made.natural_height();
        } else {
          return height_of_plain_chart;
        }
      },
      chart);
}

/// Widens the chart's scale to include `least`, and returns the new scale. Empty for a chart
/// without one.
std::optional<scene::ScaleEnds> widen_scale(Chart& chart, std::optional<scene::ScaleEnds> least) {
  const auto widen = [&least](scene::ScaleEnds own) {
    const bool applies = least && least->low >= 0 && least->high < 1e18;
    return applies
               ? scene::ScaleEnds{std::min(own.low, least->low), std::max(own.high, least->high)}
               : own;
  };
  return std::visit(
      [&]<class Made>(Made& made) -> std::optional<scene::ScaleEnds> {
        if constexpr (std::is_same_v<Made, scene::BarChart>) {
          const scene::ScaleEnds extent = widen({0, static_cast<double>(made.full_length.count())});
          made.full_length = model::Duration(std::llround(extent.high));
          return extent;
        } else if constexpr (requires { made.grid; }) {
          if (made.grid.scale.extent.high > 0) {
            return made.grid.scale.extent = widen(made.grid.scale.extent);
          }
        }
        return std::nullopt;
      },
      chart);
}

class PictureMaker {
 public:
  PictureMaker(Study& study, const Render& request, const model::Progress& progress)
      : study_(study),
        index_(study.drawing(progress)),
        request_(request),
        progress_(progress),
        options_{.dark = request.is_dark, .timeline = request.timeline},
        choice_(request.chart) {
    if (request.size) {
      options_.width = request.size->width;
      options_.height = request.size->height;
    }
    options_.caption = request.has_caption;
    options_.arrivals =
        request.has_caption && std::ranges::count(request.parts, Part::arrivals) == 0;
    choose_range();
  }

  /// In a picture of a given height, the timeline takes what the charts leave, and at least half.
  Picture draw() {
    Picture picture{.warnings = warnings_of(study_), .hint = study_.hint(), .range = choice_.scope};
    const std::vector<Part> parts = parts_to_draw();
    std::map<Part, Chart> charts;
    double needed = 0;
    for (const Part part : parts) {
      if (part != Part::timeline && !charts.contains(part)) {
        Chart chart = chart_of(part);
        const auto* const bars = std::get_if<scene::BarChart>(&chart);
        if (bars != nullptr && bars->bars.size() <= 1 && request_.parts.empty()) {
          continue;
        }
        picture.scale = widen_scale(chart, request_.least_scale);
        charts.emplace(part, std::move(chart));
      }
      needed += part == Part::timeline ? 0 : natural_height_of(charts.at(part), options_.width);
    }
    const auto timelines = static_cast<double>(std::ranges::count(parts, Part::timeline));
    const double height = options_.height.value_or(0);
    const double for_charts = !options_.height ? needed
                              : timelines == 0 ? height
                                               : std::min(needed, std::floor(height / 2));
    if (options_.height && timelines > 0) {
      options_.height = (height - for_charts) / timelines;
    }

    picture.scene = {{options_.width, 0}, theme().background};
    for (const Part part : parts) {
      if (part == Part::timeline) {
        picture.scene.append_below(scene::draw_picture(index_, options_));
      } else if (const auto chart = charts.find(part); chart != charts.end()) {
        const double share = natural_height_of(chart->second, options_.width) / needed;
        picture.scene.append_below(draw_part(chart->second, std::floor(share * for_charts + 1e-6)));
      }
    }
    picture.scene.size.height = std::max(picture.scene.size.height, height);
    if (options_.finding != nullptr) {
      picture.finding = choice_.evidence;
      picture.title = options_.title;
      picture.summary = options_.summary;
    }
    const scene::View view = scene::view_for(index_, options_);
    picture.shown = view.time;
    for (const scene::ProcessId id : view.rows.pinned) {
      picture.pinned.push_back(index_.rank_of(id));
    }
    picture.receiver = scene::receiver_of_interest(index_, {.evidence = choice_.evidence});
    return picture;
  }

 private:
  const scene::Theme& theme() const {
    return options_.dark ? scene::dark_theme() : scene::light_theme();
  }

  void choose_range() {
    if (!request_.finding.empty()) {
      options_.finding = &choose_finding(study_, request_);
      const report::FindingText text = report::text_of(study_.trace(), *options_.finding);
      options_.typical = request_.is_typical;
      options_.title = text.title;
      options_.summary = text.summary;
      choice_.evidence = scene::evidence_of(index_, options_);
    } else if (study_.trace().gap) {
      options_.title = "The middle of this run was dropped";
      options_.summary = report::gap_notice(study_.trace());
    }
    if (request_.range) {
      options_.range = scene::confined(*request_.range, index_.bounds());
    } else if (study_.source().selection.time != model::all_time || study_.source().steps.range) {
      options_.range = index_.bounds();
    }
    choice_.scope = choice_.evidence
                        ? scene::instance_of(index_, *choice_.evidence).range
                        : options_.range.value_or(index_.analysis().efficiency.working);
    choice_.order = report::default_rank_order(index_);
    if (choice_.unit) {
      using Grouping = report::RankOrder::Grouping;
      choice_.order.grouping = choice_.unit == scene::Unit::host ? Grouping::host : Grouping::none;
    }
  }

  std::vector<Part> parts_to_draw() const {
    if (!request_.parts.empty()) {
      return request_.parts;
    }
    if (options_.finding != nullptr || options_.height) {
      return {Part::timeline};
    }
    std::vector parts{Part::timeline, Part::heat_map, Part::steps, Part::ranks, Part::tree};
    if (index_.order().size() < least_ranks_for_a_heat_map) {
      std::erase(parts, Part::heat_map);
    }
    return parts;
  }

  Chart chart_of(Part part) {
    if (part == Part::tree) {
      return report::chart_of_code(
          report::tree_side(index_, *study_.times_in(choice_.scope, progress_)),
          report::TreeDirection::top_down);
    }
    using Kind = ChartChoice::Kind;
    const std::map<Part, Kind> kinds{{Part::steps, Kind::steps},
                                     {Part::ranks, Kind::ranks},
                                     {Part::heat_map, Kind::heat_map},
                                     {Part::matrix, Kind::matrix},
                                     {Part::sizes, Kind::sizes},
                                     {Part::arrivals, Kind::arrivals},
                                     {Part::time_shares, Kind::time_shares}};
    ChartChoice choice = choice_;
    choice.kind = kinds.at(part);
    return make_chart(study_, choice, progress_);
  }

  scene::Scene draw_part(const Chart& chart, double height) const {
    const scene::Size size{options_.width, height};
    if (const auto* const bars = std::get_if<scene::BarChart>(&chart)) {
      return bars->draw(size, theme());
    }
    if (const auto* const shares = std::get_if<scene::TimeShares>(&chart)) {
      scene::Scene part = shares->draw(
          {std::min(size.width - 2 * inset_of_time_shares, widest_time_shares), height}, theme());
      move_by(part.shapes, {inset_of_time_shares, inset_of_time_shares / 2});
      part.size = size;
      return part;
    }
    return draw_chart(chart, index_, choice_, size, theme());
  }

  Study& study_;
  const scene::TraceIndex& index_;
  const Render& request_;
  const model::Progress& progress_;
  scene::PictureOptions options_;
  ChartChoice choice_;
};

}  // namespace

Picture answer(Study& study, const Render& request, const model::Progress& progress) {
  return PictureMaker(study, request, progress).draw();
}

}  // namespace landfall::query
