// Colours each pixel of a strip by the shares of its time, in constant time for each piece.
#pragma once

#include <array>
#include <cmath>
#include <span>
#include <vector>

#include "scene/index/block_tree.hpp"
#include "scene/time_scale.hpp"

namespace landfall::scene {

/// A colour, or the difference between two, as blue, green and red from 0 to 255.
using Tint = float __attribute__((vector_size(4 * sizeof(float))));

inline Tint tint_of(Color color) {
  return Tint{static_cast<float>(color.blue()), static_cast<float>(color.green()),
              static_cast<float>(color.red()), 0};
}

/// What each slot of a palette adds to the colour that lies under it.
class Tints {
 public:
  Tints(const Palette& palette, Color under) {
    for (std::size_t slot = 0; slot < category_count; ++slot) {
      tints_[slot] = tint_of(palette[slot]) - tint_of(under);
    }
  }

  Tint operator[](std::size_t slot) const { return tints_[slot]; }

  Tint of(const Block& block) const {
    Tint sum{};
    for (std::size_t slot = 0; slot < category_count; ++slot) {
      sum += tints_[slot] * static_cast<float>(block.shares[slot]);
    }
    return sum * static_cast<float>(1 / Block::whole);
  }

 private:
  std::array<Tint, category_count> tints_;
};

class Mixer {
 public:
  Mixer(const TimeScale& scale, double pixel_ratio, Color base);

  /// Adds `tint` to each pixel, in proportion to the part of it that `range` covers.
  void add(model::TimeRange range, Tint tint) {
    const double left = cells_.clamped_x_of(range.begin);
    const double right = cells_.clamped_x_of(range.end);
    if (const auto cell = static_cast<int>(left); cell == static_cast<int>(right)) {
      const Tint part = tint * static_cast<float>(right - left);
      changes_[cell] += part;
      changes_[cell + 1] -= part;
    } else {
      step(left, tint);
      step(right, -tint);
    }
  }

  /// The same for equal columns that fill `range`.
  void add(model::TimeRange range, std::span<const Tint> columns);

  /// Paints over `width` logical pixels from `time` on, whatever else is added.
  void stamp(model::Time time, double width, Color color);

  Strip strip(const Box& box) const;

 private:
  struct Stamp {
    std::size_t first;
    std::size_t end;
    Color color;
  };

  /// Everything right of `x` changes by `tint`.
  void step(double x, Tint tint) {
    const auto cell = static_cast<int>(x);
    const Tint later = tint * static_cast<float>(x - cell);
    changes_[cell] += tint - later;
    changes_[cell + 1] += later;
  }

  std::size_t count_;
  TimeScale cells_;
  double pixel_ratio_;
  std::vector<Tint> changes_;  ///< Each cell's difference from the one before.
  std::vector<Stamp> stamps_;
};

/// A short item that follows a gap of this many pixels gets one faint pixel, of this strength.
inline constexpr double distance_between_faint_pixels = 3;
inline constexpr double faint_pixel = 0.45;

/// Finds short items that stand alone. Those would be invisible at their share of a pixel, and need
/// a mark. Marks on many close together would overstate their time.
class IsolationTest {
 public:
  explicit IsolationTest(model::Duration distance) : distance_(distance) {}

  /// Ranges must come in order.
  bool stands_alone(model::TimeRange range) {
    const bool alone = range.begin >= next_;
    next_ = range.end + distance_;
    return alone;
  }

 private:
  model::Duration distance_;
  model::Time next_ = model::Time::min();
};

}  // namespace landfall::scene
