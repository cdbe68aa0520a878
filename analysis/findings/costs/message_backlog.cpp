// message_backlog: a call takes far longer for each message while MPI's queues are long than while
// they are short, because it has to search them.
#include <bit>
#include <mutex>

#include "analysis/findings/costs/contrasts.hpp"
#include "analysis/findings/costs/message_queues.hpp"
#include "analysis/findings/detectors.hpp"

namespace landfall::analysis::findings {
namespace {

using namespace model;

constexpr std::size_t parts_of_the_run = 10;

/// The calls of one site at about one depth.
struct DepthClass {
  CallSite site;
  BacklogCause cause = BacklogCause::no_flow_control;
  int depth_in_bits = 0;
  bool network = false;

  friend auto operator<=>(const DepthClass&, const DepthClass&) = default;

  bool has_at_least(std::uint64_t depth) const {
    return depth_in_bits >= static_cast<int>(std::bit_width(depth));
  }
};

struct MessageTimes {
  std::uint64_t messages = 0;
  Duration time{};

  Duration each() const { return time / static_cast<std::int64_t>(messages); }
  MessageTimes& operator+=(const MessageTimes& more) {
    messages += more.messages;
    time += more.time;
    return *this;
  }
};

struct CallAtDepth {
  DepthClass of_class;
  std::uint64_t depth = 0;
  MessageTimes times;  ///< Less the time for its bytes.
};

/// What a message costs at a site while the queues are short.
struct UsualCost {
  Duration each{};
  bool was_seen = false;
};

using SlowDepths = std::map<DepthClass, UsualCost>;

/// Reads the calls of this shard's ranks, each with the depth of the queues at its entry.
class CallsAtDepth {
 public:
  /// Collective.
  CallsAtDepth(const Context& context, const CallCosts& costs)
      : context_(context), costs_(costs), unreceived_(unreceived_messages(context)) {}

  MessageQueues queues_of(Rank rank) const { return {context_, rank, unreceived_[rank]}; }

  /// Calls `visit(const CallCost&, const CallAtDepth&)`, if the rank has long queues and much time
  /// in MPI.
  template <class Visit>
  void for_each(Rank rank, Visit visit) const {
    if ((unreceived_[rank].size() >= least_passed ||
         MessageQueues::ever_reach(context_, rank, least_under_way)) &&
        costs_.works_for(rank, least_share_gained)) {
      const MessageQueues queues = queues_of(rank);
      const bool network = link_between(context_, rank, {}).network;
      costs_.for_each(rank, [&](const CallCost& cost) {
        if (cost.moved.transfer_kind <= TransferKind::messages ||
            queues.passed_in(cost.call.id) > 0) {
          visit(cost, call_at_depth(queues, cost, network));
        }
      });
    }
  }

 private:
  std::pair<BacklogCause, std::uint64_t> backlog_before(const MessageQueues& queues,
                                                        const CallCost& cost,
                                                        std::uint64_t messages) const {
    const Time entered = context_.trace.ranks[cost.call.rank].calls.enter[cost.call.id];
    const CallRole role = context_.trace.region_of(cost.call).role;
    const std::uint64_t passed = queues.passed_in(cost.call.id) / messages;
    const std::uint64_t unreceived = queues.unreceived_at(entered);
    if (std::max(passed, unreceived) >= least_passed) {
      return passed > unreceived ? std::pair(BacklogCause::order, passed)
                                 : std::pair(BacklogCause::never_received, unreceived);
    }
    if ((role == CallRole::wait_any || role == CallRole::test) &&
        queues.list_in(cost.call.id) >= least_under_way) {
      return {BacklogCause::long_list, queues.list_in(cost.call.id)};
    }
    return {BacklogCause::no_flow_control, queues.depth_at(entered)};
  }

  CallAtDepth call_at_depth(const MessageQueues& queues, const CallCost& cost, bool network) const {
    const Fold* fold = context_.trace.ranks[cost.call.rank].calls.fold_of(cost.call.id);
    const std::uint64_t messages = std::max<std::uint64_t>(
        {1, cost.moved.begun.count, cost.moved.done.count, fold != nullptr ? fold->count : 0});
    const auto [cause, depth] = backlog_before(queues, cost, messages);
    const Duration for_bytes = time_to_move(cost.moved.done.whole_bytes(), slow_network_rate);
    return {{cost.site, cause, static_cast<int>(std::bit_width(depth)), network},
            depth,
            {messages, std::max(Duration::zero(), cost.time - for_bytes)}};
  }

  const Context& context_;
  const CallCosts& costs_;
  Column<Rank, std::vector<Time>> unreceived_;
};

/// The time of a message in the site's quickest class that has under half of the depth of `key`, or
/// a lesser cause.
std::optional<Duration> at_shallower_depth(const std::map<DepthClass, MessageTimes>& classes,
                                           const DepthClass& key) {
  std::optional<Duration> usual;
  for (auto other = classes.lower_bound({key.site});
       other != classes.end() && other->first.site == key.site; ++other) {
    const DepthClass& theirs = other->first;
    if (other->second.messages >= least_for_a_majority && theirs.network == key.network &&
        (theirs.cause == key.cause ? theirs.depth_in_bits + 1 < key.depth_in_bits
                                   : theirs.cause < key.cause)) {
      usual = std::min(usual.value_or(Duration::max()), other->second.each());
    }
  }
  return usual;
}

SlowDepths slow_depths(const std::map<DepthClass, MessageTimes>& classes) {
  // If the run has no shorter queue to compare with, only this depth is proof enough.
  constexpr std::uint64_t very_deep = 1024;
  SlowDepths slow;
  for (const auto& [key, times] : classes) {
    if (times.messages < least_for_a_majority ||
        (key.cause == BacklogCause::no_flow_control && !key.has_at_least(least_under_way))) {
      continue;
    }
    const Duration assumed = key.network ? longest_quick_call : Yardstick::per_rank;
    if (const std::optional<Duration> usual = at_shallower_depth(classes, key)) {
      if (times.each() >= std::max<Duration>(far_slower * *usual, 2 * Yardstick::per_rank)) {
        slow[key] = {*usual, true};
      }
    } else if ((key.cause >= BacklogCause::order || key.has_at_least(very_deep)) &&
               times.each() >= far_slower * assumed) {
      slow[key] = {assumed, false};
    }
  }
  return slow;
}

/// For the deepest slow class at the site of the worst call of `cause`. Collective.
MessageBacklog measure_backlog(const Context& context, const CallsAtDepth& calls,
                               const std::map<DepthClass, MessageTimes>& classes,
                               const SlowDepths& slow, const Tally& cause) {
  const Rank rank = cause.worst.call.rank;
  MessageBacklog backlog{.cause = cause.cause<BacklogCause>(), .rank = rank};
  const auto [deepest, over_time] = context.from_rank(rank, [&] {
    CallAtDepth found;
    calls.for_each(rank, [&](const CallCost& cost, const CallAtDepth& call) {
      if (cost.site == cause.worst.site && call.of_class.cause == backlog.cause &&
          call.depth >= found.depth && slow.contains(call.of_class)) {
        found = call;
      }
    });
    const MessageQueues queues = calls.queues_of(rank);
    const TimeRange run = context.efficiency.working;
    const Duration part = run.length() / std::int64_t{parts_of_the_run};
    std::vector<std::pair<Time, std::uint64_t>> depths;
    for (Time begin = run.begin; depths.size() < parts_of_the_run; begin += part) {
      depths.emplace_back(begin, queues.deepest_within({begin, begin + part}));
    }
    return std::pair(found, depths);
  });
  backlog.depth = deepest.depth;
  backlog.at_depth = classes.at(deepest.of_class).each();
  backlog.usual = slow.at(deepest.of_class).each;
  backlog.usual_was_seen = slow.at(deepest.of_class).was_seen;
  backlog.over_time = over_time;
  return backlog;
}

}  // namespace

std::vector<Finding> find_message_backlog(Context& context, const CallCosts& costs) {
  const CallsAtDepth calls(context, costs);
  std::map<DepthClass, MessageTimes> classes;
  std::mutex mutex;
  for_each_rank(context.trace, context.progress, looking_for_findings, [&](Rank rank) {
    std::map<DepthClass, MessageTimes> own;
    calls.for_each(rank, [&own](const CallCost& /*cost*/, const CallAtDepth& call) {
      own[call.of_class] += call.times;
    });
    const std::lock_guard lock(mutex);
    add_by_key(classes, own);
  });
  classes = shards::sum_by_key(context.exchange, std::move(classes));
  const SlowDepths slow = slow_depths(classes);
  if (slow.empty()) {
    return {};
  }
  Tallies tallies = tally_ranks(context, [&](Rank rank) {
    RankTallies found(context);
    calls.for_each(rank, [&](const CallCost& cost, const CallAtDepth& call) {
      const auto usual = slow.find(call.of_class);
      const auto messages = static_cast<std::int64_t>(call.times.messages);
      if (usual != slow.end() && call.times.time > usual->second.each * messages) {
        found.add_excess_work(cause_key(call.of_class.cause),
                              cost.occurrence(call.times.time - usual->second.each * messages));
        found.claims.push_back(cost.range);
      }
    });
    return found;
  });

  // A receiver that searches slows its sender too, whose own queues then grow. So all causes make
  // one finding, which names the most fundamental cause that has a quarter of the time.
  const std::vector<Tally> by_cause = add_up(context, tallies);
  Tally all;
  for (const Tally& tally : by_cause) {
    all += tally;
  }
  if (all.most_on_one_rank() < std::max(least_cost, context.threshold(least_share_gained))) {
    return {};
  }
  const Tally* cause = &by_cause.front();
  for (const Tally& tally : by_cause) {
    cause = 4 * tally.most_on_one_rank() >= all.most_on_one_rank() ? &tally : cause;
  }
  all.worst = cause->worst;
  all.by_class = cause->by_class;
  Finding finding = report_cause(context, tallies, all, Kind::message_backlog);
  for (const auto& entry : cause->by_rank) {
    finding.culprits.push_back(entry.first);
  }
  finding.figures = measure_backlog(context, calls, classes, slow, *cause);
  return {std::move(finding)};
}

}  // namespace landfall::analysis::findings
