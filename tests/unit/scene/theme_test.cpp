// The colours, as readers with and without colour blindness see them.
#include "scene/theme.hpp"

#include <gtest/gtest.h>

#include <algorithm>
#include <cmath>
#include <functional>

namespace landfall::scene {
namespace {

using Triple = std::array<double, 3>;
using Transform = std::array<Triple, 3>;

/// On linear RGB, from Machado, Oliveira and Fernandes (2009), at full severity.
constexpr std::array<std::pair<const char*, Transform>, 4> visions{{
    {"normal", {{{1, 0, 0}, {0, 1, 0}, {0, 0, 1}}}},
    {"protanopia",
     {{{0.152286, 1.052583, -0.204868},
       {0.114503, 0.786281, 0.099216},
       {-0.003882, -0.048116, 1.051998}}}},
    {"deuteranopia",
     {{{0.367322, 0.860646, -0.227968},
       {0.280085, 0.672501, 0.047413},
       {-0.011820, 0.042940, 0.968881}}}},
    {"tritanopia",
     {{{1.255528, -0.076749, -0.178779},
       {-0.078411, 0.930809, 0.147602},
       {0.004733, 0.691367, 0.303900}}}},
}};

/// In Oklab, where about 0.02 is just noticeable.
constexpr double least_distance = 0.08;

Triple transformed(const Transform& transform, Triple in, auto then) {
  Triple out{};
  for (std::size_t row = 0; row < 3; ++row) {
    out[row] =
        then(transform[row][0] * in[0] + transform[row][1] * in[1] + transform[row][2] * in[2]);
  }
  return out;
}

Triple oklab_of(Color color, const Transform& vision) {
  constexpr Transform to_cones{{{0.4122214708, 0.5363325363, 0.0514459929},
                                {0.2119034982, 0.6806995451, 0.1073969566},
                                {0.0883024619, 0.2817188376, 0.6299787005}}};
  constexpr Transform to_oklab{{{0.2104542553, 0.7936177850, -0.0040720468},
                                {1.9779984951, -2.4285922050, 0.4505937099},
                                {0.0259040371, 0.7827717662, -0.8086757660}}};
  const auto linear = [](double channel) {
    channel /= 255;
    return channel <= 0.04045 ? channel / 12.92 : std::pow((channel + 0.055) / 1.055, 2.4);
  };
  const Triple seen =
      transformed(vision, {linear(color.red()), linear(color.green()), linear(color.blue())},
                  [](double value) { return std::clamp(value, 0.0, 1.0); });
  const Triple cones = transformed(to_cones, seen, [](double value) { return std::cbrt(value); });
  return transformed(to_oklab, cones, std::identity());
}

double distance_between(Color first, Color second, const Transform& vision) {
  const Triple a = oklab_of(first, vision);
  const Triple b = oklab_of(second, vision);
  return std::hypot(a[0] - b[0], a[1] - b[1], a[2] - b[2]);
}

void expect_apart(const std::vector<Color>& colors, const char* name, const Transform& vision) {
  for (std::size_t first = 0; first < colors.size(); ++first) {
    for (std::size_t second = 0; second < first; ++second) {
      EXPECT_GE(distance_between(colors[first], colors[second], vision), least_distance)
          << name << std::hex << ": " << colors[first].argb << " and " << colors[second].argb;
    }
  }
}

TEST(Theme, TheColoursOfAreasDifferInEveryKindOfVision) {
  for (const Theme* theme : {&light_theme(), &dark_theme()}) {
    std::vector colors{theme->background, theme->compute, theme->delay};
    colors.insert(colors.end(), theme->categories.begin(), theme->categories.end());
    for (const auto& [name, vision] : visions) {
      expect_apart(colors, name, vision);
      expect_apart({theme->background, theme->compute, theme->idle, theme->off_cpu,
                    theme->of(Category::wait), theme->of(Category::late_peer)},
                   name, vision);
    }
  }
}

TEST(Theme, NoMarkHasTheColourOfAnotherMeaning) {
  for (const Theme* theme : {&light_theme(), &dark_theme()}) {
    std::vector colors{theme->accent, theme->pause, theme->critical_path, theme->off_cpu,
                       theme->delay};
    expect_apart(colors, visions[0].first, visions[0].second);
    for (const Color color : colors) {
      EXPECT_EQ(std::ranges::count(theme->categories, color), 0);
    }
  }
}

TEST(Theme, ShadesGrowEverFurtherFromThePanelInEveryKindOfVision) {
  for (const Theme* theme : {&light_theme(), &dark_theme()}) {
    for (const Color color :
         {theme->compute, theme->delay, theme->of(Category::send), theme->of(Category::wait)}) {
      for (const auto& [name, vision] : visions) {
        double reached = -1;
        for (const double fraction : {0.0, 0.25, 0.5, 0.75, 1.0}) {
          const double distance =
              distance_between(theme->panel, shade_of(*theme, color, fraction), vision);
          EXPECT_GT(distance, std::exchange(reached, distance)) << name;
        }
        EXPECT_GT(reached, 4 * least_distance) << name;
      }
    }
  }
}

}  // namespace
}  // namespace landfall::scene
