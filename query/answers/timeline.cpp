// Frames, what lies under a point of one, and the commands that select something and go to it.
#include "scene/timeline.hpp"

#include "model/wording.hpp"
#include "query/answers/answers.hpp"
#include "report/text/code_description.hpp"
#include "scene/pick.hpp"
#include "scene/time_parts.hpp"

namespace landfall::query {
namespace {

using model::CallRef;
using model::TimeRange;
using scene::Item;

constexpr double margin_around_fit = 0.1;

/// The scroll at which the process's row is in view.
double scroll_to_reveal(const scene::Layout& layout, scene::ProcessId process) {
  const scene::Box plot = layout.plot();
  const scene::Row* const row = layout.row_of(process);
  const double top = layout.scrolled_top();
  if (row == nullptr || (row->is_pinned && top > plot.top) ||
      (row->top >= top && row->bottom <= plot.bottom)) {
    return layout.scroll();
  }
  // A row that has gone under the pinned ones is placed above them.
  const double distance = row->top - (row->bottom <= plot.top ? plot.top : top);
  return layout.scroll() + distance - std::max(0.0, (plot.bottom - top - row->height()) / 4);
}

/// Whether the calls of the last row are beyond the plot.
bool hides_a_rank(const scene::Layout& layout) {
  const scene::Row* const last = layout.row_of(layout.index().order().back());
  return last != nullptr && layout.bands_of(*last).front().box.bottom > layout.plot().bottom;
}

/// The figure of the row's bar, for its tooltip.
void add_figure(const scene::Layout& layout, double figure, const std::string& prefix,
                report::Description& description) {
  if (const auto shown = scene::figure_shown(layout.index(), layout.view())) {
    description.details.push_back(
        {prefix + std::string(scene::name_of(*shown)), scene::format_figure(*shown, figure)});
  }
}

Pointed point_at_group(const scene::Layout& layout, const scene::Row& row) {
  const scene::TraceIndex& index = layout.index();
  const scene::RowChoice& choice = layout.view().rows;
  const scene::Group& group = index.groups(choice.folding)[*row.group];
  std::vector<model::Rank> ranks;
  ranks.reserve(group.members.size());
  for (const scene::ProcessId id : group.members) {
    ranks.push_back(index.rank_of(id));
  }
  std::ranges::sort(ranks);
  Pointed pointed{.description = {group.name, {{"has", model::format_ranks(ranks)}}},
                  .group = row.group,
                  .members = group.members};
  const bool is_selected = row.worst == scene::process_of(layout.view().selected);
  pointed.description.details.push_back(
      {is_selected ? "selected" : "worst", index.label_of(row.worst)});
  if (row.processes.size() <= group.members.size()) {
    const bool is_a_sum = choice.sorted_by.value_or(scene::Figure::caused) == scene::Figure::caused;
    add_figure(layout, row.figure, is_a_sum ? "all " : "the worst's ", pointed.description);
  }
  pointed.description.details.push_back(
      {"a click", choice.unfolded.contains(*row.group) ? "folds it" : "unfolds it"});
  return pointed;
}

class Navigator {
 public:
  Navigator(Study& study, const scene::TraceIndex& index, Destination& to)
      : study_(study), index_(index), to_(to), view_(to.view) {}

  void operator()(const command::GoTo& go) {
    if (!scene::is_something(go.item)) {
      return;
    }
    to_.row = scene::process_of(go.item);
    if (scene::needs_open_row(index_, go.item)) {
      view_.opened.insert(to_.row);
    }
    if (const std::optional<TimeRange> range = scene::range_of(index_, go.item)) {
      view_.time = scene::range_to_show(
          index_, to_.row, *range, view_.time,
          go.keeps_selection_in_view ? scene::range_of(index_, view_.selected) : std::nullopt);
    }
    select(go.item);
  }

  void operator()(command::FollowMessage follow) {
    (*this)(command::GoTo{scene::follow(index_, view_.selected, follow.direction), true});
  }

  void operator()(command::GoToNeighbour go) {
    (*this)(command::GoTo{scene::neighbour(index_, view_.selected, go.direction), true});
  }

  void operator()(command::GoToTime go) {
    if (!index_.order().empty()) {
      const scene::ProcessId selected = scene::process_of(view_.selected);
      view_.marked = go.time;
      view_.time =
          scene::range_to_show(index_, selected.valid() ? selected : index_.order().front(),
                               {go.time, go.time}, view_.time);
    }
  }

  void operator()(command::FitSelection /*fit*/) {
    if (const auto range = scene::range_of(index_, view_.selected)) {
      view_.time = scene::padded(*range, margin_around_fit);
    }
  }

  void operator()(command::ShowSomeCode /*show*/) {
    if (view_.opened.empty() && index_.code().levels() > 0 && !index_.order().empty()) {
      view_.opened.insert(scene::busiest_within(index_, view_.time));
    }
    to_.row = view_.step && view_.opened.size() == 1 ? *view_.opened.begin() : scene::ProcessId();
  }

  void operator()(command::ExplainWait /*explain*/) {
    const CallRef call = call_to_explain();
    if (const std::optional<scene::Chain> cycle = scene::cycle_of(index_);
        cycle && is_about_the_hang(call)) {
      view_ = scene::view_of(index_, *cycle, view_);
      select({});
      return;
    }
    if (!call.valid()) {
      to_.refusal = "Click a call that waits, or a finding, and ask again.";
      return;
    }
    const analysis::WaitChain waits = study_.chains().from(call);
    if (waits.links.empty()) {
      to_.refusal =
          "The trace shows no wait for another rank in this " + report::name_of(index_, call) + '.';
      return;
    }
    view_ =
        scene::view_of(index_, scene::Chain{waits, report::describe(index_, waits).title}, view_);
    select(report::cause_of(index_, waits));
  }

  void operator()(scene::Evidence evidence) {
    view_ = scene::view_of(index_, evidence, view_);
    if (view_.rows.pinned.empty()) {
      to_.row = scene::foremost_process(scene::instance_of(index_, evidence));
    }
  }

 private:
  void select(const Item& item) {
    view_.selected = item;
    view_.function = scene::function_of(index_, item);
  }

  /// Whether it is its thread's last call. Without a call, the question is about the run.
  bool is_about_the_hang(CallRef call) const {
    if (!call.valid()) {
      return true;
    }
    const model::Process& process = index_.trace().ranks[call.rank];
    return process.threads[process.thread_of(call.id)].calls.last == call.id.next();
  }

  /// The call whose wait the view is about; invalid if there is none.
  CallRef call_to_explain() const {
    if (const auto* call = std::get_if<CallRef>(&view_.selected)) {
      return *call;
    }
    if (const auto* request = std::get_if<model::RequestRef>(&view_.selected)) {
      return {request->rank, index_.trace().ranks[request->rank].requests.reported_in[request->id]};
    }
    if (!view_.evidence) {
      return {};
    }
    const std::vector<CallRef>& calls = scene::instance_of(index_, *view_.evidence).calls;
    return calls.empty() ? CallRef() : calls.front();
  }

  Study& study_;
  const scene::TraceIndex& index_;
  Destination& to_;
  scene::View& view_;
};

}  // namespace

Frame draw_frame(const scene::TraceIndex& index, const DrawFrame& request,
                 const model::Progress& progress) {
  const scene::Surface surface = request.canvas.surface();
  scene::View view = request.view;
  view.arrows = view.arrows && !index.is_preview();
  std::vector<scene::ProcessId> closed;
  if (request.may_close_rows && view.opened == scene::default_view(index).opened) {
    while (!view.opened.empty() && hides_a_rank({index, view, surface})) {
      const auto is_open = [&view](scene::ProcessId id) { return view.opened.contains(id); };
      closed.push_back(*std::ranges::find_if(index.order(), is_open));
      view.opened.erase(closed.back());
    }
  }
  if (request.revealed.valid()) {
    view.scroll = scroll_to_reveal({index, view, surface}, request.revealed);
  }
  const scene::Layout layout(index, view, surface);
  return {scene::draw_timeline(layout, progress),
          {layout.minimap(), layout.step_ruler(), layout.plot(), layout.scroll(),
           layout.scroll_limit(), layout.scrolled_top(), layout.row_zoom()},
          !surface.draft || !scene::draft_is_coarser(layout),
          std::move(closed)};
}

Pointed answer(Study& study, const PointAtFrame& request, const model::Progress& progress) {
  const scene::TraceIndex& index = study.drawing(progress);
  const scene::Surface surface = request.canvas.surface();
  const scene::Layout layout(index, request.view, surface);
  const Item item = scene::pick(layout, request.point);
  if (const scene::Row* const group = scene::pick_group(layout, request.point);
      group != nullptr && !scene::is_something(item)) {
    return point_at_group(layout, *group);
  }
  Pointed pointed{item, report::describe(index, item), scene::range_of(index, item).has_value(),
                  scene::function_of(index, item)};
  const auto* const span = std::get_if<scene::Span>(&item);
  const bool is_on_calls = std::holds_alternative<CallRef>(item) ||
                           (span != nullptr && span->kind == scene::Span::Kind::compute);
  if (const auto* const process = std::get_if<scene::ProcessId>(&item)) {
    const scene::Figure figure = request.view.rows.sorted_by.value_or(scene::Figure::caused);
    add_figure(layout, scene::figure_of(index, figure, *process, layout.row_list().range()), "",
               pointed.description);
  } else if (is_on_calls && request.view.coloring == scene::Coloring::delays) {
    const double caused = scene::figure_of(index, scene::Figure::caused, scene::process_of(item),
                                           scene::range_of(index, item).value_or(TimeRange()));
    pointed.description.details.push_back(
        {"waiting caused meanwhile", scene::format_figure(scene::Figure::caused, caused)});
  }
  return pointed;
}

Destination answer(Study& study, const Navigate& request, const model::Progress& progress) {
  Destination to{request.view};
  std::visit(Navigator(study, study.drawing(progress), to), request.command);
  return to;
}

scene::Match answer(Study& study, const Search& request, const model::Progress& progress) {
  return scene::search(study.drawing(progress), request.text, request.from, request.time,
                       request.direction, progress);
}

}  // namespace landfall::query
