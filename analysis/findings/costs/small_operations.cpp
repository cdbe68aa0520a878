// small_operations: runs of small operations with no computing between them, and set-up that a loop
// repeats.
#include <mutex>

#include "analysis/code/stretches.hpp"
#include "analysis/findings/costs/call_costs.hpp"
#include "analysis/findings/detectors.hpp"

namespace landfall::analysis::findings {
namespace {

using namespace model;
using std::chrono::microseconds;

/// Joining is worthwhile only if it replaces at least this many operations by one.
constexpr std::uint64_t least_joined = 4;

/// Calls are back to back if next to no computing lies between them. After a call that returns a
/// result, even a little may be what the next call depends on, so less is allowed there.
constexpr Duration longest_gap_after_result = microseconds(2);
/// What Python's interpreter adds between any two calls.
constexpr Duration interpreter_gap = microseconds(10);

using Counts = std::map<CauseKey, SmallOperations>;

/// The longest time between two calls of one run. It grows with the last call's own time, beside
/// which a little computing is negligible.
Duration longest_gap_after(const CallCost& last, bool has_result, bool in_python) {
  const Duration own = has_result ? std::max(longest_gap_after_result, last.time / 4)
                                  : std::max(longest_quick_call, last.time);
  return std::min(own, shortest_absence) + (in_python ? interpreter_gap : Duration::zero());
}

bool is_set_up(const Region& region) {
  static const std::set<std::string, std::less<>> others{
      "alloc_mem",          "free_mem",     "type_commit",         "file_open",
      "file_close",         "win_allocate", "win_allocate_shared", "win_create",
      "win_create_dynamic", "win_free"};
  return region.role == CallRole::communicator || others.contains(plain_name(region.name));
}

/// What is the same for all ranks.
struct CallKinds {
  Column<RegionId, std::uint8_t> set_up;
  Column<PathId, std::uint8_t> in_python;
};

CallKinds kinds_of_calls(const Definitions& definitions) {
  std::set<std::string_view> names;
  std::size_t files = 0;
  for (const Communicator& context : definitions.communicators) {
    if (context.kind == ContextKind::file) {
      names.insert(context.name);
      ++files;
    }
  }
  CallKinds kinds;
  for (const Region& region : definitions.regions) {
    // Opening files is repeated set-up only if the same ones are opened again and again.
    const bool repeats = !is_file(region.role) || files >= least_joined * names.size();
    kinds.set_up.push_back(is_set_up(region) && repeats ? 1 : 0);
  }
  for (const Path& path : definitions.paths) {
    const bool is_inside = path.parent.valid() && kinds.in_python[path.parent] != 0;
    kinds.in_python.push_back(
        is_inside || definitions.sites[path.site].kind == SiteKind::python ? 1 : 0);
  }
  return kinds;
}

/// Finds the runs among one rank's calls, which it gets in order.
class RunFinder {
 public:
  RunFinder(const Context& context, const CallKinds& kinds, Rank rank, RankTallies& found,
            Counts& counts)
      : trace_(context.trace),
        process_(context.trace.ranks[rank]),
        kinds_(kinds),
        rank_(rank),
        found_(found),
        counts_(counts) {}

  void add(const CallCost& cost) {
    const Moved& moved = cost.moved;
    const auto is_small = [](Operations operations) {
      return operations.bytes <= static_cast<float>(operations.count * small_bytes);
    };
    const bool fits = is_small(moved.begun) && is_small(moved.done) &&
                      kinds_.set_up[cost.site.region] == 0 && 2 * cost.time >= cost.range.length();
    const bool follows = fits && cost.call.id == calls_.last && follows_closely(cost.call.id);
    // A longer wait means that the peer computed, which ends a run.
    const bool waits = cost.waited > shortest_absence;
    // The call that completes the run's operations does their work, however long it also waits.
    if (follows && waits && moved.begun.count == 0 && moved.done.count >= least_joined) {
      take(cost, {});
    }
    if (!follows || waits) {
      finish();
      calls_ = {cost.call.id, cost.call.id};
    }
    if (fits && (moved.begun.count > 0 || !calls_.empty())) {
      take(cost, calls_.empty() ? Duration::zero() : cost.waited);
    }
  }

  void finish() {
    if (operations_ >= least_joined) {
      judge_run();
    }
    kinds_seen_.clear();
    operations_ = bytes_ = turns_ = 0;
    work_ = waited_ = {};
    last_role_ = CallRole::other;
  }

 private:
  void judge_run() {
    const Duration for_bytes = time_to_move(bytes_, copying_rate);
    // Blocking sends and receives that alternate with one peer are requests and replies, and cannot
    // be joined.
    if (operations_ >= least_joined * std::max<std::size_t>(kinds_seen_.size(), 1) &&
        kinds_seen_.size() < short_search && std::int64_t{least_joined} * for_bytes <= work_ &&
        waited_ <= 2 * work_ && !is_most(turns_, operations_)) {
      note_run(1 - static_cast<double>(kinds_seen_.size()) / static_cast<double>(operations_) -
               share(for_bytes, work_));
    }
  }

  struct Kind {
    CallSite site;
    Rank peer;
    TransferKind transfer_kind = TransferKind::none;
    Duration time{};
  };

  bool follows_closely(CallId call) const {
    if (calls_.empty()) {
      return false;
    }
    const TimeRange gap = stretch_before(process_.calls, call);
    return gap.length() >= Duration::zero() &&
           (gap.length() <= longest_gap_ ||
            time_seen(process_, process_.threads[process_.thread_of(call)], gap) <= longest_gap_);
  }

  void take(const CallCost& cost, Duration waited) {
    const Moved& moved = cost.moved;
    const CallRole role = trace_.definitions.regions[cost.site.region].role;
    waited_ += waited;
    calls_.last = cost.call.id.next();
    work_ += cost.time;
    longest_gap_ =
        longest_gap_after(cost, can_block(role) && role != CallRole::send && !is_file(role),
                          cost.site.path.valid() && kinds_.in_python[cost.site.path] != 0);
    if (moved.begun.count == 0) {
      return;
    }
    operations_ += moved.begun.count;
    bytes_ += moved.begun.whole_bytes();
    const bool is_turn =
        moved.peer == last_peer_ && ((role == CallRole::send && last_role_ == CallRole::receive) ||
                                     (role == CallRole::receive && last_role_ == CallRole::send));
    turns_ += is_turn ? 1 : 0;
    last_role_ = role;
    last_peer_ = moved.peer;
    auto kind = std::ranges::find_if(kinds_seen_, [&](const Kind& one) {
      return one.site == cost.site && one.peer == moved.peer;
    });
    if (kind != kinds_seen_.end()) {
      kind->time += cost.time;
    } else if (kinds_seen_.size() < short_search) {
      kinds_seen_.emplace_back() = {cost.site, moved.peer, moved.transfer_kind, cost.time};
    }
  }

  /// In the replay, only the first and the last call of the run keep their dependencies, as the one
  /// call that replaced them all would have.
  void note_run(double saved) {
    const Calls& calls = process_.calls;
    const CallId last = calls_.last.previous();
    const TimeRange range{calls.enter[calls_.first], calls.leave[last]};
    const Kind& main = *std::ranges::max_element(kinds_seen_, {}, &Kind::time);
    const CauseKey cause = cause_key(main.transfer_kind);
    found_.add(cause, {{rank_, calls_.first}, main.site, range, scaled(work_ + waited_, saved)});
    for (const CallId call : IdRange<CallId>{
             calls_.first, CallId(std::min<std::size_t>(calls_.last.index(),
                                                        calls_.first.index() + short_search))}) {
      found_.by_cause[cause].by_site.try_emplace(call_site_of(trace_, {rank_, call}));
    }
    found_.savings[cause].push_back(
        {.range = range, .call = last, .own_work = static_cast<float>(saved)});
    found_.savings[cause].push_back(
        {.range = {calls.leave[calls_.first], calls.leave[last.previous()]},
         .call = last,
         .unblocks = true});
    found_.claim({calls.leave[calls_.first], range.end});
    counts_[cause] += {main.transfer_kind, operations_, kinds_seen_.size(), bytes_};
  }

  const Trace& trace_;
  const Process& process_;
  const CallKinds& kinds_;
  Rank rank_;
  RankTallies& found_;
  Counts& counts_;

  // The run so far.
  IdRange<CallId> calls_;
  std::vector<Kind> kinds_seen_;
  std::uint64_t operations_ = 0;
  std::uint64_t bytes_ = 0;
  std::uint64_t turns_ = 0;
  Duration work_{};
  Duration waited_{};
  Duration longest_gap_{};
  CallRole last_role_ = CallRole::other;
  Rank last_peer_;
};

/// Tallies the set-up calls that a site repeats many times, apart from the first.
void tally_set_up(const Context& context, const CallCosts& costs, const CallKinds& kinds, Rank rank,
                  RankTallies& found, Counts& counts) {
  if (std::ranges::count(kinds.set_up, 1) == 0) {
    return;
  }
  const Calls& calls = context.trace.ranks[rank].calls;
  std::map<CallSite, std::uint64_t> repeats;
  for (const CallId call : calls.ids()) {
    if (kinds.set_up[calls.region[call]] != 0) {
      ++repeats[call_site_of(context.trace, {rank, call})];
    }
  }
  std::erase_if(repeats, [](const auto& entry) { return entry.second < least_for_a_majority; });
  if (repeats.empty()) {
    return;
  }
  const CauseKey cause = cause_key(TransferKind::none);
  costs.for_each(
      rank,
      [&](CallId call) {
        return repeats.contains(call_site_of(context.trace, {rank, call}));
      },
      [&](const CallCost& cost) {
        const bool is_first = std::exchange(repeats[cost.site], 0) > 0;
        counts[cause] += {TransferKind::none, 1, is_first ? 1U : 0U};
        if (!is_first) {
          found.add_excess_work(cause, cost.occurrence(cost.time));
          found.claim(cost.range);
        }
      });
}

}  // namespace

std::vector<Finding> find_small_operations(Context& context, const CallCosts& costs) {
  const CallKinds kinds = kinds_of_calls(context.trace.definitions);
  Counts counts;
  std::mutex mutex;
  Tallies tallies = tally_ranks(context, [&](Rank rank) {
    RankTallies found(context);
    Counts own;
    if (costs.works_for(rank, least_share_gained / 2)) {
      RunFinder runs(context, kinds, rank, found, own);
      costs.for_each(rank, [&runs](const CallCost& cost) { runs.add(cost); });
      runs.finish();
      tally_set_up(context, costs, kinds, rank, found, own);
    }
    const std::lock_guard lock(mutex);
    add_by_key(counts, own);
    return found;
  });
  counts = shards::sum_by_key(context.exchange, std::move(counts));

  std::vector<Finding> findings;
  for (const Tally& tally : add_up(context, tallies)) {
    const Duration time = tally.most_on_one_rank();
    if (time >= context.threshold(least_share_gained)) {
      Finding& finding =
          findings.emplace_back(report_cause(context, tallies, tally, Kind::small_operations));
      finding.figures = counts[*tally.causes.begin()];
      finding.is_remark = time < std::max(least_cost, context.threshold(large_share));
    }
  }
  return findings;
}

}  // namespace landfall::analysis::findings
