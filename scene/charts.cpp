#include "scene/charts.hpp"

#include <fmt/format.h>

#include <cmath>

#include "model/wording.hpp"
#include "scene/text.hpp"

namespace landfall::scene {

using namespace model;

namespace {

constexpr const char* no_messages = "No messages arrive in this range.";

double share_of(std::uint64_t part, std::uint64_t whole) {
  return whole == 0 ? 0 : static_cast<double>(part) / static_cast<double>(whole);
}

}  // namespace

Scene draw_notice(std::string text, Size size, const Theme& theme) {
  const Point middle{size.width / 2, size.height / 2};
  return {
      size, theme.background, {Label{middle, std::move(text), theme.faint_text, Align::centre}}};
}

SizeHistogram::SizeHistogram(std::span<const analysis::SizeClass> sizes)
    : sizes_(sizes.begin(), sizes.end()) {}

Box SizeHistogram::column_of(std::size_t position, Size size) const {
  const double width = std::min(120.0, (size.width - 28) / static_cast<double>(sizes_.size()));
  const double left = 14 + static_cast<double>(position) * width;
  return {left, 48, left + width, std::max(49.0, size.height - 40)};
}

Scene SizeHistogram::draw(Size size, const Theme& theme) const {
  if (sizes_.empty()) {
    return draw_notice(no_messages, size, theme);
  }
  analysis::Traffic total;
  for (const analysis::SizeClass& size_class : sizes_) {
    total += size_class.traffic;
  }
  double tallest = 0;
  for (const analysis::SizeClass& size_class : sizes_) {
    tallest = std::max({tallest, share_of(size_class.traffic.messages, total.messages),
                        share_of(size_class.traffic.bytes, total.bytes)});
  }
  Scene scene{size, theme.background};
  Shapes& out = scene.shapes;
  const std::array colors{shade_of(theme, theme.of(Category::send), 0.4), theme.of(Category::send)};
  double x = 14;
  for (const auto& [text, color] :
       {std::pair("share of " + format_count(total.messages, "message"), colors[0]),
        std::pair("share of " + format_bytes(total.bytes), colors[1])}) {
    out.emplace_back(Rect{{x, 10, x + 12, 22}, color});
    out.emplace_back(Label{{x + 17, 16}, text, theme.text, Align::left, small_font});
    x += 37 + text_width(text, small_font);
  }
  for (std::size_t position = 0; position < sizes_.size(); ++position) {
    const analysis::SizeClass& size_class = sizes_[position];
    const Box column = column_of(position, size);
    const auto label = [&](Point at, const std::string& text, double room) {
      if (text_width(text, {10}) <= room) {
        out.emplace_back(Label{at, text, theme.faint_text, Align::centre, {10}});
      }
    };
    const std::array shares{share_of(size_class.traffic.messages, total.messages),
                            share_of(size_class.traffic.bytes, total.bytes)};
    for (std::size_t side = 0; side < shares.size(); ++side) {
      const double left = column.left + column.width() * (side == 0 ? 0.1 : 0.5);
      const Box bar{left, column.bottom - std::max(1.0, column.height() * shares[side] / tallest),
                    left + column.width() * 0.4 - 1, column.bottom};
      out.emplace_back(Rect{bar, colors[side]});
      label({bar.middle().x, bar.top - 8}, format_percent(shares[side]), bar.width() + 4);
    }
    const double middle = column.middle().x;
    label({middle, column.bottom + 12}, format_bytes(size_class.least_bytes), column.width() + 4);
    if (size_class.most_bytes > size_class.least_bytes) {
      label({middle, column.bottom + 26}, "to " + format_bytes(size_class.most_bytes),
            column.width());
    }
  }
  return scene;
}

std::optional<ChartPart> SizeHistogram::part_at(Size size, Point point) const {
  for (std::size_t position = 0; position < sizes_.size(); ++position) {
    const Box column = column_of(position, size);
    if (const analysis::SizeClass& found = sizes_[position];
        point.x >= column.left && point.x < column.right) {
      const std::string sizes = fmt::format("{} to {} bytes", format_count(found.least_bytes),
                                            format_count(found.most_bytes));
      return ChartPart{
          {{}, {}, found.least_bytes, found.most_bytes, sizes},
          fmt::format("{}: {}, {}", sizes, format_count(found.traffic.messages, "message"),
                      format_bytes(found.traffic.bytes))};
    }
  }
  return std::nullopt;
}

}  // namespace landfall::scene
