#include "report/exports/svg.hpp"

#include <fmt/format.h>

#include <array>
#include <cmath>
#include <cstdlib>
#include <map>
#include <set>

#include "report/escape.hpp"
#include "scene/text.hpp"

namespace landfall::report {
namespace {

using namespace scene;

/// Neighbouring cells whose channels differ by no more than this, of 255, become one rectangle.
constexpr int unnoticed_difference = 6;

double rounded(double value) {
  return std::round(value * 100) / 100;
}

std::string paint(std::string_view property, Color color) {
  std::string text = fmt::format(R"({}="#{:06x}")", property, color.argb & 0xffffffU);
  if (color.alpha() != 255) {
    text += fmt::format(R"( {}-opacity="{}")", property, rounded(color.alpha() / 255.0));
  }
  return text;
}

std::string geometry(const Box& box) {
  return fmt::format(R"(x="{}" y="{}" width="{}" height="{}")", rounded(box.left), rounded(box.top),
                     rounded(box.width()), rounded(box.height()));
}

bool look_alike(Color first, Color second) {
  const auto close = [](std::uint32_t one, std::uint32_t other) {
    return std::abs(static_cast<int>(one) - static_cast<int>(other)) <= unnoticed_difference;
  };
  return close(first.red(), second.red()) && close(first.green(), second.green()) &&
         close(first.blue(), second.blue());
}

class Writer {
 public:
  explicit Writer(std::string& out) : out_(out) {}

  void operator()(const Rect& rect) {
    std::string style = paint("fill", rect.color);
    if (rect.fill == Fill::hatched) {
      style = fmt::format(R"x(fill="url(#{})")x", hatching(rect.color));
    } else if (rect.fill == Fill::outline) {
      style = fmt::format(R"(fill="none" stroke-width="{}" {})", outline_width,
                          paint("stroke", rect.color));
    } else if (rect.fill == Fill::rounded) {
      style += fmt::format(R"( rx="{}")", corner_radius);
    }
    out_ += fmt::format("<rect {} {}/>\n", geometry(rect.box), style);
  }

  /// Uses a nested <svg> with one unit for each cell, where each run of cells is a stroke along y =
  /// 0.5.
  void operator()(const Strip& strip) {
    std::map<std::uint32_t, std::string> runs;
    for (std::size_t first = 0, end = 0; first < strip.cells.size(); first = end) {
      while (end < strip.cells.size() && look_alike(strip.cells[first], strip.cells[end])) {
        ++end;
      }
      runs[strip.cells[first].argb] += fmt::format("M{} .5H{}", first, end);
    }
    out_ += fmt::format(
        R"(<svg {} viewBox="0 0 {} 1" preserveAspectRatio="none" shape-rendering="crispEdges">)",
        geometry(strip.box), strip.cells.size());
    for (const auto& [argb, path] : runs) {
      out_ += fmt::format(R"(<path {} d="{}"/>)", paint("stroke", {argb}), path);
    }
    out_ += "</svg>\n";
  }

  void operator()(const scene::Line& line) {
    const std::string dashes =
        line.dashed ? fmt::format(R"( stroke-dasharray="{}")", pattern_period / 2) : "";
    out_ += fmt::format(R"(<path d="M{} {}L{} {}" stroke-width="{}" {}{}/>)", rounded(line.from.x),
                        rounded(line.from.y), rounded(line.to.x), rounded(line.to.y),
                        rounded(line.width), paint("stroke", line.color), dashes) +
            '\n';
  }

  void operator()(const Mark& mark) {
    if (mark.symbol == Symbol::dot || mark.symbol == Symbol::ring) {
      const std::string style = mark.symbol == Symbol::dot
                                    ? paint("fill", mark.color)
                                    : fmt::format(R"(fill="none" stroke-width="{}" {})", ring_width,
                                                  paint("stroke", mark.color));
      out_ += fmt::format("<circle cx=\"{}\" cy=\"{}\" r=\"{}\" {}/>\n", rounded(mark.at.x),
                          rounded(mark.at.y), rounded(mark.radius), style);
      return;
    }
    out_ += "<polygon points=\"";
    for (const Point corner : corners_of(mark)) {
      out_ += fmt::format("{},{} ", rounded(corner.x), rounded(corner.y));
    }
    out_ += "\" " + paint("fill", mark.color) + "/>\n";
  }

  void operator()(const Label& label) {
    constexpr std::array anchors{"start", "middle", "end"};
    constexpr double middle_to_baseline = 0.35;
    out_ += fmt::format(R"(<text x="{}" y="{}" font-size="{}" text-anchor="{}" {}{}>{}</text>)",
                        rounded(label.at.x),
                        rounded(label.at.y + middle_to_baseline * label.font.size), label.font.size,
                        anchors[static_cast<std::size_t>(label.align)], paint("fill", label.color),
                        label.font.bold ? R"( font-weight="bold")" : "", markup_text(label.text)) +
            '\n';
  }

  /// A nested viewport clips, and needs no id that could clash with another picture's.
  void operator()(const Clip& clip) {
    const Box& box = clip.box;
    out_ +=
        fmt::format("</svg><svg {} viewBox=\"{} {} {} {}\">\n", geometry(box), rounded(box.left),
                    rounded(box.top), rounded(box.width()), rounded(box.height()));
  }

 private:
  /// The id determines the pattern, so pictures on one page may share it.
  std::string hatching(Color color) {
    std::string id = fmt::format("hatch-{:08x}", color.argb);
    if (hatchings_.insert(color.argb).second) {
      out_ += fmt::format(
          R"x(<pattern id="{0}" width="{1}" height="{1}" patternUnits="userSpaceOnUse" )x"
          R"x(patternTransform="skewX(-45)"><rect width="{2}" height="{1}" {3}/></pattern>)x",
          id, pattern_period, pattern_period / 3, paint("fill", color));
    }
    return id;
  }

  std::string& out_;
  std::set<std::uint32_t> hatchings_;
};

}  // namespace

std::string svg_of(const Scene& scene) {
  std::string out =
      fmt::format(R"(<svg xmlns="http://www.w3.org/2000/svg" width="{0}" height="{1}" )"
                  R"(viewBox="0 0 {0} {1}" font-family="{2}, Verdana, sans-serif"><svg>)",
                  scene.size.width, scene.size.height, font_family) +
      '\n';
  Writer writer(out);
  writer(Rect{{0, 0, scene.size.width, scene.size.height}, scene.background});
  for (const Shape& shape : scene.shapes) {
    std::visit(writer, shape);
  }
  return out + "</svg></svg>\n";
}

}  // namespace landfall::report
