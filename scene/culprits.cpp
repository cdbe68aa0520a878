#include "scene/culprits.hpp"

#include <numeric>

#include "scene/row_list.hpp"
#include "scene/time_scale.hpp"

namespace landfall::scene {

using namespace model;

namespace {

/// Up to this many ranks can be compared at a glance, so none is pinned.
constexpr std::size_t most_ranks_without_pins = 8;
constexpr std::size_t most_culprits_pinned = 2;
constexpr std::size_t most_links_pinned = 5;
/// Where a finding names no culprit, a rank that causes this much of the waiting in view is shown.
constexpr double share_of_a_cause = 0.25;
constexpr double margin_around_delay = 0.08;

/// The one with the median time in MPI, of the ranks that are not `set_apart`. Invalid if all are.
ProcessId typical_rank(const TraceIndex& index, const std::set<ProcessId>& set_apart,
                       TimeRange range) {
  std::vector<ProcessId> others;
  std::ranges::copy_if(index.order(), std::back_inserter(others), [&](ProcessId id) {
    return index.rank_of(id).valid() && !set_apart.contains(id);
  });
  if (others.empty()) {
    return {};
  }
  const Figures in_mpi = figures_of(index, Figure::in_mpi, range);
  const auto middle = others.begin() + std::ssize(others) / 2;
  std::ranges::nth_element(others, middle, {},
                           [&](ProcessId id) { return std::pair(in_mpi[id], id); });
  return *middle;
}

/// Widens the instance to the culprit's whole delay around it. One receive out of 255 would not
/// show that they are served in turn.
TimeRange with_its_delay(const TraceIndex& index, ProcessId culprit, TimeRange instance) {
  const std::span<const analysis::Delay> delays = delays_of(index, culprit);
  const auto found = std::ranges::partition_point(
      delays, [&](const analysis::Delay& one) { return one.range.end <= instance.begin; });
  return found != delays.end() && found->range.begin < instance.end ? hull(instance, found->range)
                                                                    : instance;
}

void pin_once(ProcessId id, RowChoice& rows) {
  if (id.valid() && std::ranges::find(rows.pinned, id) == rows.pinned.end()) {
    rows.pinned.push_back(id);
  }
}

}  // namespace

std::set<ProcessId> culprits_of(const TraceIndex& index,
                                const analysis::findings::Finding& finding) {
  std::set<ProcessId> culprits;
  const std::set<HostId> hosts(finding.culprit_hosts.begin(), finding.culprit_hosts.end());
  const std::set<Rank> ranks(finding.culprits.begin(), finding.culprits.end());
  for (const ProcessId id : index.order()) {
    if (ranks.contains(index.rank_of(id)) ||
        (ranks.empty() && hosts.contains(index.process(id).placement.host))) {
      culprits.insert(id);
    }
  }
  return culprits;
}

void pin_culprits(const TraceIndex& index, const analysis::findings::Finding& finding,
                  const analysis::findings::Instance& instance, View& view) {
  if (index.order().size() <= most_ranks_without_pins) {
    return;
  }
  const Figures caused = figures_of(index, Figure::caused, view.time);
  std::set<ProcessId> culprits = culprits_of(index, finding);
  if (culprits.empty()) {
    const double all = std::accumulate(caused.begin(), caused.end(), 0.0);
    std::ranges::copy_if(index.order(), std::inserter(culprits, culprits.end()),
                         [&](ProcessId id) { return caused[id] > share_of_a_cause * all; });
  }
  RowChoice& rows = view.rows;
  rows.pinned.assign(culprits.begin(), culprits.end());
  std::ranges::stable_sort(rows.pinned, std::greater(), [&](ProcessId id) { return caused[id]; });
  rows.pinned.resize(std::min(rows.pinned.size(), most_culprits_pinned));
  if (!rows.pinned.empty()) {
    const TimeRange wider = with_its_delay(index, rows.pinned.front(), instance.range);
    view.time = confined(hull(view.time, padded(wider, margin_around_delay)), index.bounds());
  }

  // For misattributed time, open the rank whose requests show it. Otherwise open the culprit, whose
  // code shows the cause.
  const ProcessId foremost = foremost_process(instance);
  const bool opens_foremost =
      rows.pinned.empty() || cost_of(finding.kind) == analysis::findings::Cost::misattributed;
  const ProcessId opened = opens_foremost ? foremost : rows.pinned.front();
  if (opens_foremost || !instance.requests.empty()) {
    pin_once(foremost, rows);
  }
  if (!std::exchange(view.opened, {}).empty() && opened.valid()) {
    view.opened.insert(opened);
  }

  const std::set<ProcessId> pinned(rows.pinned.begin(), rows.pinned.end());
  culprits.insert(pinned.begin(), pinned.end());
  rows.typical = typical_rank(index, culprits.size() * 2 > index.order().size() ? pinned : culprits,
                              view.time);
  pin_once(rows.typical, rows);
}

void pin_chain(const TraceIndex& index, const analysis::WaitChain& chain, View& view) {
  RowChoice& rows = view.rows;
  rows.hidden.clear();
  rows.most = 0;
  if (index.order().size() <= most_ranks_without_pins) {
    return;
  }
  rows.pinned.clear();
  rows.typical = {};
  if (chain.links.size() > most_links_pinned) {
    rows.folding = Folding::none;
    rows.unfolded.clear();
  } else if (index.order().size() > most_rows_unsqueezed) {
    for (const analysis::WaitChain::Link& link : chain.links) {
      pin_once(process_of(link.call.rank), rows);
      pin_once(link.late.valid() ? process_of(link.late.rank) : ProcessId(), rows);
    }
  }
}

}  // namespace landfall::scene
