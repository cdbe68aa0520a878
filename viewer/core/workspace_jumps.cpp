// The workspace's commands that select something and go to it.
#include "report/text/code_description.hpp"
#include "scene/steps.hpp"
#include "scene/time_parts.hpp"
#include "viewer/core/convert.hpp"
#include "viewer/core/workspace.hpp"

namespace landfall::viewer {

using analysis::findings::Finding;
using analysis::findings::Instance;
using model::CallRef;
using model::TimeRange;

namespace {

/// The call whose wait the view is about; invalid if there is none.
CallRef call_to_explain(const scene::TraceIndex& index, const scene::View& view) {
  if (const auto* call = std::get_if<CallRef>(&view.selected)) {
    return *call;
  }
  if (const auto* request = std::get_if<model::RequestRef>(&view.selected)) {
    return {request->rank, index.trace().ranks[request->rank].requests.reported_in[request->id]};
  }
  const bool has_instance = view.instance != nullptr && !view.instance->calls.empty();
  return has_instance ? view.instance->calls.front() : CallRef();
}

}  // namespace

void Workspace::show(scene::View view) {
  scene::View& current = runs_[active_].view;
  const TimeRange wanted = std::exchange(view.time, current.time);
  view.step.reset();
  current = std::move(view);
  show_range(wanted);
  Q_EMIT view_changed();
  Q_EMIT scope_changed();
}

void Workspace::show_some_code(Run& run) {
  const scene::TraceIndex& index = run.document->index;
  if (run.view.opened.empty() && index.code().levels() > 0 && !index.order().empty()) {
    run.view.opened.insert(scene::busiest_within(index, run.view.time));
  }
}

void Workspace::select(const scene::Item& item) {
  explaining_.cancel();
  runs_[active_].view.selected = item;
  const std::string function = scene::function_of(index(), item);
  for (Run& run : runs_) {
    run.view.function = function;
  }
  Q_EMIT view_changed();
  Q_EMIT selection_changed();
}

void Workspace::choose_function(const std::string& name) {
  for (Run& run : runs_) {
    run.view.function = name;
    show_some_code(run);
  }
  Q_EMIT view_changed();
  Q_EMIT selection_changed();
}

void Workspace::go_to(const scene::Item& item) {
  jump(item, std::nullopt);
}

void Workspace::follow_to(const scene::Item& item) {
  jump(item, scene::range_of(index(), view().selected));
}

void Workspace::jump(const scene::Item& item, std::optional<TimeRange> origin) {
  if (!scene::is_something(item)) {
    return;
  }
  const scene::ProcessId process = scene::process_of(item);
  if (scene::needs_open_row(index(), item)) {
    runs_[active_].view.opened.insert(process);
  }
  if (const std::optional<TimeRange> range = scene::range_of(index(), item)) {
    show_range(scene::range_to_show(index(), process, *range, view().time, origin));
  }
  select(item);
  Q_EMIT row_wanted(process);
}

void Workspace::go_to_step(std::size_t step) {
  show(scene::view_of_step(index(), step, view()));
  // Half a window has no room for an open rank beside the others.
  if (runs() == 1) {
    show_some_code(runs_.front());
  }
  runs_[active_].view.step = step;
  for (std::size_t run = 0; run < runs() && link_ == Link::by_step; ++run) {
    const scene::TraceIndex& other = document(run)->index;
    const auto same = scene::step_numbered(other, scene::number_of_step(index(), step));
    if (run != active_ && same) {
      runs_[run].view = scene::view_of_step(other, *same, view(run));
    }
  }
  Q_EMIT view_changed();
  Q_EMIT scope_changed();
  if (view().opened.size() == 1) {
    Q_EMIT row_wanted(*view().opened.begin());
  }
}

void Workspace::go_to_time(model::Time time) {
  if (index().order().empty()) {
    return;
  }
  const scene::ProcessId selected = scene::process_of(view().selected);
  runs_[active_].view.marked = time;
  show_range(scene::range_to_show(index(), selected.valid() ? selected : index().order().front(),
                                  {time, time}, view().time));
  Q_EMIT view_changed();
}

void Workspace::choose(const Finding& finding) {
  show_instance(finding, finding.typical);
}

void Workspace::step_through_instances(int by) {
  const Finding* const finding = view().finding;
  if (finding == nullptr) {
    Q_EMIT noticed("Choose a finding first.");
    return;
  }
  const std::vector<const Instance*> all = scene::instances_of(*finding);
  const auto at = std::ranges::find(all, view().instance) - all.begin();
  const auto next = (at + by + std::ssize(all)) % std::ssize(all);
  show_instance(*finding, *all[static_cast<std::size_t>(next)]);
}

void Workspace::show_instance(const Finding& finding, const Instance& instance) {
  show(scene::view_of(index(), finding, instance, view()));
  Q_EMIT selection_changed();
  Q_EMIT chain_changed();
  Q_EMIT finding_chosen();
  if (const scene::ProcessId foremost = scene::foremost_process(instance); foremost.valid()) {
    Q_EMIT row_wanted(foremost);
  }
}

void Workspace::explain_wait() {
  const CallRef call = call_to_explain(index(), view());
  if (!call.valid()) {
    Q_EMIT noticed("Click a call that waits, or a finding, and ask again.");
    return;
  }
  explaining_.start([this, call, document = document()](const model::Progress&) -> Job::Delivery {
    auto chain = std::make_shared<scene::Chain>(scene::Chain{document->chains().from(call)});
    if (chain->waits.links.empty()) {
      return [this, name = report::name_of(document->index, call)] {
        Q_EMIT noticed(shown("The trace shows no wait for another rank in this " + name + '.'));
      };
    }
    chain->caption = report::describe(document->index, chain->waits).title;
    return [this, chain] { show_chain(chain); };
  });
}

void Workspace::show_chain(std::shared_ptr<const scene::Chain> chain) {
  const scene::Item cause = report::cause_of(index(), chain->waits);
  show(scene::view_of(index(), std::move(chain), view()));
  select(cause);
  Q_EMIT chain_changed();
}

void Workspace::clear() {
  scene::View& current = runs_[active_].view;
  current.finding = nullptr;
  current.instance = nullptr;
  current.chain.reset();
  current.marked.reset();
  measure(std::nullopt);
  select({});
  Q_EMIT finding_chosen();
  Q_EMIT chain_changed();
}

}  // namespace landfall::viewer
