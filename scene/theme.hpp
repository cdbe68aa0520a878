// Colours, each with one meaning in all outputs. Computing is grey, MPI at work is cool, waiting is
// warm, and what causes it is crimson. Those that fill areas differ also to the colour-blind.
#pragma once

#include <array>
#include <cstdint>
#include <string_view>

#include "model/call_role.hpp"
#include "scene/scene.hpp"

namespace landfall::scene {

/// What a thread's time in MPI is coloured by. The last four are parts of calls, not families.
enum class Category : std::uint8_t {
  send,
  receive,
  wait,  ///< The work in a Wait or Test, as opposed to its waiting.
  collective,
  one_sided,
  file,
  other,
  late_peer,
  late_collective,  ///< The same in a collective call.
  stalled,
  unknown,
};
inline constexpr std::size_t category_count = 11;

constexpr std::size_t slot_of(Category category) {
  return static_cast<std::size_t>(category);
}

Category category_of(model::CallRole role);
/// What a wait for a late rank is, in a call of `family`.
constexpr Category lateness_in(Category family) {
  return family == Category::collective ? Category::late_collective : Category::late_peer;
}
std::string_view name_of(Category category);

using Palette = std::array<Color, category_count>;

struct Theme {
  Color background;
  Color panel;
  Color rule;
  Color text;
  Color faint_text;
  Color accent;  ///< What is selected.
  Color compute;
  Color idle;   ///< A core with nothing to run.
  Color delay;  ///< What causes the waiting of others.
  Color off_cpu;
  Color pause;
  Color critical_path;
  Color warning;
  Palette categories;
  Palette regions;  ///< For the program's own regions, chosen by a region's id.

  /// Paler than computing, since nothing runs.
  Color asleep() const;
  Color of(Category category) const { return categories[slot_of(category)]; }
};

const Theme& light_theme();
const Theme& dark_theme();

/// The colour of the hatching over a waiting or unknown `part` of a call of `family`.
Color hatching_for(const Theme& theme, Category family, Category part);
/// `from` at 0, `to` at 1.
Color blend(Color from, Color to, double fraction);
/// A shade of `color` for a heat map: the panel's colour at 0, and at 1 far enough from it to stand
/// out. Its lightness changes evenly in between.
Color shade_of(const Theme& theme, Color color, double fraction);
/// Dark or white, whichever reads better on `background`.
Color ink_on(Color background);

}  // namespace landfall::scene
