#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <limits>
#include <utility>

#include "model/printable.hpp"
#include "model/wording.hpp"
#include "report/text/verdict.hpp"
#include "runs/scale/outputs.hpp"
#include "runs/scale/wording.hpp"
#include "scene/text.hpp"
#include "scene/theme.hpp"
#include "scene/time_parts.hpp"

namespace landfall::runs::scale {
namespace {

using analysis::ledger::Heading;
using model::Seconds;
using scene::Align;
using scene::Box;
using scene::Color;
using scene::Label;
using scene::small_font;

constexpr scene::Size picture_size{1100, 460};
constexpr Box box_of_curve{76, 96, 560, 410};
constexpr Box box_of_ledger{660, 96, 950, 410};
constexpr double left_margin = 16;
constexpr double line_height = 18;
constexpr double gap = 8;

Color color_of_heading(Heading heading, const scene::Theme& theme) {
  switch (heading) {
    case Heading::computing:
      return color_of(scene::TimePart::computing, theme);
    case Heading::files:
      return theme.of(scene::Category::file);
    case Heading::moving_data:
      return theme.of(scene::Category::wait);
    case Heading::waiting:
      return theme.of(scene::Category::late_peer);
    case Heading::idle:
      return theme.idle;
    case Heading::without_cpu:
      return theme.off_cpu;
    case Heading::tracer:
      return theme.pause;
    case Heading::unknown:
      break;
  }
  return theme.of(scene::Category::unknown);
}

/// The numbers from `least` to `most` that are 1, 2 or 5 times a power of ten, or only the powers
/// if those would be too many.
std::vector<double> round_numbers(double least, double most) {
  constexpr double most_decades_divided = 3;
  const bool divides = std::log10(most / least) <= most_decades_divided;
  std::vector<double> numbers;
  for (auto power = static_cast<int>(std::floor(std::log10(least))); power <= std::log10(most);
       ++power) {
    for (const double digit : {1, 2, 5}) {
      const double number = digit * std::pow(10, power);
      if (number >= least && number <= most && (divides || digit == 1)) {
        numbers.push_back(number);
      }
    }
  }
  return numbers;
}

/// From 0 up to `most`, in round steps.
std::vector<double> even_steps(double most) {
  constexpr double fewest_steps = 3;
  const double step = round_numbers(most / fewest_steps / 10, most / fewest_steps).back();
  std::vector<double> numbers;
  for (int count = 0; count * step <= most; ++count) {
    numbers.push_back(count * step);
  }
  return numbers;
}

class Painter {
 public:
  explicit Painter(const Study& study) : study_(study) {}

  scene::Scene paint() && {
    constexpr scene::Font title_font{15, true};
    out_.emplace_back(Label{{left_margin, 24},
                            scene::elide(model::printable(headline(study_)), title_font,
                                         picture_size.width - 2 * left_margin),
                            theme_.text,
                            Align::left,
                            title_font});
    paint_curve();
    paint_ledger();
    return {picture_size, theme_.background, std::move(out_)};
  }

 private:
  void note(scene::Point at, std::string text, Align align) {
    out_.emplace_back(Label{at, std::move(text), theme_.faint_text, align, small_font});
  }

  void frame(const Box& box, std::string title) {
    constexpr double width_of_axis = 60;
    out_.emplace_back(Label{{box.left - width_of_axis, box.top - 2 * line_height - gap / 2},
                            std::move(title),
                            theme_.text,
                            Align::left,
                            {12, true}});
    out_.emplace_back(
        scene::Line{{box.left, box.bottom}, {box.right, box.bottom}, theme_.faint_text});
    note({box.middle().x, box.bottom + 2 * line_height - gap / 2}, "ranks", Align::centre);
    end_of_last_tick_ = std::numeric_limits<double>::lowest();
  }

  void rule(const Box& box, double y, std::string text) {
    out_.emplace_back(scene::Line{{box.left, y}, {box.right, y}, theme_.rule});
    note({box.left - gap, y}, std::move(text), Align::right);
  }

  /// From left to right. One that would touch the last is left out.
  void tick(const Box& box, double x, std::size_t ranks) {
    const std::string text = model::format_count(ranks);
    const double half = scene::text_width(text, small_font) / 2;
    if (x - half > end_of_last_tick_ + gap / 2) {
      note({x, box.bottom + line_height - gap / 2}, text, Align::centre);
      end_of_last_tick_ = x + half;
    }
  }

  Seconds ideal_at(const Point& point) const {
    return study_.ideal(study_.sizes.front().time(), point.ranks);
  }

  double x_of(const Point& point) const {
    constexpr double inset = 24;
    const auto first = static_cast<double>(study_.curve.front().ranks);
    const auto last = static_cast<double>(study_.curve.back().ranks);
    const double fraction =
        last > first ? std::log(static_cast<double>(point.ranks) / first) / std::log(last / first)
                     : 0.5;
    return std::lerp(box_of_curve.left + inset, box_of_curve.right - inset, fraction);
  }

  double y_of(Seconds time) const {
    return std::lerp(box_of_curve.bottom, box_of_curve.top,
                     std::log(time / shortest_) / std::log(longest_ / shortest_));
  }

  void paint_time_axis() {
    // With this room on each side, the axis has at least one round number.
    constexpr double room = 1.6;
    for (const Point& point : study_.curve) {
      shortest_ = std::min({shortest_, point.estimate.low / room, ideal_at(point) / room});
      longest_ = std::max({longest_, point.estimate.high * room, ideal_at(point) * room});
    }
    for (const double seconds : round_numbers(shortest_.count(), longest_.count())) {
      rule(box_of_curve, y_of(Seconds(seconds)), model::format_duration(Seconds(seconds)));
    }
  }

  void paint_mark(scene::Point at, bool is_measured) {
    constexpr double radius = 4.5;
    out_.emplace_back(scene::Mark{at, scene::Symbol::dot, theme_.background, radius});
    out_.emplace_back(scene::Mark{at, is_measured ? scene::Symbol::dot : scene::Symbol::ring,
                                  theme_.accent, radius});
  }

  void paint_range(const Point& point) {
    constexpr double half_width = 4;
    const double x = x_of(point);
    const double low = y_of(point.estimate.low);
    const double high = y_of(point.estimate.high);
    out_.emplace_back(scene::Line{{x, low}, {x, high}, theme_.accent});
    for (const double y : {low, high}) {
      out_.emplace_back(scene::Line{{x - half_width, y}, {x + half_width, y}, theme_.accent});
    }
  }

  void paint_key_of_curve() {
    scene::Point at{left_margin + gap, box_of_curve.top - line_height};
    const auto explain = [&](const char* text) {
      note({at.x + 1.5 * gap, at.y}, text, Align::left);
      at.x += scene::text_width(text, small_font) + 4.5 * gap;
    };
    paint_mark(at, true);
    explain("measured");
    if (!std::ranges::all_of(study_.curve, &Point::is_measured)) {
      paint_mark(at, false);
      explain("predicted, with its range");
    }
    out_.emplace_back(scene::Line{{at.x - gap, at.y}, {at.x + gap, at.y}, theme_.faint_text});
    explain("perfect scaling");
  }

  void paint_curve() {
    const std::vector<Point>& curve = study_.curve;
    paint_time_axis();
    frame(box_of_curve, "Time from MPI_Init to MPI_Finalize, and efficiency");
    paint_key_of_curve();
    out_.emplace_back(scene::Line{{x_of(curve.front()), y_of(ideal_at(curve.front()))},
                                  {x_of(curve.back()), y_of(ideal_at(curve.back()))},
                                  theme_.faint_text});
    const auto place = [this](const Point& point) {
      return scene::Point{x_of(point), y_of(point.estimate.time)};
    };
    for (std::size_t at = 1; at < curve.size(); ++at) {
      out_.emplace_back(scene::Line{place(curve[at - 1]), place(curve[at]), theme_.accent, 2,
                                    !curve[at - 1].is_measured || !curve[at].is_measured});
    }
    for (const Point& point : curve) {
      paint_range(point);
      paint_mark(place(point), point.is_measured);
      const double last_tick = end_of_last_tick_;
      tick(box_of_curve, x_of(point), point.ranks);
      if (end_of_last_tick_ > last_tick) {
        out_.emplace_back(Label{{x_of(point) + gap / 2, y_of(point.estimate.high) - 2 * gap},
                                model::format_percent(point.efficiency),
                                theme_.text,
                                Align::centre,
                                small_font});
      }
    }
  }

  /// For a fixed problem the cores' whole time, and else each core's. Either stays the same with
  /// perfect scaling.
  double height_of(const Size& size) const {
    const double cores = size.typical().cores().value_or(0);
    return size.time().count() * (study_.problem == Problem::fixed || cores == 0 ? cores : 1);
  }

  void paint_key_of_ledger() {
    constexpr double side = 10;
    const double left = box_of_ledger.right + 2 * gap;
    double y = box_of_ledger.bottom - side / 2;
    for (const Heading heading : analysis::ledger::headings) {
      if (std::ranges::any_of(study_.sizes, [heading](const Size& size) {
            const auto& ledger = size.typical().summary.ledger;
            return ledger && ledger->share_of(heading) >= report::least_share_printed;
          })) {
        out_.emplace_back(scene::Rect{{left, y - side / 2, left + side, y + side / 2},
                                      color_of_heading(heading, theme_)});
        note({left + side + gap / 2, y}, report::name_of(heading), Align::left);
        y -= line_height;
      }
    }
  }

  void paint_ledger() {
    const Box& box = box_of_ledger;
    const bool is_fixed = study_.problem == Problem::fixed;
    double tallest = 0;
    for (const Size& size : study_.sizes) {
      tallest = std::max(tallest, height_of(size));
    }
    for (const double seconds : tallest > 0 ? even_steps(tallest) : std::vector<double>()) {
      rule(box, box.bottom - box.height() * seconds / tallest,
           seconds > 0 ? model::format_duration(Seconds(seconds)) : "0");
    }
    frame(box, is_fixed ? "The time of all cores together" : "The time of each core");
    note({box.left - 60, box.top - line_height}, "With perfect scaling, all bars are equally high.",
         Align::left);
    constexpr double widest_bar = 64;
    const double pitch = box.width() / static_cast<double>(study_.sizes.size());
    const double half = std::min(widest_bar, pitch * 0.7) / 2;
    double x = box.left + pitch / 2;
    for (const Size& size : study_.sizes) {
      tick(box, x, size.ranks);
      if (const auto& ledger = size.typical().summary.ledger; ledger && tallest > 0) {
        double y = box.bottom;
        for (const Heading heading : analysis::ledger::headings) {
          const double height =
              box.height() * ledger->share_of(heading) * height_of(size) / tallest;
          out_.emplace_back(
              scene::Rect{{x - half, y - height, x + half, y}, color_of_heading(heading, theme_)});
          y -= height;
        }
      } else {
        note({x, box.bottom - line_height}, "unknown", Align::centre);
      }
      x += pitch;
    }
    paint_key_of_ledger();
  }

  const Study& study_;
  const scene::Theme& theme_ = scene::light_theme();
  scene::Shapes out_;
  Seconds shortest_ = Seconds::max();
  Seconds longest_{};
  double end_of_last_tick_ = 0;
};

}  // namespace

scene::Scene draw(const Study& study) {
  return Painter(study).paint();
}

}  // namespace landfall::runs::scale
