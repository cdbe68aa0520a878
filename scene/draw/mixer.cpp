#include "scene/draw/mixer.hpp"

namespace landfall::scene {
namespace {

Color color_of(Tint tint) {
  using Integers = std::int32_t __attribute__((vector_size(sizeof(Tint))));
  constexpr Tint lowest{};
  constexpr Tint highest{255, 255, 255, 255};
  tint = tint > lowest ? tint : lowest;
  tint = tint < highest ? tint : highest;
  const Integers channels = __builtin_convertvector(tint + 0.5F, Integers);
  return Color::rgb(static_cast<std::uint32_t>(channels[2] << 16 | channels[1] << 8 | channels[0]));
}

}  // namespace

Mixer::Mixer(const TimeScale& scale, double pixel_ratio, Color base)
    : count_(static_cast<std::size_t>(std::ceil((scale.right() - scale.left()) * pixel_ratio))),
      cells_(scale.range(), 0, static_cast<double>(count_)),
      pixel_ratio_(pixel_ratio),
      changes_(count_ + 2) {
  changes_.front() = tint_of(base);
}

void Mixer::add(model::TimeRange range, std::span<const Tint> columns) {
  const double left = cells_.x_of(range.begin);
  const double width = (cells_.x_of(range.end) - left) / static_cast<double>(columns.size());
  double x = left;
  Tint before{};
  for (const Tint& column : columns) {
    step(std::clamp(x, 0.0, cells_.right()), column - before);
    before = column;
    x += width;
  }
  step(std::clamp(x, 0.0, cells_.right()), -before);
}

void Mixer::stamp(model::Time time, double width, Color color) {
  if (cells_.range().contains(time)) {
    const auto first = static_cast<std::size_t>(cells_.x_of(time));
    const auto cells = static_cast<std::size_t>(std::ceil(width * pixel_ratio_));
    stamps_.push_back({first, std::min(first + cells, count_), color});
  }
}

Strip Mixer::strip(const Box& box) const {
  Strip strip{box, std::vector<Color>(count_)};
  Tint current{};
  for (std::size_t cell = 0; cell < count_; ++cell) {
    current += changes_[cell];
    strip.cells[cell] = color_of(current);
  }
  for (const Stamp& stamp : stamps_) {
    for (std::size_t cell = stamp.first; cell < stamp.end; ++cell) {
      strip.cells[cell] = stamp.color;
    }
  }
  return strip;
}

}  // namespace landfall::scene
