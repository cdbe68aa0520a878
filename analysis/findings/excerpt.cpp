#include "analysis/findings/excerpt.hpp"

#include <set>

#include "analysis/code/marked_ranges.hpp"
#include "analysis/ranges.hpp"

namespace landfall::analysis::findings {
namespace {

using namespace model;

/// An instance is loaded with an eighth of its length on either side, since a wait that is cut has
/// no known cause.
constexpr int margin_divisor = 8;
/// With more, the list would be too long for a command line that people read.
constexpr std::size_t most_rank_ranges = 32;

/// The ranks that the cause involves, beside those of the highlighted calls and requests.
std::vector<Rank> ranks_behind(const Trace& trace, const Finding& finding) {
  std::vector<Rank> ranks;
  const auto add = [&ranks](const std::vector<Rank>& more) {
    ranks.insert(ranks.end(), more.begin(), more.end());
  };
  const auto add_blocked = [&](const std::vector<BlockedGroup>& groups) {
    for (const BlockedGroup& group : groups) {
      add(group.ranks);
      add(group.peers);
      // It may wait for any of them.
      if (group.peers.empty() && group.communicator.valid()) {
        add(trace.definitions.members_of(group.communicator));
      }
    }
  };
  if (const auto* slow = std::get_if<SlowCollective>(&finding.figures)) {
    add(trace.definitions.members_of(slow->communicator));
  } else if (const auto* deadlock = std::get_if<Deadlock>(&finding.figures)) {
    add_blocked(deadlock->groups);
  } else if (const auto* wait = std::get_if<UnfinishedWait>(&finding.figures)) {
    add_blocked(wait->groups);
  } else if (const auto* imbalance = std::get_if<LoadImbalance>(&finding.figures)) {
    add({imbalance->rank, imbalance->other});
  } else if (std::holds_alternative<Funnel>(finding.figures) ||
             std::holds_alternative<TokenChain>(finding.figures) ||
             finding.kind == Kind::placement) {
    for (const Rank rank : trace.ranks.ids()) {
      ranks.push_back(rank);
    }
  } else if (std::holds_alternative<SendChain>(finding.figures) ||
             std::holds_alternative<SlowLink>(finding.figures) ||
             std::holds_alternative<FixedOrder>(finding.figures)) {
    add(finding.ranks);
    add(finding.culprits);
  } else if (const auto* unsafe = std::get_if<UnsafeExchange>(&finding.figures)) {
    for (const UnsafeExchange::Member& member : unsafe->cycle) {
      ranks.push_back(member.rank);
    }
  } else if (const auto* shared = std::get_if<SharedCpu>(&finding.figures)) {
    ranks.push_back(shared->rank);
  } else if (const auto* crowd = std::get_if<Oversubscription>(&finding.figures)) {
    std::copy_if(finding.ranks.begin(), finding.ranks.end(), std::back_inserter(ranks),
                 [&](Rank rank) { return trace.ranks[rank].placement.host == crowd->host; });
  }
  return ranks;
}

std::vector<IdRange<Rank>> ranks_to_load(const Trace& trace, const Finding& finding,
                                         const Instance& instance) {
  const std::vector<Rank> behind = ranks_behind(trace, finding);
  std::set<Rank> ranks(behind.begin(), behind.end());
  for (const CallRef call : instance.calls) {
    ranks.insert(call.rank);
  }
  for (const RequestRef request : instance.requests) {
    ranks.insert(request.rank);
  }
  ranks.erase(ranks.lower_bound(Rank(trace.ranks.size())), ranks.end());

  std::vector<IdRange<Rank>> ranges;
  for (const Rank rank : ranks) {
    if (ranges.empty() || ranges.back().last != rank) {
      ranges.push_back({rank, rank});
    }
    ranges.back().last = rank.next();
  }
  if (ranges.size() > most_rank_ranges) {
    return {{ranges.front().first, ranges.back().last}};
  }
  return ranges;
}

/// The occurrence with the whole of its call and, for a burst, of the waits that report it.
TimeRange time_of_occurrence(const Context& context, const Finding& finding,
                             const Instance& instance) {
  if (instance.calls.empty()) {
    return instance.range;
  }
  const CallRef call = instance.calls.front();
  return context.from_rank(call.rank, [&] {
    const Process& process = context.trace.ranks[call.rank];
    TimeRange range{std::min(instance.range.begin, process.calls.enter[call.id]),
                    std::max(instance.range.end, process.calls.leave[call.id])};
    for (const RequestRef request : instance.requests) {
      if (finding.kind == Kind::batched_arrival && request.rank == call.rank &&
          process.reported(request.id) != never) {
        range.end = std::max(range.end, process.reported(request.id));
      }
    }
    return range;
  });
}

/// An end is left open if it lies beyond the trace, or if the finding needs all up to there.
TimeRange time_to_load(const Context& context, const Finding& finding, const Instance& instance) {
  TimeRange range = time_of_occurrence(context, finding, instance);
  // An occurrence that is too short to be a finding by itself gets a margin that takes in others.
  const Duration margin = instance.range.length() < 2 * least_time
                              ? order_of_magnitude * least_time
                              : range.length() / margin_divisor;
  // The ends are rounded outwards, to no more digits than the margin has.
  Duration step(1);
  while (10 * step <= margin) {
    step *= 10;
  }
  range = {(range.begin - margin) / step * step, ((range.end + margin) / step + 1) * step};

  // Only the start of a trace shows that a contact is the first, and only its end a hang.
  if (range.begin < Time::zero() || finding.kind == Kind::connection_setup) {
    range.begin = all_time.begin;
  }
  if (range.end >= context.trace.duration || std::holds_alternative<Deadlock>(finding.figures) ||
      std::holds_alternative<UnfinishedWait>(finding.figures)) {
    range.end = all_time.end;
  }
  return range;
}

}  // namespace

std::optional<Step> step_at(const Context& context, Time time) {
  const std::optional<Steps>& steps = context.analysis.steps;
  std::optional<Step> step;
  if (steps) {
    const std::span<const TimeRange> found = touching(steps->ranges, {time - Duration(1), time});
    if (!found.empty()) {
      step = {steps->first + static_cast<std::uint64_t>(found.data() - steps->ranges.data()),
              found.front()};
    }
  }
  return context.exchange.first_of(step);
}

void locate_instances(const Context& context, Finding& finding) {
  if (finding.typical.range == TimeRange()) {
    finding.typical = finding.worst;
  }
  for (Instance& instance : std::exchange(finding.next_worst, {})) {
    const auto shows_it = [&instance](const Instance& worse) {
      return 2 * worse.range.overlap(instance.range) >= instance.range.length();
    };
    if (!shows_it(finding.worst) && std::ranges::none_of(finding.next_worst, shows_it)) {
      finding.next_worst.push_back(std::move(instance));
    }
  }
  for (Instance* instance : {&finding.worst, &finding.typical}) {
    instance->excerpt = {time_to_load(context, finding, *instance),
                         ranks_to_load(context.trace, finding, *instance)};
    if (const auto step = step_at(context, instance->range.middle())) {
      instance->step = step->number;
    }
    if (context.analysis.parts && !instance->calls.empty()) {
      const CallRef call = instance->calls.front();
      instance->ranges = context.from_rank(call.rank, [&] {
        const Process& process = context.trace.ranks[call.rank];
        const Time middle = instance->range.middle();
        return ranges_around(context.trace.definitions, process.threads[process.thread_of(call.id)],
                             {middle, middle});
      });
    }
  }
}

}  // namespace landfall::analysis::findings
