// Paints one band of items: a strip of colour, and on it whatever is wide enough for detail.
#pragma once

#include "scene/draw/mixer.hpp"
#include "scene/layout.hpp"
#include "scene/text.hpp"

namespace landfall::scene {

class BandPainter {
 public:
  /// A band that `is_mean` of several processes gets no labels or hatching, however tall it is.
  BandPainter(const Layout& layout, const Box& box, bool is_mean = false)
      : scale_(layout.scale()),
        theme_(layout.theme()),
        box_(box),
        is_mean_(is_mean),
        mixer_(scale_, layout.surface().pixel_ratio, theme_.background),
        isolation_(scale_.duration_of(distance_between_hairlines)),
        gaps_(scale_.duration_of(distance_between_faint_pixels)),
        hairline_(scale_.duration_of(hairline_width)),
        detail_(scale_.duration_of(least_width_for_detail)) {}

  Mixer& mixer() { return mixer_; }
  bool detailed() const { return !is_mean_ && box_.height() >= least_height_for_detail - 1; }
  bool is_wide(model::TimeRange range) const { return detailed() && range.length() >= detail_; }

  Box box_of(model::TimeRange range) const {
    return {scale_.clamped_x_of(range.begin), box_.top, scale_.clamped_x_of(range.end),
            box_.bottom};
  }

  bool takes_label(model::TimeRange range) const {
    return !is_mean_ && box_.height() >= least_height_for_labels &&
           box_of(range).width() >= least_width_for_label;
  }

  /// Draws a separator before a wide item. A very short item is widened to stay visible, unless it
  /// is one of many close together.
  void outline(model::TimeRange range, Color color) {
    if (!detailed()) {
      return;
    }
    const bool after_a_gap = gaps_.stands_alone(range);
    if (is_wide(range)) {
      mixer_.stamp(range.begin, 0.5, theme_.background);
    } else if (range.length() <= hairline_ && isolation_.stands_alone(range)) {
      lone_.emplace_back(range.begin, color);
    } else if (range.length() <= hairline_ && after_a_gap) {
      mixer_.stamp(range.begin, 1, blend(theme_.compute, color, faint_pixel));
    }
  }

  void add_block(const Block& block, const Tints& tints, const Palette& palette, float weight) {
    mixer_.add(block.range, tints.of(block) * weight);
    if (detailed()) {
      const auto largest = std::max_element(block.shares.begin(), block.shares.end());
      outline(block.range, palette[static_cast<std::size_t>(largest - block.shares.begin())]);
    }
  }

  void hatch(model::TimeRange range, Color color) {
    if (is_wide(range)) {
      details_.emplace_back(Rect{box_of(range), color, Fill::hatched});
    }
  }

  /// The first of `texts` that fits, or else the last cut short if `may_cut`.
  void label(model::TimeRange range, std::initializer_list<std::string_view> texts, Color ink,
             bool may_cut) {
    const Box box = box_of(range);
    const Font font{box.height() < 18 ? 10 : 12};
    const double room = box.width() - 4;
    const auto* const fitting =
        std::find_if(texts.begin(), texts.end(),
                     [&](std::string_view text) { return text_width(text, font) <= room; });
    if (fitting != texts.end() || (may_cut && room >= least_width_for_cut_label)) {
      const std::string_view text = fitting != texts.end() ? *fitting : *std::prev(texts.end());
      details_.emplace_back(Label{box.middle(), elide(text, font, room), ink, Align::centre, font});
    }
  }

  void finish(Shapes& out) {
    for (const auto& [time, color] : lone_) {
      mixer_.stamp(time, hairline_width, color);
    }
    out.emplace_back(mixer_.strip(box_));
    std::move(details_.begin(), details_.end(), std::back_inserter(out));
  }

 private:
  static constexpr double least_height_for_labels = 12;
  /// In pixels. Narrower items get no separator or hatching.
  static constexpr double least_width_for_detail = 8;
  static constexpr double least_width_for_label = 36;
  static constexpr double least_width_for_cut_label = 56;
  static constexpr double hairline_width = 2;
  static constexpr double distance_between_hairlines = 12;

  const TimeScale& scale_;
  const Theme& theme_;
  Box box_;
  bool is_mean_;
  Mixer mixer_;
  IsolationTest isolation_;  ///< Finds short items that are far from the last short one.
  IsolationTest gaps_;       ///< Finds items that follow a gap after any item.
  model::Duration hairline_;
  model::Duration detail_;
  std::vector<std::pair<model::Time, Color>> lone_;
  Shapes details_;
};

}  // namespace landfall::scene
