// A rank waited for a lock if another rank, which had a conflicting lock first, began to release it
// while this rank was in a call of its epoch and not yet known to have the lock. The last such rank
// is the holder. MPI_Win_lock may return without the lock, so only a complete transfer proves that
// a rank has it.
//
// Releases are spread over the shards by their times, so a lock that all ranks use burdens none.
#include <algorithm>
#include <map>
#include <set>

#include "analysis/assumptions.hpp"
#include "analysis/effort.hpp"
#include "analysis/matching/links.hpp"
#include "analysis/wait_states/stalls.hpp"

namespace landfall::analysis {
namespace {

using namespace model;
using shards::PerShard;

/// Locks that conflict with the same others. An invalid target stands for all.
struct LockClass {
  CommunicatorId window;
  Rank target;
  bool exclusive = false;

  friend auto operator<=>(LockClass, LockClass) = default;
};

/// One lock's epoch.
struct Contender {
  LockClass lock;
  Rank rank;
  TimeRange asking;        ///< Its Win_lock.
  Time had_by{};           ///< It had the lock by then, unless the record ends first.
  Time releasing = never;  ///< The entry of its Win_unlock.
};

struct Release {
  Contender by;
  PeerCall call;
};

bool had_it_first(const Contender& holder, const Contender& contender) {
  return holder.rank != contender.rank &&
         (holder.releasing <= contender.asking.end ||
          (holder.had_by <= contender.had_by && holder.asking.end <= contender.releasing));
}

LockClass class_of_lock(const Access& lock) {
  return {lock.context, lock.peer, lock.kind == AccessKind::exclusive_lock};
}

std::vector<LockClass> conflicting(LockClass lock) {
  if (!lock.exclusive) {
    return {{lock.window, lock.target, true}};
  }
  return {lock, {lock.window, lock.target, false}, {lock.window, Rank(), false}};
}

bool is_later(const PeerCall& a, const PeerCall& b) {
  return a.valid() && (!b.valid() || std::tie(a.entered, a.call) > std::tie(b.entered, b.call));
}

auto order_of_release(const Release& release) {
  return std::tuple(release.by.lock, release.call.entered, release.call.call);
}

PeerCall last_release_before(std::span<const Release> releases, const Contender& contender) {
  PeerCall last;
  for (const LockClass lock : conflicting(contender.lock)) {
    auto at = std::ranges::partition_point(releases, [&](const Release& one) {
      return std::tie(one.by.lock, one.call.entered) <= std::tie(lock, contender.had_by);
    });
    // Releases by ranks that came later are few, unless the clocks are garbled.
    for (const auto stop = at - std::min(at - releases.begin(), std::ptrdiff_t{short_search});
         at != stop && at[-1].by.lock == lock && at[-1].call.entered > contender.asking.begin;
         --at) {
      if (had_it_first(at[-1].by, contender)) {
        last = is_later(at[-1].call, last) ? at[-1].call : last;
        break;
      }
    }
  }
  return last;
}

/// Assigns slices of the loaded time to the shards, round-robin.
class Slices {
 public:
  Slices(const Trace& trace, std::size_t shards)
      : shards_(shards),
        length_(Duration(1) + (std::min(trace.loaded.end, trace.duration) - trace.loaded.begin) /
                                  static_cast<std::int64_t>(slices_per_shard * shards)) {}

  /// The shards whose slices touch `range`.
  std::vector<ShardId> homes_of(TimeRange range) const {
    std::vector<ShardId> homes;
    for (auto slice = range.begin / length_; slice <= range.end / length_ && homes.size() < shards_;
         ++slice) {
      homes.emplace_back(static_cast<std::size_t>(slice) % shards_);
    }
    return homes;
  }

 private:
  static constexpr std::size_t slices_per_shard = 16;

  std::size_t shards_;
  Duration length_;
};

/// The windows with an exclusive lock. Where all locks are shared, nobody waits for one.
/// Collective.
std::set<CommunicatorId> contested_windows(const Trace& trace, const shards::Exchange& exchange) {
  std::set<CommunicatorId> windows;
  for (const Process& process : trace.ranks) {
    for (const Access& access : process.accesses) {
      if (access.kind == AccessKind::exclusive_lock && !access.unchecked) {
        windows.insert(access.context);
      }
    }
  }
  return exchange.reduce(std::move(windows), [](auto& all, auto&& more) { all.merge(more); });
}

/// Each of the rank's locks on those windows, with its row.
std::vector<std::pair<Contender, const Access*>> contenders_of(
    const Process& process, Rank rank, const std::set<CommunicatorId>& windows) {
  std::vector<std::pair<Contender, const Access*>> locks;
  std::map<std::pair<CommunicatorId, Rank>, std::size_t> latest;
  for (const Access& access : process.accesses) {
    const TimeRange life = process.life_of(access);
    if (is_lock(access.kind) && !access.unchecked && windows.contains(access.context)) {
      latest[{access.context, access.peer}] = locks.size();
      locks.emplace_back(
          Contender{class_of_lock(access), rank, process.calls.range(access.begun_in), life.end,
                    access.ended_in.valid() ? process.calls.enter[access.ended_in] : never},
          &access);
    } else if (const auto lock = latest.find({access.context, access.peer});
               lock != latest.end() && is_one_sided_transfer(access.kind)) {
      Time& had_by = locks[lock->second].first.had_by;
      const bool has_fetched = access.bytes_in > 0 && access.released_in.valid();
      had_by = std::min(had_by, has_fetched ? process.calls.leave[access.released_in] : life.end);
    }
  }
  return locks;
}

/// The trace cannot show which rank an MPI_Win_lock_all waited for, so a long one is unknown time.
void mark_locks_on_all(const Process& process, Links& links) {
  for (const Access& lock : process.accesses) {
    for (const CallId call : {lock.begun_in, lock.ended_in}) {
      if (is_lock(lock.kind) && !lock.peer.valid() && call.valid() &&
          process.calls.range(call).length() >= shortest_absence) {
        links.push_back({.call = call});
      }
    }
  }
}

}  // namespace

void link_locks(const Trace& trace, const shards::Exchange& exchange, LinksByRank& links) {
  const std::set<CommunicatorId> windows = contested_windows(trace, exchange);
  const Slices slices(trace, exchange.size());
  PerShard<std::vector<Release>> releases(exchange.size());
  PerShard<std::vector<Contender>> contenders(exchange.size());
  PerShard<std::vector<std::size_t>> askers(exchange.size());
  std::vector<std::pair<Rank, const Access*>> locks;
  for (const Rank rank : trace.local_ranks()) {
    mark_locks_on_all(trace.ranks[rank], links[rank]);
    for (const auto& [contender, lock] : contenders_of(trace.ranks[rank], rank, windows)) {
      for (const ShardId home : slices.homes_of({contender.asking.begin, contender.had_by})) {
        contenders[home].push_back(contender);
        askers[home].push_back(locks.size());
      }
      locks.emplace_back(rank, lock);
      if (contender.releasing != never) {
        auto& list = releases[slices.homes_of({contender.releasing, contender.releasing}).front()];
        const Release release{contender, as_peer_call(trace, {rank, lock->ended_in})};
        list.push_back(release);
        // A lock on all ranks conflicts with an exclusive one on any.
        if (contender.lock.exclusive) {
          list.emplace_back(release).by.lock.target = Rank();
        }
      }
    }
  }

  std::vector<Release> known;
  for (const std::vector<Release>& more : exchange.all_to_all(std::move(releases))) {
    known.insert(known.end(), more.begin(), more.end());
  }
  std::ranges::sort(known, {}, order_of_release);
  PerShard<std::vector<PeerCall>> answers;
  for (const std::vector<Contender>& of_shard : exchange.all_to_all(std::move(contenders))) {
    answers.emplace_back();
    for (const Contender& contender : of_shard) {
      answers.back().push_back(last_release_before(known, contender));
    }
  }
  answers = exchange.all_to_all(std::move(answers));

  std::vector<PeerCall> holders(locks.size());
  for (const ShardId home : exchange.shards()) {
    for (std::size_t at = 0; at < answers[home].size(); ++at) {
      PeerCall& holder = holders[askers[home][at]];
      holder = is_later(answers[home][at], holder) ? answers[home][at] : holder;
    }
  }
  for (std::size_t at = 0; at < locks.size(); ++at) {
    const auto [rank, lock] = locks[at];
    const PeerCall& holder = holders[at];
    if (const CallId call =
            holder.valid() ? call_of_epoch_at(trace, rank, *lock, holder.entered) : CallId();
        call.valid()) {
      links[rank].push_back(
          {call, Link::Kind::lock, {Time::zero(), holder.entered}, holder, lock->context});
    }
  }
}

}  // namespace landfall::analysis
