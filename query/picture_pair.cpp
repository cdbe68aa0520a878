#include "query/picture_pair.hpp"

#include <cmath>

#include "scene/text.hpp"
#include "scene/time_scale.hpp"

namespace landfall::query {
namespace {

using model::TimeRange;

constexpr double height_of_run_name = 22;
/// In a picture of a given height, a timeline is as tall as this many charts.
constexpr double weight_of_timeline = 2;

class PairMaker {
 public:
  PairMaker(const std::array<NamedSession, 2>& runs, const Render& request,
            const model::Progress& progress)
      : runs_(runs),
        request_(request),
        progress_(progress),
        theme_(request.is_dark ? scene::dark_theme() : scene::light_theme()),
        width_(request.size ? request.size->width : scene::PictureOptions().width),
        requests_{request, request} {
    requests_[1].finding.clear();
    for (std::size_t run = 0; run < 2; ++run) {
      outlines_[run] = runs[run].session.ask(GetOutline{.waits_for_analysis = true}, progress);
      requests_[run].has_caption = false;
      requests_[run].timeline.name = runs[run].name;
      requests_[run].timeline.runs = 2;
      if (run == 1 && probes_[0].finding) {
        requests_[1].range = same_part_of_second(probes_[0].range);
      }
      // Render the cheapest part first, only to learn the range, the finding and the warnings.
      probes_[run] = ask(run, Part::arrivals, {});
    }
  }

  Picture draw() {
    Picture picture{.scene = {{width_, 0}, theme_.background}, .hint = probes_[0].hint};
    for (std::size_t run = 0; run < 2; ++run) {
      for (const std::string& warning : probes_[run].warnings) {
        picture.warnings.push_back(runs_[run].name + ": " + warning);
      }
    }
    if (probes_[0].finding) {
      scene::Scene caption = scene::draw_caption(probes_[0].title, "in " + runs_[0].name,
                                                 probes_[0].summary, width_, theme_);
      if (!request_.size || caption.size.height < request_.size->height / 4) {
        picture.scene.append_below(std::move(caption));
      }
    }
    const std::vector<Part> parts = parts_to_draw();
    double weights = 0;
    for (const Part part : parts) {
      weights += part == Part::arrivals ? 1 : 2 * weight_of(part);
    }
    const double room = request_.size ? request_.size->height - picture.scene.size.height : 0;
    for (const Part part : parts) {
      const std::optional<double> height =
          request_.size ? std::optional(std::floor(room * weight_of(part) / weights))
                        : std::nullopt;
      picture.scene.append_below(part == Part::arrivals   ? draw_arrivals(height)
                                 : part == Part::timeline ? draw_timelines(height)
                                                          : draw_charts(part, height));
    }
    if (request_.size) {
      picture.scene.size.height = request_.size->height;
    }
    return picture;
  }

 private:
  static double weight_of(Part part) { return part == Part::timeline ? weight_of_timeline : 1; }

  Picture ask(std::size_t run, Part part, std::optional<double> height) const {
    Render request = requests_[run];
    request.parts = {part};
    request.size =
        height ? std::optional(scene::Size{width_, std::max(1.0, *height)}) : std::nullopt;
    return runs_[run].session.ask(std::move(request), progress_);
  }

  bool have_common_steps() const {
    return scene::have_common_steps(outlines_[0].steps(), outlines_[1].steps());
  }

  TimeRange same_part_of_second(TimeRange range) const {
    if (!have_common_steps()) {
      return scene::shifted(range, outlines_[1].working.begin - outlines_[0].working.begin);
    }
    const auto same = [this](model::Time time) {
      return scene::same_moment_by_step(outlines_[0].steps(), outlines_[1].steps(), time);
    };
    return {same(range.begin), std::max(same(range.begin), same(range.end))};
  }

  std::vector<Part> parts_to_draw() const {
    if (!request_.parts.empty()) {
      return request_.parts;
    }
    if (const std::optional<scene::Evidence> finding = probes_[0].finding) {
      const bool with_arrivals = finding->finding < outlines_[0].findings.size() &&
                                 outlines_[0].findings[finding->finding].is_about_arrivals;
      return with_arrivals ? std::vector{Part::timeline, Part::arrivals}
                           : std::vector{Part::timeline};
    }
    if (request_.size) {
      return {Part::timeline};
    }
    return have_common_steps() ? std::vector{Part::timeline, Part::steps, Part::arrivals}
                               : std::vector{Part::timeline, Part::arrivals};
  }

  scene::Scene draw_timelines(std::optional<double> height) {
    const Render kept = requests_[1];
    std::array lengths{probes_[0].shown.length(), probes_[1].shown.length()};
    if (probes_[0].finding) {
      requests_[1].range = same_part_of_second(probes_[0].shown);
      lengths[1] = requests_[1].range->length();
      for (const model::Rank rank : probes_[0].pinned) {
        requests_[1].timeline.pinned.push_back({rank, rank.next()});
      }
    }
    scene::Scene both{{width_, 0}, theme_.background};
    for (std::size_t run = 0; run < 2; ++run) {
      requests_[run].timeline.beside = lengths[1 - run];
      both.append_below(ask(run, Part::timeline, height).scene);
    }
    requests_[1] = kept;
    return both;
  }

  scene::Scene draw_charts(Part part, std::optional<double> height) {
    if (height) {
      *height -= height_of_run_name;
    }
    std::array<Picture, 2> pictures;
    // The second run's scale is widened to include the first's, and the first is then drawn again
    // on it.
    for (const std::size_t run : {0U, 1U, 0U}) {
      requests_[run].least_scale = pictures[1 - run].scale;
      pictures[run] = ask(run, part, height);
    }
    scene::Scene both{{width_, 0}, theme_.background};
    for (std::size_t run = 0; run < 2; ++run) {
      constexpr scene::Font font{12, true};
      constexpr double inset = 14;
      both.append_below(
          {{width_, height_of_run_name},
           theme_.background,
           {scene::Label{{inset, inset},
                         scene::elide_front(runs_[run].name, font, width_ - 2 * inset),
                         theme_.text,
                         scene::Align::left,
                         font}}});
      both.append_below(std::move(pictures[run].scene));
    }
    return both;
  }

  /// Over many steps, both curves would be plain slopes. So without a finding this shows one
  /// typical step.
  scene::Scene draw_arrivals(std::optional<double> height) {
    const Render kept = requests_[0];
    TimeRange of_second = probes_[1].range;
    if (!probes_[0].finding && have_common_steps() && outlines_[0].step_ranges.size() > 1) {
      const scene::StepList steps = outlines_[0].steps();
      requests_[0].range = steps.ranges[scene::typical_step(steps)];
      of_second = same_part_of_second(*requests_[0].range);
    }
    const scene::ArrivalCurve curve =
        runs_[1].session.ask(CountArrivals{of_second, probes_[0].receiver}, progress_);
    requests_[0].chart.other = {curve, runs_[1].name, runs_[0].name};
    scene::Scene chart = ask(0, Part::arrivals, height).scene;
    requests_[0] = kept;
    return chart;
  }

  const std::array<NamedSession, 2>& runs_;
  const Render& request_;
  const model::Progress& progress_;
  const scene::Theme& theme_;
  double width_;
  std::array<Render, 2> requests_;
  std::array<Outline, 2> outlines_;
  std::array<Picture, 2> probes_;
};

}  // namespace

Picture render_pair(const std::array<NamedSession, 2>& runs, const Render& request,
                    const model::Progress& progress) {
  return PairMaker(runs, request, progress).draw();
}

}  // namespace landfall::query
