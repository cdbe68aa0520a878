#include "analysis/replay/schedule.hpp"

#include <algorithm>
#include <tuple>
#include <utility>

#include "analysis/code/naming.hpp"
#include "analysis/matching/needs.hpp"
#include "analysis/parallel.hpp"
#include "analysis/rates.hpp"
#include "analysis/wait_states/polls.hpp"

namespace landfall::analysis::replay {
namespace {

using namespace model;

/// The savings of one thread, for questions that come in order of time.
class SavingsCursor {
 public:
  SavingsCursor(const Fix& fix, Rank rank, IdRange<CallId> thread) {
    for (const std::shared_ptr<const Savings>& savings : fix.savings) {
      std::ranges::copy_if((*savings)[rank], std::back_inserter(coming_),
                           [thread](const Saving& saving) { return thread.contains(saving.call); });
    }
    std::ranges::stable_sort(coming_, {}, [](const Saving& saving) { return saving.range.begin; });
  }

  bool empty() const { return coming_.empty(); }

  /// Makes those that touch `range` the current ones.
  [[gnu::noinline]] void move_to(TimeRange range) {
    extend_to(range.end);
    std::erase_if(current_, [&](const Saving& saving) { return saving.range.end < range.begin; });
  }

  void extend_to(Time end) {
    for (; next_ < coming_.size() && coming_[next_].range.begin < end; ++next_) {
      current_.push_back(coming_[next_]);
    }
  }

  Duration saved(TimeRange range, float Saving::*part) const {
    Duration time{};
    for (const Saving& saving : current_) {
      time += scaled(saving.range.overlap(range), saving.*part);
    }
    return time;
  }

  /// The call that ends a stall may begin a little later, after a pause of the tracer.
  bool unblocks(CallId call, Time met, bool is_stall) const {
    return std::ranges::any_of(current_, [&](const Saving& saving) {
      return (saving.detaches && saving.call == call) ||
             (saving.unblocks && saving.range.begin < met &&
              (met <= saving.range.end || (is_stall && saving.own_work > 0)));
    });
  }

 private:
  std::vector<Saving> coming_;
  std::size_t next_ = 0;
  std::vector<Saving> current_;
};

Column<CallId, Duration> stretches_after_savings(const Trace& trace, Rank rank, const Fix& fix) {
  const Calls& calls = trace.ranks[rank].calls;
  Column<CallId, Duration> times(calls.size());
  for (const Thread& thread : trace.ranks[rank].threads) {
    SavingsCursor savings(fix, rank, thread.calls);
    Time last_return{};
    for (const CallId call : thread.calls) {
      const TimeRange stretch{std::exchange(last_return, calls.leave[call]), calls.enter[call]};
      Duration time = stretch.length();
      if (!savings.empty()) {
        savings.move_to(stretch);
        time = std::max(Duration::zero(), time - savings.saved(stretch, &Saving::outside_mpi));
      }
      times[call] = time;
    }
  }
  return times;
}

bool change_stretches_alike(const Fix& a, const Fix& b) {
  return std::tie(a.savings, a.what_if.faster, a.what_if.balanced, a.across_roles) ==
         std::tie(b.savings, b.what_if.faster, b.what_if.balanced, b.across_roles);
}

struct ScheduleInput {
  const Trace& trace;
  const Analysis& analysis;
  const Graph& graph;
  const Fix& fix;
  Column<RegionId, double> scale_of_call;
};

/// Adds the own work of one thread's calls to the stretches that follow them.
class CallScheduler {
 public:
  CallScheduler(const ScheduleInput& input, Rank rank, const Thread& thread, RankSchedule& schedule)
      : in_(input),
        what_if_(input.fix.what_if),
        rank_(rank),
        calls_(input.trace.ranks[rank].calls),
        needs_(std::span(input.graph.ranks[rank].needs).subspan(schedule.holds.size())),
        thread_(thread.calls),
        start_(input.analysis.efficiency.ranks[rank].working.begin),
        reschedules_tasks_(input.fix.reschedules_tasks && is_master(input.analysis.roles, rank)),
        savings_(input.fix, rank, thread.calls),
        parts_(input.trace, input.analysis.split, rank, thread.calls.first),
        schedule_(schedule) {}

  [[gnu::flatten]] void run() {
    Duration work{};
    CallId after_last_need = thread_.first;
    for (const CallId call : thread_) {
      schedule_.lead_times[call] = std::max(schedule_.lead_times[call] + work, Duration::zero());
      if (has_another_need(call)) {
        work = work_after_needs(first_poll(in_.trace, {rank_, call}, after_last_need), call);
        after_last_need = call.next();
      } else {
        work = length_of(call);
      }
    }
    schedule_.last_work.push_back(work);
  }

 private:
  /// The needs are taken in order, and each leaves its entry in RankSchedule::holds.
  bool has_another_need(CallId call) const {
    return !needs_.empty() && needs_.front().call == call;
  }

  bool lets_transfers_stall() const { return !what_if_.async_progress && !what_if_.ideal_network; }

  Duration length_of(CallId call) {
    const TimeRange range = calls_.range(call);
    if (range.end <= start_) {
      return range.length();
    }
    const Duration in_mpi = calls_.time_in_mpi(call, range.length());
    if (savings_.empty()) {
      return range.length() - in_mpi + changed(call, in_mpi);
    }
    if (call != thread_.first && follows_poll_closely(in_.trace, {rank_, call})) {
      savings_.extend_to(range.end);  // The wait that these polls belong to may yet need them all.
    } else {
      savings_.move_to(range);
    }
    const auto left = [&](Duration part, float Saving::*saved) {
      const double density = range.length() > Duration::zero() ? share(part, range.length()) : 0;
      return std::max(Duration::zero(), part - scaled(savings_.saved(range, saved), density));
    };
    return left(range.length() - in_mpi, &Saving::outside_mpi) +
           changed(call, left(in_mpi, &Saving::own_work));
  }

  /// The call's own work: what it did once its last peer had come. `first` is the first poll of its
  /// wait. If the stretch after it waited too, the result is negative, and takes that wait out of
  /// the stretch.
  Duration work_after_needs(CallId first, CallId call) {
    TimeRange work{calls_.enter[first], calls_.leave[call]};
    if (!savings_.empty()) {
      savings_.move_to(work);
    }
    bool stalled = false;
    while (has_another_need(call)) {
      const Need& need = needs_.front();
      needs_ = needs_.subspan(1);
      const Time met = in_.graph.measured(in_.trace, rank_, need);
      const bool is_stall = need.kind == Need::Kind::progress;
      const bool holds = (need.kind != Need::Kind::receive || !what_if_.buffered_sends) &&
                         (!is_stall || lets_transfers_stall()) &&
                         (!reschedules_tasks_ || need.source == Need::Source::join) &&
                         !savings_.unblocks(call, met, is_stall);
      // If the fix ends a stall, the time up to it stays own work. The stall itself is subtracted
      // below.
      work.begin = holds || !is_stall ? std::max(work.begin, met) : work.begin;
      stalled = stalled || is_stall;
      schedule_.holds.push_back(holds);
    }
    for (const CallId poll : IdRange<CallId>{first.next(), call.next()}) {
      schedule_.lead_times[poll] = {};
    }
    if (work.begin > work.end) {
      return work.end - work.begin;
    }
    Duration time = work.length() - savings_.saved(work, &Saving::own_work);
    if (stalled && !lets_transfers_stall()) {
      for (const WaitState& state :
           in_.analysis.split.wait_states_in(rank_, {first, call.next()})) {
        time -= state.reason == Reason::stalled ? state.range.overlap(work) : Duration::zero();
      }
    }
    return changed(call, std::max(time, Duration::zero()));
  }

  /// A send below every library's eager limit never waits, so even its unknown time goes on an
  /// ideal network.
  [[gnu::noinline]] bool is_tiny_send(CallId call) const {
    const Requests& requests = in_.trace.ranks[rank_].requests;
    const auto row = std::ranges::lower_bound(requests.posted_in, calls_.enter[call], {},
                                              [this](CallId id) { return calls_.enter[id]; });
    const RequestId id(static_cast<std::size_t>(row - requests.posted_in.begin()));
    return in_.trace.region_of({rank_, call}).role == CallRole::send &&
           row != requests.posted_in.end() && *row == call &&
           requests.traits[id].mode == SendMode::standard &&
           requests.bytes[id] <= EagerLimit::lowest;
  }

  /// What becomes of `work`, which is a part of the call's time in MPI.
  Duration changed(CallId call, Duration work) {
    if (what_if_.ideal_network) {
      const Parts parts = parts_.parts_of(call);
      const Duration unknown =
          parts.unknown > Duration::zero() && is_tiny_send(call) ? Duration::zero() : parts.unknown;
      work = std::min(work, in_.fix.ideal_files ? unknown : unknown + parts.io);
    }
    const double scale = in_.scale_of_call[calls_.region[call]];
    return scale == 1 ? work : scaled(work, scale);
  }

  const ScheduleInput& in_;
  const WhatIf& what_if_;
  Rank rank_;
  const Calls& calls_;
  std::span<const Need> needs_;  ///< Those that are still to be taken.
  IdRange<CallId> thread_;
  Time start_;
  bool reschedules_tasks_;
  SavingsCursor savings_;
  PartsCursor parts_;
  RankSchedule& schedule_;
};

}  // namespace

StretchTimes Scheduler::changed_stretches(const Fix& fix) {
  StretchTimes stretches(trace_.ranks.size());
  if (kept_for_ == &fix) {
    kept_for_ = nullptr;
    stretches = std::exchange(kept_, {});
  } else {
    for_each_rank(trace_, progress_, replaying,
                  [&](Rank rank) { stretches[rank] = stretches_after_savings(trace_, rank, fix); });
    for (const Speedup& speedup : fix.what_if.faster) {
      speed_up(trace_, analysis_.efficiency, speedup, stretches);
    }
    if (fix.what_if.balanced) {
      even_out(trace_, analysis_, fix.across_roles, exchange_, stretches);
    }
  }
  const auto later = std::ranges::find_if(
      fixes_, [&](const Fix& other) { return change_stretches_alike(fix, other); });
  if (kept_for_ == nullptr && later != fixes_.end()) {
    kept_for_ = &*later;
    kept_.resize(stretches.size());
    for_each_rank(trace_, progress_, replaying, [&](Rank rank) { kept_[rank] = stretches[rank]; });
  }
  return stretches;
}

Schedule Scheduler::next() {
  const Fix& fix = fixes_.front();
  fixes_ = fixes_.subspan(1);
  // Unless the stretches of all ranks change together, each rank's are made where they are needed,
  // while its calls are in the cache.
  const bool changes_work = fix.what_if.balanced || !fix.what_if.faster.empty();
  StretchTimes stretches = changes_work ? changed_stretches(fix) : StretchTimes();

  ScheduleInput input{trace_, analysis_, graph_, fix};
  for (const Region& region : trace_.definitions.regions) {
    double& scale = input.scale_of_call.emplace_back(1);
    for (const Speedup& speedup : fix.what_if.faster) {
      scale /= names_call(region, speedup.function) ? speedup.factor : 1;
    }
  }
  Schedule schedule(trace_.ranks.size());
  for_each_rank(trace_, progress_, replaying, [&](Rank rank) {
    schedule[rank].lead_times =
        changes_work ? std::move(stretches[rank]) : stretches_after_savings(trace_, rank, fix);
    for (const Thread& thread : trace_.ranks[rank].threads) {
      CallScheduler(input, rank, thread, schedule[rank]).run();
    }
  });
  return schedule;
}

}  // namespace landfall::analysis::replay
