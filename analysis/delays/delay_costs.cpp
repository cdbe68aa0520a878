#include "analysis/delays/delay_costs.hpp"

#include <algorithm>
#include <mutex>
#include <numeric>

#include "analysis/delays/intervals.hpp"
#include "analysis/effort.hpp"
#include "analysis/matching/peers.hpp"
#include "analysis/ranges.hpp"
#include "analysis/rates.hpp"
#include "shards/sweep.hpp"

namespace landfall::analysis {
namespace {

using namespace model;

constexpr std::string_view following_waits = "Following waits to their causes";

/// However many threads a shard has, each batch takes this many waits of each.
constexpr std::size_t least_waits_per_thread = 16;

struct StepQuestion {
  CallId late_call;
  Rank waiting_rank;
  Time time{};

  friend auto operator<=>(const StepQuestion&, const StepQuestion&) = default;
};

struct DelayQuestion {
  CallId late_call;
  TimeRange interval;
  TimesByOrigin of_waiting_rank;

  friend auto operator<=>(const DelayQuestion&, const DelayQuestion&) = default;
};

/// Sent to the late rank: a cost to spread over its waits within `interval`. Without `cost`, it
/// announces that one will follow.
struct PassedCost {
  IdRange<WaitId> waits;
  TimeRange interval;
  Duration waited{};
  std::optional<Duration> cost;
};

/// Sent to the late rank: the part of a wait's cost that began there.
struct Charge {
  TimeRange wait;
  Duration cost{};
};

/// A wait of the batch at hand.
struct OpenWait {
  WaitId id;
  Time in_step{};
  Explanation explanation;
  std::optional<Duration> cost;  ///< Set once all the waiting that it caused is known.
};

Duration weight_of(const Explanation& explanation) {
  return std::accumulate(explanation.excess.begin(), explanation.excess.end(), explanation.waited,
                         [](Duration sum, const auto& entry) { return sum + entry.second; });
}

/// Rounded down, so that the parts never exceed the cost.
Duration part_of(Duration cost, Duration weight, Duration all_weights) {
  return Duration(
      static_cast<Duration::rep>(static_cast<double>(cost.count()) * share(weight, all_weights)));
}

class BackwardSweep {
 public:
  BackwardSweep(const DelayInput& input, DelayCosts& costs, bool with_delays,
                const Progress& progress, const shards::Exchange& exchange)
      : in_(input),
        trace_(input.trace),
        costs_(costs),
        progress_(progress),
        exchange_(exchange),
        sweep_(exchange, input.trace),
        charges_(exchange, input.trace),
        ranks_(input.trace.local_ranks()),
        left_(input.trace.ranks.size()),
        delays_(with_delays ? input.trace.ranks.size() : 0) {
    std::size_t threads = 1;
    std::size_t waits = 0;
    for (const Rank rank : ranks_) {
      waits += costs_.waits[rank].size();
      for (const Thread& thread : trace_.ranks[rank].threads) {
        if (!thread.calls.empty()) {
          left_[rank].push_back(in_.waits_of(rank).ended_by(thread.calls.first, never));
          threads += left_[rank].back().empty() ? 0U : 1U;
        }
      }
    }
    waits_per_thread_ = std::max(least_waits_per_thread, batch_for(waits) / threads);
  }

  /// Collective.
  void run() {
    while (take_batch()) {
      find_intervals();
      explain_waits();
      pass_costs_back();
      add_up();
      if (!delays_.empty()) {
        book_charges();
      }
    }
    for (DelayBuilder& delays : delays_) {
      costs_.of_ranks.push_back(std::move(delays).finish());
    }
  }

 private:
  /// Fills the batch with the latest waits not yet taken. False if none is left. Collective.
  bool take_batch() {
    Time from = Time::min();
    for (const Rank rank : ranks_) {
      for (const IdRange<WaitId> ids : left_[rank]) {
        if (ids.size() > waits_per_thread_) {
          const WaitId oldest(ids.last.index() - waits_per_thread_);
          from = std::max(from, in_.waits_of(rank).range(oldest).end);
        }
      }
    }
    from = exchange_.greatest(from);
    batch_.assign(trace_.ranks.size(), {});
    bool any = false;
    for (const Rank rank : ranks_) {
      for (IdRange<WaitId>& ids : left_[rank]) {
        const WaitId end = ids.last;
        while (!ids.empty() && in_.waits_of(rank).range(ids.last.previous()).end >= from) {
          ids.last = ids.last.previous();
        }
        for (const WaitId id : IdRange<WaitId>{ids.last, end}) {
          batch_[rank].push_back({id});
          any = true;
        }
      }
    }
    return exchange_.any(any);
  }

  /// Invalid for a stall, which needs no interval, and for a wait whose beginning is not loaded.
  CallId late_call_of(Rank rank, WaitId id) const {
    const WaitsOfRank waits = in_.waits_of(rank);
    const bool is_cut =
        trace_.loaded.begin > Time::zero() && waits.range(id).begin <= trace_.loaded.begin;
    return is_cut || waits.state(id).reason == Reason::stalled
               ? CallId()
               : peer_of({trace_, in_.matching, rank}, waits.state(id)).call.id;
  }

  /// Sets `field` of each wait to `find(Rank, const OpenWait&, Peers&)`. Collective.
  template <class Question, class Field, class Answerer, class Find>
  void ask_late_ranks(Field OpenWait::*field, Answerer answer, Find find) {
    auto results = for_each_rank_asking<Question>(trace_, exchange_, progress_, following_waits,
                                                  answer, [&](Rank rank, auto& peers) {
                                                    std::vector<Field> found;
                                                    found.reserve(batch_[rank].size());
                                                    for (const OpenWait& wait : batch_[rank]) {
                                                      found.push_back(find(rank, wait, peers));
                                                    }
                                                    return found;
                                                  });
    for (const Rank rank : ranks_) {
      for (std::size_t at = 0; at < batch_[rank].size(); ++at) {
        batch_[rank][at].*field = std::move(results[rank][at]);
      }
    }
  }

  void find_intervals() {
    ask_late_ranks<StepQuestion>(
        &OpenWait::in_step,
        [this](Rank rank, const StepQuestion& asked) {
          return last_in_step(in_, {rank, asked.late_call}, asked.waiting_rank, asked.time);
        },
        [this](Rank rank, const OpenWait& wait, auto& peers) {
          const WaitsOfRank waits = in_.waits_of(rank);
          const CallId late = late_call_of(rank, wait.id);
          const TimeRange range = waits.range(wait.id);
          const Rank peer = waits[wait.id].peer;
          const auto theirs =
              late.valid() ? peers.ask(peer, {late, rank, range.end}) : std::nullopt;
          return theirs ? start_of_interval(
                              *theirs, last_in_step(in_, {rank, waits.state(wait.id).call}, peer,
                                                    range.begin))
                        : Time();
        });
  }

  void explain_waits() {
    ask_late_ranks<DelayQuestion>(
        &OpenWait::explanation,
        [this](Rank rank, const DelayQuestion& asked) {
          return explain_delay(in_, {rank, asked.late_call}, asked.interval, asked.of_waiting_rank);
        },
        [this](Rank rank, const OpenWait& wait, auto& peers) {
          const WaitsOfRank waits = in_.waits_of(rank);
          const WaitState& state = waits.state(wait.id);
          const TimeRange range = waits.range(wait.id);
          if (state.reason == Reason::stalled) {
            const CallSite site = peer_of({trace_, in_.matching, rank}, state).site;
            return Explanation{.excess = {{{Origin::Kind::stall, site}, range.length()}}};
          }
          const CallId late = late_call_of(rank, wait.id);
          if (!late.valid()) {
            return Explanation();
          }
          const TimeRange interval = clipped({wait.in_step, range.end}, all_time);
          const TimeRange before = clipped(interval, {interval.begin, range.begin});
          return peers
              .ask(waits[wait.id].peer,
                   {late, interval, times_within(in_, {rank, state.call}, before)})
              .value_or(Explanation());
        });
  }

  void send_back(Rank rank, const OpenWait& wait) {
    const Explanation& why = wait.explanation;
    if (!why.earlier_waits.empty()) {
      PassedCost passed{why.earlier_waits, why.interval, why.waited};
      if (wait.cost) {
        passed.cost = part_of(*wait.cost, why.waited, weight_of(why));
      }
      sweep_.send(costs_.waits[rank][wait.id].peer, passed);
    }
  }

  /// The wait's length, less what the clocks' error may explain.
  Duration certain_time(Rank rank, WaitId id) const {
    return std::max(Duration::zero(),
                    in_.waits_of(rank).time(id) -
                        trace_.clock_error_between(rank, costs_.waits[rank][id].peer));
  }

  void settle(Rank rank, OpenWait& wait) {
    if (!wait.cost) {
      wait.cost = certain_time(rank, wait.id) + costs_.waits[rank][wait.id].caused;
      send_back(rank, wait);
    }
  }

  void take(Rank rank, const PassedCost& passed) {
    std::vector<OpenWait>& batch = batch_[rank];
    for (const WaitId id : passed.waits) {
      Wait& wait = costs_.waits[rank][id];
      if (!passed.cost) {
        ++wait.open_effects;
        continue;
      }
      wait.caused += part_of(*passed.cost, in_.waits_of(rank).range(id).overlap(passed.interval),
                             passed.waited);
      if (--wait.open_effects == 0) {
        const auto open = std::ranges::lower_bound(batch, id, {}, &OpenWait::id);
        if (open != batch.end() && open->id == id) {
          settle(rank, *open);
        }
      }
    }
  }

  template <class Visit>
  void for_each_unsettled(Visit visit) {
    for (const Rank rank : ranks_) {
      for (OpenWait& wait : batch_[rank]) {
        if (!wait.cost) {
          visit(rank, wait);
        }
      }
    }
  }

  void pass_costs_back() {
    const auto run_sweep = [this] {
      sweep_.run([this](Rank rank, const PassedCost& passed) { take(rank, passed); });
    };
    for_each_unsettled([this](Rank rank, const OpenWait& wait) { send_back(rank, wait); });
    run_sweep();
    // Waits that end at the same instant can seem to cause each other. Such a cycle is broken by
    // settling the latest unsettled waits regardless.
    for (Time forced = never; forced != Time::min();) {
      for_each_unsettled([&](Rank rank, OpenWait& wait) {
        if (costs_.waits[rank][wait.id].open_effects == 0 ||
            in_.waits_of(rank).range(wait.id).end == forced) {
          settle(rank, wait);
        }
      });
      run_sweep();
      forced = Time::min();
      for_each_unsettled([&](Rank rank, const OpenWait& wait) {
        forced = std::max(forced, in_.waits_of(rank).range(wait.id).end);
      });
      forced = exchange_.greatest(forced);
    }
  }

  void add_up() {
    std::mutex mutex;
    for_each_rank(ranks_, progress_, following_waits, [&](Rank rank) {
      std::map<std::pair<Origin, Rank>, Duration> sums;
      std::vector<std::pair<Rank, Charge>> charges;
      for (const OpenWait& open : batch_[rank]) {
        Wait& wait = costs_.waits[rank][open.id];
        const Duration all_weights = weight_of(open.explanation);
        Duration computing{};
        Charge charge{in_.waits_of(rank).range(open.id)};
        for (const auto& [origin, weight] : open.explanation.excess) {
          const Duration part = part_of(open.cost.value_or(Duration()), weight, all_weights);
          sums[{origin, wait.peer}] += part;
          charge.cost += part;
          computing += origin.kind == Origin::Kind::computing ? weight : Duration::zero();
        }
        if (!delays_.empty() && charge.cost > Duration::zero()) {
          charges.emplace_back(wait.peer, charge);
        }
        const Duration direct = scaled(certain_time(rank, open.id), share(computing, all_weights));
        wait.for_computing = std::max(Duration::zero(), direct - open.explanation.doubt);
      }
      const std::lock_guard lock(mutex);
      for (const auto& [key, cost] : sums) {
        costs_.by_origin[key.first][key.second] += cost;
      }
      for (const auto& [late, charge] : charges) {
        charges_.send(late, charge);
      }
    });
  }

  /// The waits of later batches end earlier, so the delays do not depend on the batches' sizes.
  /// Collective.
  void book_charges() {
    Column<Rank, std::vector<Charge>> taken(trace_.ranks.size());
    charges_.run([&taken](Rank rank, const Charge& charge) { taken[rank].push_back(charge); });
    for_each_rank(ranks_, progress_, following_waits, [&](Rank rank) {
      std::ranges::sort(taken[rank], {}, [](const Charge& charge) {
        return std::tuple(-charge.wait.end, charge.wait.begin, charge.cost);
      });
      for (const Charge& charge : taken[rank]) {
        delays_[rank].add(charge.wait, charge.cost);
      }
    });
  }

  const DelayInput& in_;
  const Trace& trace_;
  DelayCosts& costs_;
  const Progress& progress_;
  const shards::Exchange& exchange_;
  shards::Sweep<PassedCost> sweep_;
  shards::Sweep<Charge> charges_;
  std::vector<Rank> ranks_;
  std::size_t waits_per_thread_ = 0;
  Column<Rank, std::vector<IdRange<WaitId>>> left_;  ///< For each thread, those not yet taken.
  Column<Rank, std::vector<OpenWait>> batch_;        ///< Ordered by id.
  Column<Rank, DelayBuilder> delays_;                ///< Empty if they are not wanted.
};

}  // namespace

DelayCosts find_delay_costs(const Trace& trace, const Matching& matching, const TimeSplit& split,
                            const Efficiency& efficiency, const CpuWaits& cpu, bool with_delays,
                            const Progress& progress, const shards::Exchange& exchange) {
  ChosenWaits chosen = choose_waits(trace, matching, split, exchange);
  DelayCosts costs{.waits = std::move(chosen.by_rank), .all_waiting = chosen.all_waiting};
  const DelayInput input{trace, matching, split, efficiency, cpu, costs.waits};
  BackwardSweep(input, costs, with_delays, progress, exchange).run();
  return costs;
}

}  // namespace landfall::analysis
