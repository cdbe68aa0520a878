// What to show of a trace, and on what. A scene is a function of the index, a View and a Surface.
#pragma once

#include <optional>
#include <set>

#include "analysis/delays/chains.hpp"
#include "scene/item.hpp"
#include "scene/row_choice.hpp"

namespace landfall::scene {

struct Chain {
  analysis::WaitChain waits;
  std::string caption;  ///< The cause of the waits, in a few words.
  /// For a deadlock: each link's late call is the next one's call, the last leads to the first, and
  /// `waits` has nothing else.
  bool is_cycle = false;
};

/// An instance of a finding, by its positions in Analysis::findings and in `instances_of`.
struct Evidence {
  std::size_t finding = 0;
  std::size_t instance = 0;

  friend bool operator==(Evidence, Evidence) = default;
};

/// By the kind of call, or by the waiting that a rank causes.
enum class Coloring : std::uint8_t { calls, delays };

struct View {
  model::TimeRange time;
  /// The minimap's range, if it must span another run too.
  std::optional<model::TimeRange> minimap;
  double scroll = 0;  ///< Pixels of rows above the top edge.
  std::set<ProcessId> opened;
  bool fit_rows = false;  ///< Squeezes the closed rows, and merges them, until all fit.
  bool arrows = true;
  ArrowEnd arrow_end = ArrowEnd::completed;
  bool critical_path = false;
  Coloring coloring = Coloring::calls;
  RowChoice rows;

  Item selected;
  std::optional<model::TimeRange> measured;
  std::optional<model::Time> marked;
  std::optional<std::size_t> step;  ///< The one that `time` was fitted to; see scene/steps.hpp.
  std::string function;             ///< The function whose bars are highlighted.
  std::optional<Chain> chain;
  std::optional<Evidence> evidence;  ///< The instance of a finding that is highlighted.
};

struct Surface {
  Size size;
  double pixel_ratio = 1;  ///< Device pixels to a logical one.
  const Theme* theme = &light_theme();
  /// Bounds the work of a frame where there are very many rows, by blurring dense ones and by
  /// drawing only some of the processes that share one.
  bool draft = false;
  bool legend = true;
  std::string title;  ///< Tells one run from another, beside the minimap.
  /// The length of the time that another run shows. If that is longer, this one is drawn on its
  /// scale, and so ends early.
  std::optional<model::Duration> beside;
};

/// The first view, which shows the part between Init and Finalize. A few ranks are opened, and many
/// are folded by host. Where several `runs` share the screen, their ranks count together for that,
/// and the rows are fitted.
View default_view(const TraceIndex& index, std::size_t runs = 1);
/// One instance of a finding, with the lanes that matter open. Of more than a few ranks, its
/// culprits are pinned beside a typical one. It keeps the user's switches.
View view_of(const TraceIndex& index, Evidence evidence, View view);
/// The whole of a chain that has links, with the rank at its cause open.
View view_of(const TraceIndex& index, Chain chain, View view);
/// The ranks of the run's deadlock that each wait for the next. Empty if it has none.
std::optional<Chain> cycle_of(const TraceIndex& index);
/// The range that shows `target` from the view of `visible`. It pans where that is enough, and
/// never zooms in past the target's step or the calls around it. What is visible of `origin`, where
/// the jump began, stays in view.
model::TimeRange range_to_show(const TraceIndex& index, ProcessId process, model::TimeRange target,
                               model::TimeRange visible,
                               std::optional<model::TimeRange> origin = {});
/// The instances in the order in which a user meets them: the typical one, the worst, the next
/// worst.
std::vector<const analysis::findings::Instance*> instances_of(
    const analysis::findings::Finding& finding);
const analysis::findings::Instance& instance_of(const TraceIndex& index, Evidence evidence);
/// Where the instance's most telling evidence lies; invalid if it has none.
ProcessId foremost_process(const analysis::findings::Instance& instance);
/// The rank whose receives say most about the view: the selection's, the finding's, or the busiest.
/// Invalid if no rank receives anything.
model::Rank receiver_of_interest(const TraceIndex& index, const View& view);

}  // namespace landfall::scene
