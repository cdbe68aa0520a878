// The workspace's commands that select something and go to it.
#include "scene/steps.hpp"
#include "viewer/core/convert.hpp"
#include "viewer/core/workspace.hpp"

namespace landfall::viewer {

namespace command = query::command;
using scene::View;

namespace {

/// Over a slow link, a key that is held down would otherwise run on long after its release.
constexpr std::size_t most_waiting_commands = 4;

std::size_t wrapped(std::size_t position, int by, std::size_t count) {
  return static_cast<std::size_t>(static_cast<std::ptrdiff_t>(position + count) + by) % count;
}

bool is_in(const query::Outline& outline, scene::Evidence evidence) {
  return evidence.finding < outline.findings.size() &&
         evidence.instance < outline.findings[evidence.finding].instances.size();
}

}  // namespace

void Workspace::show(View view) {
  View& current = runs_[active_].view;
  const model::TimeRange wanted = std::exchange(view.time, current.time);
  const bool has_same_scope = view.measured == current.measured;
  current = std::move(view);
  show_range(wanted);
  Q_EMIT view_changed();
  if (!has_same_scope) {
    Q_EMIT scope_changed();
  }
}

void Workspace::in_turn(std::function<void()> turn) {
  turns_.push_back(std::move(turn));
  take_turns();
}

void Workspace::take_turns() {
  while (!turns_.empty() && !commands_.busy()) {
    const std::function<void()> turn = std::move(turns_.front());
    turns_.pop_front();
    turn();
  }
}

void Workspace::start_in_turn(const Job::Work& work) {
  in_turn([this, work] { commands_.start(work); });
}

void Workspace::navigate(const query::Command& command) {
  if (turns_.size() < most_waiting_commands) {
    in_turn([this, command] { send(commands_, active_, command); });
  }
}

void Workspace::send(Job& job, std::size_t run, const query::Command& command) {
  const auto use = [this, run, command, sent = view(run)](query::Destination& destination) {
    if (!destination.refusal.empty()) {
      Q_EMIT noticed(shown(destination.refusal));
      return;
    }
    arrive(run, sent, destination);
    const bool is_evidence = std::holds_alternative<scene::Evidence>(command);
    if (is_evidence || std::holds_alternative<command::ExplainWait>(command)) {
      Q_EMIT chain_changed();
    }
    if (is_evidence) {
      Q_EMIT finding_chosen();
    }
  };
  explaining_.cancel();
  job.start(asking(*document(run), query::Navigate{view(run), command}, use));
}

void Workspace::arrive(std::size_t run, const View& sent, query::Destination& destination) {
  View next = view(run);
  const auto take_changed = [&](auto... member) {
    ((destination.view.*member == sent.*member ? void()
                                               : void(next.*member = destination.view.*member)),
     ...);
  };
  take_changed(&View::time, &View::scroll, &View::opened, &View::fit_rows, &View::selected,
               &View::measured, &View::marked, &View::function, &View::evidence, &View::rows);
  next.chain = std::move(destination.view.chain);
  if (next.evidence && !is_in(document(run)->outline, *next.evidence)) {
    next.evidence.reset();
  }
  if (run != active_) {
    runs_[run].view.opened = next.opened;
    Q_EMIT view_changed();
    return;
  }
  for (Run& other : runs_) {
    other.view.function = next.function;
  }
  show(std::move(next));
  Q_EMIT selection_changed();
  if (destination.row.valid()) {
    Q_EMIT row_wanted(destination.row);
  }
}

void Workspace::select(const scene::Item& item, const std::string& function) {
  explaining_.cancel();
  runs_[active_].view.selected = item;
  for (Run& run : runs_) {
    run.view.function = function;
  }
  Q_EMIT view_changed();
  Q_EMIT selection_changed();
}

void Workspace::choose_function(const std::string& name) {
  for (std::size_t run = 0; run < runs(); ++run) {
    runs_[run].view.function = name;
    in_turn([this, run] { send(commands_, run, command::ShowSomeCode()); });
  }
  Q_EMIT view_changed();
  Q_EMIT selection_changed();
}

void Workspace::go_to(const scene::Item& item) {
  if (scene::is_something(item)) {
    navigate(command::GoTo{item});
  }
}

void Workspace::follow_to(const scene::Item& item) {
  if (scene::is_something(item)) {
    navigate(command::GoTo{item, true});
  }
}

void Workspace::go_to_step(std::size_t step) {
  in_turn([this, step] { show_step(step); });
}

void Workspace::go_to_step(const std::function<std::size_t(const scene::StepList&)>& choose) {
  in_turn([this, choose] {
    if (!is_analysed()) {
      Q_EMIT noticed("The steps are known when the analysis has ended.");
    } else if (outline().step_ranges.empty()) {
      Q_EMIT noticed("No main loop was found. --step-at says what marks a step.");
    } else {
      show_step(choose(outline().steps()));
    }
  });
}

void Workspace::show_step(std::size_t step) {
  const scene::StepList steps = outline().steps();
  if (step >= steps.ranges.size()) {
    return;
  }
  show(scene::view_of_step(steps, step, view()));
  runs_[active_].view.step = step;
  for (std::size_t run = 0; run < runs() && link_ == Link::by_step; ++run) {
    const scene::StepList other = document(run)->outline.steps();
    const auto same = scene::step_numbered(other, scene::number_of_step(steps, step));
    if (run != active_ && same) {
      runs_[run].view = scene::view_of_step(other, *same, view(run));
    }
  }
  Q_EMIT view_changed();
  Q_EMIT scope_changed();
  // With two runs, each has too little height to open a rank beside the others.
  if (runs() == 1 && view().opened.empty()) {
    navigate(command::ShowSomeCode());
  } else if (view().opened.size() == 1) {
    Q_EMIT row_wanted(*view().opened.begin());
  }
}

void Workspace::choose_finding(std::size_t finding) {
  navigate(scene::Evidence{finding});
}

void Workspace::step_through_findings(int by) {
  in_turn([this, by] {
    if (const std::size_t count = outline().findings.size(); count > 0) {
      const std::optional<scene::Evidence> chosen = view().evidence;
      send(commands_, active_, scene::Evidence{chosen ? wrapped(chosen->finding, by, count) : 0});
    }
  });
}

void Workspace::step_through_instances(int by) {
  in_turn([this, by] {
    std::optional<scene::Evidence> chosen = view().evidence;
    if (!chosen) {
      Q_EMIT noticed("Choose a finding first.");
      return;
    }
    chosen->instance =
        wrapped(chosen->instance, by, outline().findings[chosen->finding].instances.size());
    send(commands_, active_, *chosen);
  });
}

void Workspace::explain_wait() {
  in_turn([this] { send(explaining_, active_, command::ExplainWait()); });
}

void Workspace::clear() {
  turns_.clear();
  commands_.cancel();
  View& current = runs_[active_].view;
  const bool had_pins_chosen = (current.evidence && current.rows.typical.valid()) || current.chain;
  current.evidence.reset();
  current.chain.reset();
  current.marked.reset();
  if (had_pins_chosen) {
    current.rows.pinned.clear();
    current.rows.typical = {};
  }
  measure(std::nullopt);
  select({});
  Q_EMIT finding_chosen();
  Q_EMIT chain_changed();
}

}  // namespace landfall::viewer
