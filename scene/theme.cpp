#include "scene/theme.hpp"

#include <algorithm>
#include <cmath>

namespace landfall::scene {

using model::CallRole;

namespace {

/// From 0 to 255.
double luma_of(Color color) {
  return 0.299 * color.red() + 0.587 * color.green() + 0.114 * color.blue();
}

}  // namespace

Category category_of(CallRole role) {
  switch (role) {
    case CallRole::send:
    case CallRole::post_send:
    case CallRole::start:
      return Category::send;
    case CallRole::receive:
    case CallRole::send_receive:
    case CallRole::post_receive:
    case CallRole::probe:
    case CallRole::poll_probe:
      return Category::receive;
    case CallRole::wait_all:
    case CallRole::wait_any:
    case CallRole::test:
      return Category::wait;
    case CallRole::collective:
    case CallRole::post_collective:
      return Category::collective;
    case CallRole::one_sided:
    case CallRole::window_sync:
      return Category::one_sided;
    case CallRole::file:
    case CallRole::collective_file:
      return Category::file;
    default:
      return Category::other;
  }
}

std::string_view name_of(Category category) {
  constexpr std::array<std::string_view, category_count> names{"send",
                                                               "receive",
                                                               "transfer in Wait/Test",
                                                               "collective",
                                                               "one-sided",
                                                               "file I/O",
                                                               "other MPI",
                                                               "waiting for a peer",
                                                               "waiting in a collective",
                                                               "stalled",
                                                               "waiting or work: unknown"};
  return names[slot_of(category)];
}

const Theme& light_theme() {
  constexpr auto rgb = Color::rgb;
  static constexpr Theme theme{
      .background = rgb(0xffffff),
      .panel = rgb(0xf4f6f8),
      .rule = rgb(0xe1e5ea),
      .text = rgb(0x1b2230),
      .faint_text = rgb(0x626c7c),
      .accent = rgb(0x00707f),
      .compute = rgb(0xdde1e7),
      .idle = rgb(0x626468),
      .delay = rgb(0xa30014),
      .off_cpu = rgb(0x30343c),
      .pause = rgb(0x76a300),
      .critical_path = rgb(0xc715a5),
      .warning = rgb(0x9a5200),
      .categories = {rgb(0x1460cc), rgb(0x149876), rgb(0x63b8f0), rgb(0xa270d6), rgb(0x14357a),
                     rgb(0x2c6352), rgb(0x839ab3), rgb(0xffd451), rgb(0xf0a53a), rgb(0xd5620a),
                     rgb(0xc0b5a5)},
      .regions = {rgb(0xc9dcee), rgb(0xcfe6d8), rgb(0xeedfc2), rgb(0xe3d3e6), rgb(0xc8e4e6),
                  rgb(0xe9d2cc), rgb(0xd6d6f0), rgb(0xdde3c4), rgb(0xecd5de), rgb(0xd9dde3),
                  rgb(0xc6e8df)}};
  return theme;
}

const Theme& dark_theme() {
  constexpr auto rgb = Color::rgb;
  static constexpr Theme theme{
      .background = rgb(0x15181e),
      .panel = rgb(0x1d2129),
      .rule = rgb(0x2e3440),
      .text = rgb(0xe6e9ef),
      .faint_text = rgb(0x9aa4b4),
      .accent = rgb(0x6fe6e6),
      .compute = rgb(0x343b48),
      .idle = rgb(0x5c5a55),
      .delay = rgb(0xe9176d),
      .off_cpu = rgb(0xf6f7f9),
      .pause = rgb(0x9be03c),
      .critical_path = rgb(0xfa9bf5),
      .warning = rgb(0xf0b849),
      .categories = {rgb(0x3173e5), rgb(0x00b6ae), rgb(0x86cdf5), rgb(0x968aed), rgb(0x3542a6),
                     rgb(0x307852), rgb(0x767790), rgb(0xe3d577), rgb(0xdea125), rgb(0xa65004),
                     rgb(0xb19c71)},
      .regions = {rgb(0x35506b), rgb(0x355a48), rgb(0x625233), rgb(0x574160), rgb(0x2f585c),
                  rgb(0x65433b), rgb(0x45456f), rgb(0x4f5733), rgb(0x613c4d), rgb(0x47505e),
                  rgb(0x2e5f54)}};
  return theme;
}

Color Theme::asleep() const {
  return blend(background, compute, 0.3);
}

Color hatching_for(const Theme& theme, Category family, Category part) {
  return part == Category::stalled ? Color::rgb(0x000000).with_alpha(0.22)
                                   : theme.of(family).with_alpha(0.32);
}

Color blend(Color from, Color to, double fraction) {
  const auto mix = [fraction](double first, double second) {
    return static_cast<std::uint32_t>(std::lround(first + (second - first) * fraction));
  };
  return Color::rgb(mix(from.red(), to.red()) << 16U | mix(from.green(), to.green()) << 8U |
                    mix(from.blue(), to.blue()));
}

Color shade_of(const Theme& theme, Color color, double fraction) {
  constexpr double least_contrast = 150;
  const auto contrast = [&theme](Color of) { return std::abs(luma_of(of) - luma_of(theme.panel)); };
  const double own = contrast(color);
  const double wanted = std::clamp(fraction, 0.0, 1.0) * std::max(own, least_contrast);
  return wanted <= own ? blend(theme.panel, color, wanted / own)
                       : blend(color, theme.text, (wanted - own) / (contrast(theme.text) - own));
}

Color ink_on(Color background) {
  return luma_of(background) > 150 ? light_theme().text : Color::rgb(0xffffff);
}

}  // namespace landfall::scene
