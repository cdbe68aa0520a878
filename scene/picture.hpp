// A finished picture of a trace, for a file or a page:
//
//     const scene::TraceIndex index(trace, analysis);
//     report::svg_of(scene::draw_picture(index, {.width = 1200, .finding = &finding}));
#pragma once

#include <optional>
#include <string>

#include "scene/view.hpp"

namespace landfall::scene {

/// What a user chooses of a picture's timeline. What is left empty follows the run or the finding.
struct TimelineChoice {
  std::optional<Folding> folding;
  Coloring coloring = Coloring::calls;
  std::optional<Figure> sorted_by;
  std::size_t most_rows = 0;  ///< See RowChoice::most.
  std::vector<model::IdRange<model::Rank>> pinned;

  // For one of several runs.
  std::size_t runs = 1;
  std::string name;
  std::optional<model::Duration> beside;  ///< The length of the other's range.
};

struct PictureOptions {
  double width = 1600;
  /// Without one, the picture is as tall as its rows need, up to about a screen.
  std::optional<double> height;
  /// The finding to frame and highlight, which must be an element of Analysis::findings. With
  /// neither this nor `range`, the picture shows the part between Init and Finalize.
  const analysis::findings::Finding* finding = nullptr;
  bool typical = false;  ///< Shows its typical instance, and not its worst.
  std::optional<model::TimeRange> range;
  std::string title;    ///< For the caption, such as the finding's.
  std::string summary;  ///< For the caption, under the title.
  /// Draws the title and summary on top or, without a title, the run's headline.
  bool caption = true;
  bool dark = false;
  bool arrivals = true;  ///< Draws the arrival curve under a finding about arrivals.
  TimelineChoice timeline;
};

/// The timeline and, under a finding about arrivals, the arrival curve.
Scene draw_picture(const TraceIndex& index, const PictureOptions& options);

/// The instance that the options choose. They must have a finding.
Evidence evidence_of(const TraceIndex& index, const PictureOptions& options);
/// What the picture's timeline shows, before rows are closed to fit its height.
View view_for(const TraceIndex& index, const PictureOptions& options);
/// A title, with `aside` to its right, and under them the summary.
Scene draw_caption(const std::string& title, const std::string& aside, const std::string& summary,
                   double width, const Theme& theme);

/// "halo · 4 ranks · Open MPI 4.1.4 · completion times: exact"
std::string headline_of(const model::Trace& trace);
/// Whether the arrival curve is evidence for the finding.
bool is_about_arrivals(const analysis::findings::Finding& finding);

}  // namespace landfall::scene
