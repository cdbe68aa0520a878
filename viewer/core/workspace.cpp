#include "viewer/core/workspace.hpp"

#include "analysis/ranges.hpp"
#include "scene/steps.hpp"
#include "scene/time_scale.hpp"

namespace landfall::viewer {

using model::Duration;
using model::Time;
using model::TimeRange;
using scene::shifted;

namespace {

/// Nudges closer together than this, in milliseconds, are one gesture.
constexpr int pause_between_gestures = 500;
constexpr int milliseconds_of_rest = 120;

}  // namespace

Workspace::Workspace() {
  rest_.setSingleShot(true);
  rest_.setInterval(milliseconds_of_rest);
  connect(this, &Workspace::scope_changed, &rest_, qOverload<>(&QTimer::start));
  connect(&rest_, &QTimer::timeout, this, [this] {
    if (frames_under_way_ > 0) {
      rest_.start();
    } else {
      Q_EMIT scope_rested();
    }
  });
  // Queued, so that a reply takes effect before the next command reads the view.
  connect(&commands_, &Job::busy_changed, this, &Workspace::take_turns, Qt::QueuedConnection);
}

void Workspace::put_before_panels(const Job& frames) {
  connect(&frames, &Job::busy_changed, this,
          [this](bool busy) { frames_under_way_ += busy ? 1 : -1; });
}

Job::OnFailure Workspace::as_notice() {
  return [this](const Job::Failure& failure) {
    Q_EMIT failure.is_disconnected ? disconnected(failure.cause) : noticed(failure.cause);
  };
}

void Workspace::open(const std::vector<DocumentPtr>& documents) {
  const scene::View switches = runs_.empty() ? scene::View() : view();
  runs_.clear();
  for (const DocumentPtr& document : documents) {
    scene::View view = document->outline.first_views.at(documents.size() - 1);
    view.arrows = switches.arrows;
    view.arrow_end = switches.arrow_end;
    view.critical_path = switches.critical_path;
    view.coloring = switches.coloring;
    runs_.push_back({document, view});
  }
  active_ = 0;
  undo_.clear();
  redo_.clear();
  last_nudge_.invalidate();
  start_view();
}

void Workspace::start_view() {
  const bool count_from_start = std::ranges::all_of(runs_, [](const Run& run) {
    return run.document->source.selection.time.begin == Time::zero() &&
           !run.document->outline.has_gap;
  });
  link_ = count_from_start && can_link_by_step() ? Link::by_step : Link::by_time;
  runs_[active_].view.time = first_range();
  announce_documents();
  set_link(link_);
  for (Run& run : runs_) {
    run.first_time = run.view.time;
  }
}

TimeRange Workspace::first_range() const {
  return spanning([](const Run& run) { return run.document->outline.first_views.front().time; });
}

void Workspace::refresh(const std::vector<DocumentPtr>& documents) {
  for (std::size_t run = 0; run < runs_.size(); ++run) {
    const std::vector<scene::ProcessId>& order = documents[run]->outline.order;
    const std::set<scene::ProcessId> loaded(order.begin(), order.end());
    scene::View& view = runs_[run].view;
    view.selected = {};
    view.function.clear();
    view.evidence.reset();
    view.chain.reset();
    view.step.reset();
    const auto is_gone = [&loaded](scene::ProcessId id) { return !loaded.contains(id); };
    std::erase_if(view.opened, is_gone);
    std::erase_if(view.rows.pinned, is_gone);
    runs_[run].document = documents[run];
  }
  link_ = link_ == Link::by_step && !can_link_by_step() ? Link::by_time : link_;
  announce_documents();
  set_link(link_);
}

void Workspace::complete(const std::vector<DocumentPtr>& documents) {
  refresh(documents);
  if (undo_.empty() && link_ == Link::by_time) {
    start_view();
  }
}

bool Workspace::is_analysed() const {
  return !runs_.empty() && std::ranges::all_of(runs_, [](const Run& run) {
    return run.document->outline.is_analysed;
  });
}

void Workspace::announce_documents() {
  turns_.clear();
  commands_.cancel();
  explaining_.cancel();
  Q_EMIT documents_changed();
  Q_EMIT view_changed();
  Q_EMIT scope_changed();
  Q_EMIT selection_changed();
}

void Workspace::activate(std::size_t run) {
  if (std::exchange(active_, run) != run) {
    announce_documents();
  }
}

void Workspace::set_theme(const scene::Theme& theme) {
  theme_ = &theme;
  Q_EMIT theme_changed();
}

TimeRange Workspace::scope(std::size_t run) const {
  const auto chosen_in = [this](std::size_t one) {
    const scene::View& own = view(one);
    return own.measured || !own.step ? own.measured : document(one)->outline.step_ranges[*own.step];
  };
  const std::optional<TimeRange> chosen = chosen_in(active_);
  const bool has_the_step = !view().measured && view(run).step;
  if (chosen && link_ != Link::none && !has_the_step) {
    return carried(*chosen, active_, run);
  }
  const TimeRange visible = view(run).time;
  const TimeRange working = document(run)->outline.working;
  const bool is_first = visible == runs_[run].first_time && working.overlap(visible) > Duration();
  return chosen_in(run).value_or(is_first ? analysis::clipped(working, visible) : visible);
}

bool Workspace::can_link_by_step() const {
  return runs() > 1 &&
         scene::have_common_steps(document(0)->outline.steps(), document(1)->outline.steps());
}

void Workspace::set_link(Link link) {
  link_ = link;
  for (std::size_t run = 0; run < runs(); ++run) {
    runs_[run].view.minimap =
        link_ == Link::none || runs() == 1 ? std::nullopt : std::optional(common_bounds(run));
  }
  const std::optional<std::size_t> step = view().step;
  const std::optional<TimeRange> measured = view().measured;
  set_time(view().time);
  if (step) {
    show_step(*step);
  }
  if (measured) {
    runs_[active_].view.measured = measured;
    Q_EMIT view_changed();
    Q_EMIT scope_changed();  // The other run's scope depends on the link.
  }
  Q_EMIT link_changed();
}

TimeRange Workspace::carried(TimeRange range, std::size_t from, std::size_t to) const {
  if (link_ != Link::by_step || from == to) {
    return shifted(range, runs_[to].origin() - runs_[from].origin());
  }
  const auto moment = [&](Time time) {
    return scene::same_moment_by_step(document(from)->outline.steps(),
                                      document(to)->outline.steps(), time);
  };
  return {moment(range.begin),
          std::max(moment(range.end), moment(range.begin) + scene::shortest_view)};
}

TimeRange Workspace::spanning(const std::function<TimeRange(const Run&)>& range_of) const {
  TimeRange all = range_of(runs_[active_]);
  for (std::size_t run = 0; run < runs() && link_ != Link::none; ++run) {
    all = scene::hull(all, carried(range_of(runs_[run]), run, active_));
  }
  return all;
}

TimeRange Workspace::common_bounds(std::size_t run) const {
  TimeRange all = document(run)->outline.bounds;
  for (const Run& other : runs_) {
    all = scene::hull(
        all, shifted(other.document->outline.bounds, runs_[run].origin() - other.origin()));
  }
  return all;
}

TimeRange Workspace::bounds() const {
  return spanning([](const Run& run) { return run.document->outline.bounds; });
}

Workspace::Zooms Workspace::zooms() const {
  Zooms all;
  for (const Run& run : runs_) {
    all.push_back(run.view.time);
  }
  return all;
}

void Workspace::set_time(TimeRange range) {
  explaining_.cancel();
  range = scene::confined(range, bounds());
  for (std::size_t run = 0; run < runs(); ++run) {
    if (run == active_ || link_ != Link::none) {
      runs_[run].view.time = carried(range, active_, run);
      runs_[run].view.step.reset();
    }
  }
  Q_EMIT view_changed();
  if (!view().measured) {
    Q_EMIT scope_changed();
  }
}

void Workspace::show_range(TimeRange range, Move move) {
  if (scene::confined(range, bounds()) == view().time) {
    return;
  }
  if (move == Move::jump || !last_nudge_.isValid() ||
      last_nudge_.hasExpired(pause_between_gestures)) {
    undo_.push_back(zooms());
  }
  redo_.clear();
  if (move == Move::nudge) {
    last_nudge_.start();
  } else {
    last_nudge_.invalidate();
  }
  set_time(range);
}

void Workspace::zoom(double factor, Time pivot) {
  show_range(scene::zoomed(view().time, pivot, factor), Move::nudge);
}

void Workspace::pan(double fraction_of_view) {
  const auto distance = std::chrono::round<Duration>(view().time.length() * fraction_of_view);
  show_range(shifted(view().time, distance), Move::nudge);
}

void Workspace::show_all() {
  show_range(bounds());
}

void Workspace::fit() {
  if (view().measured) {
    show_range(*view().measured);
  } else if (scene::is_something(view().selected) &&
             !std::holds_alternative<scene::ProcessId>(view().selected)) {
    navigate(query::command::FitSelection());
  } else {
    show_range(first_range());
  }
}

void Workspace::travel(std::vector<Zooms>& from, std::vector<Zooms>& to) {
  if (from.empty()) {
    return;
  }
  to.push_back(zooms());
  last_nudge_.invalidate();
  for (std::size_t run = 0; run < runs(); ++run) {
    runs_[run].view.time = from.back()[run];
    runs_[run].view.step.reset();
  }
  from.pop_back();
  set_time(view().time);
}

void Workspace::undo_zoom() {
  travel(undo_, redo_);
}

void Workspace::redo_zoom() {
  travel(redo_, undo_);
}

void Workspace::measure(std::optional<TimeRange> range) {
  if (std::exchange(runs_[active_].view.measured, range) != range) {
    Q_EMIT view_changed();
    Q_EMIT scope_changed();
  }
}

void Workspace::toggle_row(scene::ProcessId process) {
  auto& opened = runs_[active_].view.opened;
  if (opened.erase(process) == 0) {
    opened.insert(process);
  }
  Q_EMIT view_changed();
}

void Workspace::close_rows(std::size_t run, const std::vector<scene::ProcessId>& processes) {
  for (const scene::ProcessId process : processes) {
    runs_[run].view.opened.erase(process);
  }
  Q_EMIT view_changed();
}

void Workspace::open_all_rows(bool open) {
  auto& opened = runs_[active_].view.opened;
  opened.clear();
  if (open) {
    opened.insert(outline().order.begin(), outline().order.end());
  }
  Q_EMIT view_changed();
}

void Workspace::pin(scene::ProcessId process, bool is_pinned) {
  change_rows([&](scene::RowChoice& rows) {
    std::erase(rows.pinned, process);
    rows.typical = rows.typical == process ? scene::ProcessId() : rows.typical;
    if (is_pinned) {
      rows.pinned.push_back(process);
    }
  });
}

void Workspace::change_rows(const std::function<void(scene::RowChoice&)>& change) {
  change(runs_[active_].view.rows);
  Q_EMIT view_changed();
}

void Workspace::scroll_to(std::size_t run, double scroll) {
  if (std::exchange(runs_[run].view.scroll, scroll) != scroll) {
    Q_EMIT view_changed();
  }
}

void Workspace::change_views(const std::function<void(scene::View&)>& change) {
  const bool fitted = view().fit_rows;
  for (Run& run : runs_) {
    const bool was_fitted = run.view.fit_rows;
    change(run.view);
    run.view.rows.zoom = run.view.fit_rows == was_fitted ? run.view.rows.zoom : 1;
  }
  Q_EMIT view_changed();
  if (fitted != view().fit_rows && scene::is_something(view().selected)) {
    Q_EMIT row_wanted(scene::process_of(view().selected));
  }
}

}  // namespace landfall::viewer
