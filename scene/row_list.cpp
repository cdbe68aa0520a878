#include "scene/row_list.hpp"

#include "analysis/ranges.hpp"

namespace landfall::scene {

using namespace model;

std::optional<Figure> figure_shown(const TraceIndex& index, const View& view) {
  if (view.rows.sorted_by) {
    return view.rows.sorted_by;
  }
  const bool is_wanted = view.coloring == Coloring::delays || view.rows.folding != Folding::none ||
                         index.order().size() > most_rows_unsqueezed;
  return is_wanted && !index.analysis().delays.empty() ? std::optional(Figure::caused)
                                                       : std::nullopt;
}

RowList::RowList(const TraceIndex& index, const View& view)
    : index_(index),
      view_(view),
      choice_(view.rows),
      range_(analysis::clipped(choice_.sorted_by
                                   ? choice_.range.value_or(index.analysis().efficiency.working)
                                   : view.time,
                               index.bounds())) {
  if (const std::optional<Figure> figure = figure_shown(index, view)) {
    figures_ = kept_figures_of(index, *figure, range_);
  }
  shown_.reserve(index.order().size());
  rows_.reserve(index.order().size());
  add_pinned();
  std::vector<Row> groups = shown_groups();
  if (choice_.folding != Folding::none) {
    sort_and_cut(groups);
  }
  for (const Row& group : groups) {
    add_group(group);
  }
}

bool RowList::precedes(double figure, double other) const {
  return choice_.sorted_by && choice_.rising ? figure < other : figure > other;
}

/// Where the figures are equal, the rank that computes longer in the whole run counts as worse.
bool RowList::is_worse(ProcessId id, ProcessId than) const {
  if (figure_of(id) != figure_of(than)) {
    return precedes(figure_of(id), figure_of(than));
  }
  const auto computing = [this](ProcessId one) {
    const Rank rank = index_.rank_of(one);
    return rank.valid() ? index_.analysis().efficiency.ranks[rank].computing : Duration::zero();
  };
  return computing(id) > computing(than);
}

/// Whether the process is open among the scrolling rows. A pinned one opens in its pinned row.
bool RowList::is_open(ProcessId id) const {
  return view_.opened.contains(id) && std::ranges::find(choice_.pinned, id) == choice_.pinned.end();
}

/// What a jump has opened or selected is never hidden.
bool RowList::is_wanted(ProcessId id) const {
  return id == process_of(view_.selected) || is_open(id);
}

void RowList::join(Row& row, const Row& next) const {
  row.processes = {row.processes.data(), row.processes.size() + next.processes.size()};
  const bool is_a_sum = choice_.sorted_by.value_or(Figure::caused) == Figure::caused;
  if (is_worse(next.worst, row.worst)) {
    row.worst = next.worst;
    row.group = next.group;
  }
  row.figure = is_a_sum ? row.figure + next.figure : figure_of(row.worst);
}

Row RowList::row_of(std::span<const ProcessId> processes) const {
  const auto alone = [&](std::size_t at) {
    return Row{.processes = processes.subspan(at, 1),
               .worst = processes[at],
               .figure = figure_of(processes[at])};
  };
  Row row = alone(0);
  for (std::size_t at = 1; at < processes.size(); ++at) {
    join(row, alone(at));
  }
  return row;
}

void RowList::add_pinned() {
  std::set<ProcessId> seen;
  for (const ProcessId& id : choice_.pinned) {
    if (index_.position_of(id) < index_.order().size() && seen.insert(id).second) {
      Row& row = rows_.emplace_back(row_of({&id, 1}));
      row.is_pinned = true;
      row.open = view_.opened.contains(id);
    }
  }
}

std::vector<Row> RowList::shown_groups() {
  std::vector<Row> rows;
  const std::vector<Group>& groups = index_.groups(choice_.folding);
  for (std::size_t group = 0; group < groups.size(); ++group) {
    const auto first = static_cast<std::ptrdiff_t>(shown_.size());
    std::ranges::copy_if(groups[group].members, std::back_inserter(shown_), [this](ProcessId id) {
      return !choice_.hidden.contains(id) || is_wanted(id);
    });
    const std::span members(shown_.begin() + first, shown_.end());
    hidden_ += groups[group].members.size() - members.size();
    if (choice_.sorted_by) {
      std::ranges::stable_sort(members, [this](ProcessId a, ProcessId b) {
        return precedes(figure_of(a), figure_of(b));
      });
    }
    if (!members.empty()) {
      rows.push_back(row_of(members));
      if (!groups[group].name.empty() && groups[group].members.size() > 1) {
        rows.back().group = group;
      }
    }
  }
  return rows;
}

void RowList::sort_and_cut(std::vector<Row>& rows) {
  if (!choice_.sorted_by) {
    return;
  }
  std::ranges::stable_sort(
      rows, [this](const Row& a, const Row& b) { return precedes(a.figure, b.figure); });
  const auto keeps = [this](ProcessId id) { return is_wanted(id); };
  std::size_t kept = 0;
  for (std::size_t at = 0; at < rows.size(); ++at) {
    if (choice_.most == 0 || at < choice_.most || std::ranges::any_of(rows[at].processes, keeps)) {
      rows[kept++] = rows[at];
    } else {
      hidden_ += rows[at].processes.size();
    }
  }
  rows.resize(kept);
}

void RowList::add_group(Row group) {
  const bool is_unfolded = !group.group || choice_.unfolded.contains(*group.group);
  std::vector<Row> members;
  for (const ProcessId& id : group.processes) {
    if (is_unfolded || is_open(id)) {
      members.push_back(row_of({&id, 1}));
      members.back().open = is_open(id);
      members.back().is_member = group.group.has_value();
    }
  }
  if (choice_.folding == Folding::none) {
    sort_and_cut(members);
  }
  if (group.group) {
    const ProcessId selected = process_of(view_.selected);
    if (std::ranges::find(group.processes, selected) != group.processes.end()) {
      group.worst = selected;
    }
    rows_.push_back(group);
  }
  rows_.insert(rows_.end(), members.begin(), members.end());
}

}  // namespace landfall::scene
