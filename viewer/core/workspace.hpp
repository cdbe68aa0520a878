// The one owner of what is open, the zoom and the selection. Widgets change it and listen to it.
// The commands that select something and go to it are in workspace_jumps.cpp. Most of those must
// ask the run, and take effect with its reply, in the order in which they were given.
#pragma once

#include <QElapsedTimer>
#include <QObject>
#include <QTimer>
#include <deque>
#include <vector>

#include "viewer/core/document.hpp"
#include "viewer/core/job.hpp"

namespace landfall::viewer {

/// Holds no run, one, or two. Times and items are those of the active run, which is the one that
/// the user last pointed into.
class Workspace : public QObject {
  Q_OBJECT

 public:
  /// Quick repeats of a `nudge` are undone together; each `jump` is undone alone.
  enum class Move : std::uint8_t { jump, nudge };
  /// How the other run's zoom follows the active one's. Times are aligned where MPI_Init returns.
  enum class Link : std::uint8_t { by_step, by_time, none };

  Workspace();

  /// A failure handler that reports in the status bar, for jobs that have no better place.
  Job::OnFailure as_notice();

  void open(const std::vector<DocumentPtr>& documents);
  /// The same runs read again. The zoom and the choice of rows stay.
  void refresh(const std::vector<DocumentPtr>& documents);
  /// The same runs, now with their analysis.
  void complete(const std::vector<DocumentPtr>& documents);
  /// Until the runs are analysed there is only a preview of the timeline, with no panels and no
  /// selection.
  bool is_analysed() const;
  /// Whether no reply is awaited, anywhere in the window, and none is about to be asked for.
  bool is_idle() const { return turns_.empty() && !rest_.isActive() && !Job::is_any_busy(); }
  /// Delays scope_rested while `frames` is busy, since refreshing the panels would slow the frames
  /// down.
  void put_before_panels(const Job& frames);

  std::size_t runs() const { return runs_.size(); }
  std::size_t active() const { return active_; }
  void activate(std::size_t run);
  const DocumentPtr& document(std::size_t run) const { return runs_[run].document; }
  const DocumentPtr& document() const { return document(active_); }
  const query::Outline& outline() const { return document()->outline; }
  const scene::View& view(std::size_t run) const { return runs_[run].view; }
  const scene::View& view() const { return view(active_); }
  /// What the panels cover: the measured range, or else the chosen step, or else what is visible.
  /// Of the first view, it is the part between Init and Finalize, without the margins.
  model::TimeRange scope(std::size_t run) const;
  model::TimeRange scope() const { return scope(active_); }

  Link link() const { return link_; }
  bool can_link_by_step() const;
  void set_link(Link link);

  const scene::Theme& theme() const { return *theme_; }
  void set_theme(const scene::Theme& theme);

  void show_range(model::TimeRange range, Move move = Move::jump);
  void zoom(double factor, model::Time pivot);
  void pan(double fraction_of_view);
  void show_all();
  /// The measured range, or else the selection, or else the part between Init and Finalize.
  void fit();
  void undo_zoom();
  void redo_zoom();

  void select(const scene::Item& item, const std::string& function = {});
  /// Selects the item and brings it into view: see scene::range_to_show.
  void go_to(const scene::Item& item);
  /// Like go_to, but the present selection stays in view too.
  void follow_to(const scene::Item& item);
  /// Sends the command to the active run, and applies the reply to its view.
  void navigate(const query::Command& command);
  /// Calls `turn` when the commands before it have taken effect.
  void in_turn(std::function<void()> turn);
  /// Starts `work` in turn. Later commands wait for its delivery.
  void start_in_turn(const Job::Work& work);
  void go_to_step(std::size_t step);
  /// `choose` is called in turn, and only if there are steps.
  void go_to_step(const std::function<std::size_t(const scene::StepList&)>& choose);
  /// Highlights the function's bars, and offers it to the What if panel.
  void choose_function(const std::string& name);
  /// Shows the finding's typical instance.
  void choose_finding(std::size_t finding);
  void step_through_findings(int by);
  /// Goes on from the chosen instance, in the order of scene::instances_of.
  void step_through_instances(int by);
  /// Draws the chain behind the selected wait, or else behind the chosen finding's.
  void explain_wait();
  Job& explaining() { return explaining_; }
  void measure(std::optional<model::TimeRange> range);
  /// Drops the measured range, the selection and all highlights.
  void clear();

  void toggle_row(scene::ProcessId process);
  void open_all_rows(bool open);
  void close_rows(std::size_t run, const std::vector<scene::ProcessId>& processes);
  void pin(scene::ProcessId process, bool is_pinned);
  /// Lets `change` choose the rows of the active run.
  void change_rows(const std::function<void(scene::RowChoice&)>& change);
  void scroll_to(std::size_t run, double scroll);
  /// Lets `change` set the switches of every run's view.
  void change_views(const std::function<void(scene::View&)>& change);

 Q_SIGNALS:
  /// Other documents are open, or another is active. The signals for the view, the scope and the
  /// selection follow.
  void documents_changed();
  void theme_changed();
  void view_changed();
  void scope_changed();
  /// The scope has stopped changing. Panels refresh on this, so that frames have the cores while
  /// the user zooms or drags.
  void scope_rested();
  void selection_changed();
  void finding_chosen();
  void chain_changed();
  void link_changed();
  /// Why a command had no effect, in plain text.
  void noticed(const QString& text);
  void disconnected(const QString& cause);
  /// The active run's timeline should scroll to this row.
  void row_wanted(scene::ProcessId process);
  /// The active run's timeline should zoom its rows by `factor`.
  void row_zoom_wanted(double factor);

 private:
  struct Run {
    DocumentPtr document;
    scene::View view;
    model::TimeRange first_time;  ///< The time range of its first view.

    model::Time origin() const { return document->outline.working.begin; }
  };

  using Zooms = std::vector<model::TimeRange>;  ///< One for each run.

  /// The range of run `to` that the link puts beside `range` of run `from`.
  model::TimeRange carried(model::TimeRange range, std::size_t from, std::size_t to) const;
  /// The hull of `range_of(run)` over all linked runs, in the active run's time.
  model::TimeRange spanning(const std::function<model::TimeRange(const Run&)>& range_of) const;
  model::TimeRange bounds() const;
  /// All time of all runs, aligned at MPI_Init, in the time of `run`.
  model::TimeRange common_bounds(std::size_t run) const;
  Zooms zooms() const;
  void set_time(model::TimeRange range);
  void travel(std::vector<Zooms>& from, std::vector<Zooms>& to);
  /// Links the runs in the way that suits them, at their first view.
  void start_view();
  model::TimeRange first_range() const;

  /// Takes the place of the active run's view, with a change of zoom that can be undone.
  void show(scene::View view);
  void show_step(std::size_t step);
  void take_turns();
  void send(Job& job, std::size_t run, const query::Command& command);
  /// Applies a command's changes to the view that was `sent`, and keeps what the user has changed
  /// meanwhile.
  void arrive(std::size_t run, const scene::View& sent, query::Destination& destination);
  void announce_documents();

  std::vector<Run> runs_;
  std::size_t active_ = 0;
  const scene::Theme* theme_ = &scene::light_theme();
  Link link_ = Link::by_time;
  std::vector<Zooms> undo_;
  std::vector<Zooms> redo_;
  QElapsedTimer last_nudge_;
  QTimer rest_;
  int frames_under_way_ = 0;
  std::deque<std::function<void()>> turns_;
  Job commands_{as_notice()};
  Job explaining_{as_notice()};  ///< It may take long, so a zoom or a click cancels it.
};

}  // namespace landfall::viewer
