// The sequences that BlockTrees are built over. Each is a cheap view of the trace's own columns.
#pragma once

#include <span>

#include "analysis/wait_states/time_split.hpp"
#include "model/trace.hpp"
#include "scene/index/block_tree.hpp"
#include "scene/index/request_life.hpp"

namespace landfall::scene {

/// One thread's calls. Its slots are the Categories. Items must be visited in rising order.
class CallTrack {
 public:
  CallTrack(const model::Calls& calls, model::IdRange<model::CallId> ids,
            const model::Column<model::RegionId, Category>& categories,
            std::span<const analysis::WaitState> wait_states)
      : calls_(calls),
        ids_(ids),
        categories_(categories),
        wait_states_(wait_states),
        folds_(calls.folds) {}

  std::size_t size() const { return ids_.size(); }
  model::CallId id(std::size_t item) const { return model::CallId(ids_.first.index() + item); }
  model::TimeRange range(std::size_t item) const { return calls_.range(id(item)); }
  Category category(std::size_t item) const { return categories_[calls_.region[id(item)]]; }

  /// The part of the item's length that was spent in MPI: less than 1 for folded polls.
  double density(std::size_t item) const {
    skip_to(folds_, id(item));
    const bool folded = !folds_.empty() && folds_.front().call == id(item);
    return folded ? folds_.front().density(range(item).length()) : 1;
  }

  /// Calls `visit(range, category)` for each part of the item that waited for a peer or a
  /// file, or may have.
  template <class Visit>
  void for_each_wait(std::size_t item, Visit visit) const {
    skip_to(wait_states_, id(item));
    for (const analysis::WaitState& state : wait_states_) {
      if (state.call != id(item)) {
        break;
      }
      if (state.reason == analysis::Reason::unknown) {
        visit(state.range, Category::unknown);
      } else if (state.reason == analysis::Reason::io) {
        visit(state.range, Category::file);
      } else if (analysis::is_wait_for_peer(state.reason)) {
        visit(state.range, analysis::is_late_peer(state.reason) ? lateness_in(category(item))
                                                                : Category::stalled);
      }
    }
  }

  void add_time(std::size_t item, Totals& totals) const {
    const double weight = density(item);
    model::Duration rest = range(item).length();
    for_each_wait(item, [&](model::TimeRange wait, Category why) {
      totals[slot_of(why)] += weight * static_cast<double>(wait.length().count());
      rest -= wait.length();
    });
    totals[slot_of(category(item))] += weight * static_cast<double>(rest.count());
  }

 private:
  /// Drops the rows before `call`. The search doubles its reach from the front, as the row is
  /// nearly always close.
  template <class Row>
  static void skip_to(std::span<const Row>& rows, model::CallId call) {
    std::size_t reach = 1;
    while (reach <= rows.size() && rows[reach - 1].call < call) {
      rows = rows.subspan(reach);
      reach *= 2;
    }
    const auto near = rows.first(std::min(reach - 1, rows.size()));
    const auto found = std::partition_point(near.begin(), near.end(),
                                            [call](const Row& row) { return row.call < call; });
    rows = rows.subspan(static_cast<std::size_t>(found - near.begin()));
  }

  const model::Calls& calls_;
  model::IdRange<model::CallId> ids_;
  const model::Column<model::RegionId, Category>& categories_;
  mutable std::span<const analysis::WaitState> wait_states_;
  mutable std::span<const model::Fold> folds_;
};

/// The program's own regions at one depth. Its slots are those of Theme::regions.
struct RegionTrack {
  const model::RegionLevel& level;

  std::size_t size() const { return level.enter.size(); }
  model::TimeRange range(std::size_t item) const { return {level.enter[item], level.leave[item]}; }
  std::size_t slot(std::size_t item) const { return level.region[item].index() % category_count; }
  void add_time(std::size_t item, Totals& totals) const {
    add_to(totals, slot(item), range(item).length());
  }
};

/// One thread's file calls outside MPI, all in the slot of Category::file.
struct FileCallTrack {
  std::span<const model::FileCall> calls;

  std::size_t size() const { return calls.size(); }
  model::TimeRange range(std::size_t item) const { return calls[item].range; }
  void add_time(std::size_t item, Totals& totals) const {
    add_to(totals, slot_of(Category::file), range(item).length());
  }
};

/// Plain ranges of time, all in slot 0.
struct RangeTrack {
  std::span<const model::TimeRange> spans;

  std::size_t size() const { return spans.size(); }
  model::TimeRange range(std::size_t item) const { return spans[item]; }
  void add_time(std::size_t item, Totals& totals) const { add_to(totals, 0, spans[item].length()); }
};

/// The intervals between a thread's scheduler readings. Slot 0 holds the time it waited for a CPU.
struct OffCpuTrack {
  std::span<const model::SchedulerReading> readings;

  std::size_t size() const { return readings.empty() ? 0 : readings.size() - 1; }
  model::TimeRange range(std::size_t item) const {
    return {readings[item].time, readings[item + 1].time};
  }
  model::Duration waited(std::size_t item) const {
    return std::min(readings[item + 1].run_queue_wait - readings[item].run_queue_wait,
                    range(item).length());
  }
  void add_time(std::size_t item, Totals& totals) const { add_to(totals, 0, waited(item)); }
};

/// The requests of one lane.
struct LaneTrack {
  enum Slot : std::uint8_t { in_flight, complete, unknown };

  const model::Process& process;
  std::span<const model::RequestId> requests;

  std::size_t size() const { return requests.size(); }
  model::TimeRange range(std::size_t item) const { return life_of(process, requests[item]); }

  /// Calls `visit(range, slot)` for the parts of the item, whose range is `life`.
  template <class Visit>
  void for_each_phase(std::size_t item, model::TimeRange life, Visit visit) const {
    if (!completion_is_known(process, requests[item])) {
      visit(life, unknown);
      return;
    }
    const model::Time completed = std::max(life.begin, process.requests.completed[requests[item]]);
    visit(model::TimeRange{life.begin, completed}, in_flight);
    visit(model::TimeRange{completed, life.end}, complete);
  }

  void add_time(std::size_t item, Totals& totals) const {
    for_each_phase(item, range(item), [&](model::TimeRange phase, Slot slot) {
      add_to(totals, slot, phase.length());
    });
  }
};

/// True completions, as moments.
struct CompletionTrack {
  const model::Requests& columns;
  std::span<const model::RequestId> requests;

  std::size_t size() const { return requests.size(); }
  model::TimeRange range(std::size_t item) const {
    return {columns.completed[requests[item]], columns.completed[requests[item]]};
  }
  void add_time(std::size_t /*item*/, Totals& /*totals*/) const {}
};

}  // namespace landfall::scene
