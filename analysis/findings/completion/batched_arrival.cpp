// batched_arrival: many receives are in flight together, and most of them complete at the very end,
// so that the program cannot work on the first while the others travel.
#include <set>

#include "analysis/findings/detectors.hpp"
#include "analysis/findings/tally.hpp"
#include "analysis/rates.hpp"

namespace landfall::analysis::findings {
namespace {

using namespace model;

/// With fewer from each sender, there is no pipeline to speak of.
constexpr std::size_t fewest_per_sender = 4;
/// Smaller messages share packets, and rightly arrive together.
constexpr std::uint64_t least_bytes = 8192;
/// When half of the data is in, as a fraction of the burst's time: 0.5 in a pipeline, 1 in a batch.
constexpr double latest_pipelined_middle = 0.8;

/// Asks a sender how long it had no CPU within a range.
using Senders = Peers<TimeRange, Duration>;

/// Receives that were all posted before the program was told of any of them.
struct Burst {
  std::vector<RequestId> receives;
  Time begin = never;  ///< When the first message had both of its sides posted.
  Time first{};        ///< The first completion.
  Time middle{};       ///< When half of the bytes were in.
  Time last{};
  Rank sender;  ///< The sender of the message that completed at `middle`.
  std::uint64_t bytes = 0;
  bool batched = false;
};

/// The receive with which half of the bytes are reached, in the order of `time_of`.
template <class TimeOf>
RequestId middle_by(const Requests& requests, Burst& burst, TimeOf time_of) {
  std::stable_sort(burst.receives.begin(), burst.receives.end(),
                   [&](RequestId a, RequestId b) { return time_of(a) < time_of(b); });
  std::uint64_t bytes = 0;
  for (const RequestId id : burst.receives) {
    bytes += requests.bytes[id];
    if (bytes >= burst.bytes / 2) {
      return id;
    }
  }
  return burst.receives.back();
}

/// False if the burst is not one that could have been a pipeline.
bool time_burst(const Context& context, Rank rank, Burst& burst) {
  const Requests& requests = context.trace.ranks[rank].requests;
  const Dependencies dependencies = context.dependencies(rank);
  const auto ready = [&](RequestId id) { return dependencies.both_posted(id); };
  std::vector<Rank> senders;
  std::uint64_t largest = 0;
  for (const RequestId id : burst.receives) {
    senders.push_back(requests.peer[id]);
    burst.bytes += requests.bytes[id];
    largest = std::max(largest, requests.bytes[id]);
  }
  std::sort(senders.begin(), senders.end());
  senders.erase(std::unique(senders.begin(), senders.end()), senders.end());
  // If one message has a third of the bytes, those arrive together even in a pipeline.
  if (burst.receives.size() < fewest_per_sender * senders.size() ||
      static_cast<double>(largest) > dominant_share * static_cast<double>(burst.bytes)) {
    return false;
  }

  const Time half_ready = ready(middle_by(requests, burst, ready));
  burst.begin = ready(burst.receives.front());
  const RequestId middle =
      middle_by(requests, burst, [&](RequestId id) { return requests.completed[id]; });
  burst.first = requests.completed[burst.receives.front()];
  burst.middle = requests.completed[middle];
  burst.last = requests.completed[burst.receives.back()];
  burst.sender = requests.peer[middle];
  // Counted from when half were posted: messages that were sent late are not batched.
  burst.batched =
      burst.last - half_ready >= least_time &&
      2 * (burst.last - half_ready) >= burst.last - burst.begin &&
      share(burst.middle - half_ready, burst.last - half_ready) > latest_pipelined_middle;
  return true;
}

/// Whether both ranks were in a position to move data. Messages also complete together if one side
/// was elsewhere or had no CPU, and looked only at the end.
bool both_sides_attended(const Context& context, Rank rank, const Burst& burst, Senders& senders) {
  const Process& process = context.trace.ranks[rank];
  const CallRef call{rank, process.requests.reported_in[burst.receives.front()]};
  const TimeRange range{burst.begin, burst.middle};
  const Parts parts = context.parts_within(call, range);
  const Duration off_cpu = std::max(run_queue_of(context.trace, call).estimate(range),
                                    senders.ask(burst.sender, range).value_or(Duration::zero()));
  // A third is enough, because a polling receiver is in MPI for only a part of its time.
  return share(parts.own_work + parts.other_messages, range.length()) >= dominant_share &&
         2 * (parts.late_peer + parts.stalled) < range.length() &&
         !is_most(off_cpu, range.length());
}

void for_each_burst(const Context& context, Rank rank, Senders& senders,
                    const std::function<void(const Burst&)>& visit) {
  const Process& process = context.trace.ranks[rank];
  const Requests& requests = process.requests;
  Burst burst;
  Time first_told = never;
  const auto finish = [&] {
    if (burst.receives.size() >= fewest_per_sender && time_burst(context, rank, burst)) {
      burst.batched = burst.batched && both_sides_attended(context, rank, burst, senders);
      visit(burst);
    }
    burst.receives.clear();
    burst = {.receives = std::move(burst.receives)};
    first_told = never;
  };
  for (const RequestId id : requests.ids()) {
    const RequestTraits traits = requests.traits[id];
    if (traits.kind == RequestKind::receive && !traits.blocking && traits.timing == Timing::exact &&
        traits.outcome == Outcome::reported && requests.bytes[id] >= least_bytes &&
        context.matching.partner[rank][id].valid()) {
      if (process.posted(id) >= first_told) {
        finish();
      }
      burst.receives.push_back(id);
      first_told = std::min(first_told, process.reported(id));
    }
  }
  finish();
}

RankTallies tally_batches(const Context& context, Rank rank, Senders& senders) {
  const Requests& requests = context.trace.ranks[rank].requests;
  RankTallies found(context);
  for_each_burst(context, rank, senders, [&](const Burst& burst) {
    if (!burst.batched) {
      return;
    }
    const RequestId first = *std::min_element(burst.receives.begin(), burst.receives.end());
    const TimeRange until_half{burst.begin, burst.middle};
    const Duration time = context.unclaimed(rank, until_half);
    if (2 * time >= until_half.length()) {
      const CallRef wait{rank, requests.reported_in[first]};
      found.add(call_site_of(context.trace, {rank, requests.posted_in[first]}),
                {.call = wait,
                 .site = call_site_of(context.trace, wait),
                 .range = {burst.begin, burst.last},
                 .time = time});
      found.claim({burst.begin, burst.last});
    }
  });
  return found;
}

/// The bursts from one sender.
struct History {
  Burst worst;
  std::uint64_t bursts = 0;
  std::uint64_t batched = 0;
  bool first_batched = false;
};

/// The history of the sender of the `worst` burst.
History history_of(const Context& context, const Occurrence& worst, Senders& senders) {
  std::map<Rank, History> by_sender;
  Rank sender;
  for_each_burst(context, worst.call.rank, senders, [&](const Burst& burst) {
    History& history = by_sender[burst.sender];
    history.first_batched = history.bursts == 0 ? burst.batched : history.first_batched;
    ++history.bursts;
    history.batched += burst.batched ? 1U : 0U;
    if (TimeRange{burst.begin, burst.last} == worst.range) {
      history.worst = burst;
      sender = burst.sender;
    }
  });
  return by_sender[sender];
}

BatchedArrival figures_of(const Trace& trace, const Tally& tally, const History& history) {
  const Burst& burst = history.worst;
  BatchedArrival batch{
      .sender = burst.sender,
      .receiver = tally.worst.call.rank,
      .receives = burst.receives.size(),
      .bytes = burst.bytes,
      .time_to_first = burst.first - burst.begin,
      .time_to_half = burst.middle - burst.begin,
      .time_to_last = burst.last - burst.begin,
      .bursts = history.bursts,
      .batched_bursts = history.batched,
      .only_first_burst = history.bursts > 1 && history.batched == 1 && history.first_batched,
      .batched_bursts_on_all_ranks = tally.count};
  const Requests& requests = trace.ranks[batch.receiver].requests;
  const Time tail = burst.begin + scaled(batch.time_to_last, latest_pipelined_middle);
  for (const RequestId id : burst.receives) {
    batch.largest_message = std::max(batch.largest_message, requests.bytes[id]);
    if (requests.completed[id] >= tail) {
      batch.time_at_end = std::max(batch.time_at_end, burst.last - requests.completed[id]);
      ++batch.receives_at_end;
    }
  }
  return batch;
}

/// The results of `pass(Rank, Senders&)` for the ranks of this shard. Collective.
template <class Pass>
auto for_each_receiver(const Context& context, Pass pass) {
  return context.for_each_rank_asking<TimeRange>(
      [&](Rank sender, TimeRange range) {
        return run_queue_of(context.trace.ranks[sender]).estimate(range);
      },
      pass);
}

Finding measure_batches(const Context& context, const Tally& tally) {
  Finding finding = finding_of(context, tally, Kind::batched_arrival);
  const Rank receiver = tally.worst.call.rank;
  const History history = for_each_receiver(context, [&](Rank rank, Senders& senders) {
    return rank == receiver ? history_of(context, tally.worst, senders) : History();
  })[receiver];
  const std::set<RequestId> receives(history.worst.receives.begin(), history.worst.receives.end());
  highlight(
      context, receiver, [&](RequestId id) { return receives.contains(id); }, finding);
  finding.figures =
      context.from_rank(receiver, [&] { return figures_of(context.trace, tally, history); });
  return finding;
}

}  // namespace

std::vector<Finding> find_batched_arrival(Context& context) {
  auto ranks = for_each_receiver(
      context, [&](Rank rank, Senders& senders) { return tally_batches(context, rank, senders); });
  return report_causes(context, std::move(ranks), measure_batches);
}

}  // namespace landfall::analysis::findings
