#include "scene/picture.hpp"

#include "model/wording.hpp"
#include "scene/arrival_curve.hpp"
#include "scene/culprits.hpp"
#include "scene/text.hpp"
#include "scene/timeline.hpp"

namespace landfall::scene {

using namespace model;

namespace {

constexpr double margin = 14;
constexpr double caption_line_height = 17;
constexpr double tallest_timeline = 800;
constexpr double curve_height = 170;
/// To keep this much height for the rows, a picture drops its arrival curve and then its summary.
constexpr double shortest_timeline = 240;
constexpr double shortest_timeline_with_title = 200;

void apply_choice(const TraceIndex& index, const TimelineChoice& choice, View& view) {
  view.coloring = choice.coloring;
  view.rows.folding = choice.folding.value_or(view.rows.folding);
  const bool leaves_rows_out =
      choice.folding.value_or(Folding::none) != Folding::none || choice.most_rows > 0;
  if (leaves_rows_out && !view.evidence) {
    view.opened.clear();
  }
  if (choice.sorted_by) {
    view.rows.sorted_by = choice.sorted_by;
    view.rows.most = choice.most_rows;
    view.rows.range = view.time;
  }
  for (const ProcessId id : index.order()) {
    const auto has_it = [&](IdRange<Rank> ranks) { return ranks.contains(index.rank_of(id)); };
    if (std::ranges::any_of(choice.pinned, has_it) &&
        std::ranges::count(view.rows.pinned, id) == 0) {
      view.rows.pinned.push_back(id);
    }
  }
}

double natural_height(const TraceIndex& index, const View& view, Surface surface) {
  surface.size.height = tallest_timeline;
  const Layout layout(index, view, surface);
  const std::span<const Row> rows = layout.visible_rows();
  const double spare =
      layout.plot().bottom - (rows.empty() ? layout.plot().top : rows.back().bottom);
  return tallest_timeline - std::max(0.0, spare - 4);
}

/// Whether the pinned rows are whole, and leave the others some room.
bool shows_pinned_rows(const Layout& layout) {
  constexpr double least_room_for_others = 16;
  return std::ranges::all_of(layout.view().rows.pinned, [&](ProcessId id) {
    const Row* const row = layout.row_of(id);
    return row == nullptr || row->bottom + least_room_for_others <= layout.plot().bottom;
  });
}

/// A run of few ranks has no pins. This adds one if the picture is too small to show the culprit's
/// name otherwise.
void pin_lost_culprit(const TraceIndex& index, View& view, const Surface& surface) {
  const std::set<ProcessId> culprits =
      culprits_of(index, index.analysis().findings[view.evidence->finding]);
  const auto is_lost = [&] {
    constexpr double height_of_a_name = 12;
    const Layout layout(index, view, surface);
    return !culprits.empty() && std::ranges::none_of(culprits, [&layout](ProcessId id) {
      const Row* const row = layout.row_of(id);
      return row != nullptr && row->height() >= height_of_a_name && row->top >= layout.plot().top &&
             row->top + height_of_a_name <= layout.plot().bottom;
    });
  };
  if (is_lost()) {
    view.opened.clear();
    view.scroll = 0;
  }
  if (is_lost()) {
    view.rows.pinned = {*culprits.begin()};
  }
}

/// A picture cannot be scrolled, so rows are closed, from the last, until the rest fit. A finding's
/// foremost rank stays open if that does not push it, or a pinned rank, out of the picture.
void make_fit(const TraceIndex& index, View& view, const Surface& surface) {
  const ProcessId foremost =
      view.evidence ? foremost_process(instance_of(index, *view.evidence)) : ProcessId();
  const auto fits = [&] {
    const Layout layout(index, view, surface);
    return layout.scroll_limit() <= 0 && shows_pinned_rows(layout);
  };
  while (view.opened.size() > 1 && !fits()) {
    const auto last = std::prev(view.opened.end());
    view.opened.erase(*last == foremost ? std::prev(last) : last);
  }
  if ((!view.evidence || !view.rows.pinned.empty()) && !fits()) {
    view.opened.clear();
  }
  const Layout layout(index, view, surface);
  if (const Row* const row = foremost.valid() ? layout.row_of(foremost) : nullptr;
      row != nullptr && row->bottom > layout.plot().bottom) {
    view.scroll = std::min(row->top - layout.scrolled_top(), row->bottom - layout.plot().bottom);
  }
}

}  // namespace

Evidence evidence_of(const TraceIndex& index, const PictureOptions& options) {
  const analysis::findings::Finding& finding = *options.finding;
  const bool is_typical = options.typical || finding.worst.range == finding.typical.range;
  return {static_cast<std::size_t>(&finding - index.analysis().findings.data()),
          is_typical ? 0U : 1U};
}

View view_for(const TraceIndex& index, const PictureOptions& options) {
  View view = default_view(index, options.timeline.runs);
  view.fit_rows = true;
  if (options.finding != nullptr) {
    view = view_of(index, evidence_of(index, options), view);
  } else if (options.range) {
    view.time = confined(*options.range, index.bounds());
  }
  apply_choice(index, options.timeline, view);
  return view;
}

Scene draw_caption(const std::string& title, const std::string& aside, const std::string& summary,
                   double width, const Theme& theme) {
  const Font title_font{14, true};
  const double room = width - 2 * margin;
  Scene scene{{width, 30}, theme.background};
  scene.shapes.emplace_back(
      Label{{margin, 18}, elide(title, title_font, room), theme.text, Align::left, title_font});
  if (summary.empty()) {
    return scene;
  }
  const double beside = room - text_width(title, title_font) - 2 * margin;
  scene.shapes.emplace_back(Label{{width - margin, 18},
                                  elide(aside, small_font, beside),
                                  theme.faint_text,
                                  Align::right,
                                  small_font});
  for (std::string& line : wrap(summary, {}, room)) {
    scene.shapes.emplace_back(Label{{margin, scene.size.height + 10}, std::move(line), theme.text});
    scene.size.height += caption_line_height;
  }
  scene.size.height += 6;
  return scene;
}

Scene draw_picture(const TraceIndex& index, const PictureOptions& options) {
  const Theme& theme = options.dark ? dark_theme() : light_theme();
  View view = view_for(index, options);
  const double height = options.height.value_or(2 * tallest_timeline);
  const std::string headline = headline_of(index.trace());
  const std::string title = options.title.empty() ? headline : options.title;
  Scene scene = draw_caption(title, headline, options.summary, options.width, theme);
  if (height - scene.size.height < shortest_timeline) {
    scene = draw_caption(title, "", "", options.width, theme);
  }
  if (!options.caption || height - scene.size.height < shortest_timeline_with_title) {
    scene = {{options.width, 0}, theme.background};
  }
  const bool with_curve = options.arrivals && options.finding != nullptr &&
                          is_about_arrivals(*options.finding) &&
                          height - scene.size.height - curve_height >= shortest_timeline;
  Surface surface{
      .size = {options.width, height - scene.size.height - (with_curve ? curve_height : 0)},
      .theme = &theme,
      .title = options.timeline.name,
      .beside = options.timeline.beside};
  if (!options.height) {
    surface.size.height = natural_height(index, view, surface);
  }
  make_fit(index, view, surface);
  if (view.evidence && view.rows.pinned.empty()) {
    pin_lost_culprit(index, view, surface);
  }
  scene.append_below(draw_timeline(Layout(index, view, surface)));
  if (with_curve) {
    const ArrivalCurve curve = count_arrivals(index, receiver_of_interest(index, view), view.time);
    scene.append_below(draw_arrivals(curve, {options.width, curve_height}, theme));
  }
  return scene;
}

std::string headline_of(const Trace& trace) {
  const Run& run = trace.run;
  std::string line;
  const auto add = [&line](const std::string& part) {
    line += (line.empty() || part.empty() ? "" : " · ") + part;
  };
  add(run.program);
  add(trace.ranks.empty() ? "no MPI ranks" : format_count(trace.ranks.size(), "rank"));
  add(run.library.empty() ? run.creator : run.library);
  add(run.ending == RunEnding::incomplete ? "incomplete" : "");
  add(trace.ranks.empty() ? "" : "completion times: " + std::string(name_of(run.timing)));
  return line;
}

bool is_about_arrivals(const analysis::findings::Finding& finding) {
  using analysis::findings::Kind;
  return finding.kind == Kind::hidden_completion || finding.kind == Kind::batched_arrival ||
         finding.kind == Kind::held_completion;
}

}  // namespace landfall::scene
