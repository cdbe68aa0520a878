// The n-th send of a channel pairs with its n-th receive, which is right only if all earlier
// operations were counted. This file unpairs the messages for which that is uncertain: behind a
// wildcard that was never reported, after a gap or an error handler that left operations uncounted,
// or received before they were sent. Equal totals on a channel can prove that none is missing.
#include <algorithm>
#include <map>

#include "analysis/matching/dependencies.hpp"
#include "analysis/matching/sides.hpp"
#include "analysis/parallel.hpp"
#include "model/wildcards.hpp"
#include "shards/questions.hpp"

namespace landfall::analysis {
namespace {

using namespace model;

/// For each channel, a rank's sends or its finished receives: its rows and its counts.
class ChannelTotals {
 public:
  ChannelTotals(const Trace& trace, RequestKind kind) : trace_(trace), kind_(kind) {}

  std::uint64_t of(const Channel& channel) {
    const Rank rank = kind_ == RequestKind::send ? channel.sender : channel.receiver;
    const auto [entry, is_new] = by_rank_.try_emplace(rank);
    if (is_new) {
      entry->second = count(rank);
    }
    return entry->second[channel];
  }

 private:
  std::map<Channel, std::uint64_t> count(Rank rank) const {
    const bool sends = kind_ == RequestKind::send;
    const Process& process = trace_.ranks[rank];
    std::map<Channel, std::uint64_t> totals;
    for (const RequestId id : process.requests.ids()) {
      const RequestTraits traits = process.requests.traits[id];
      if (traits.kind == kind_ &&
          (sends ? traits.outcome != Outcome::cancelled : has_received(traits))) {
        ++totals[channel_of(process.requests, rank, id)];
      }
    }
    for (const Skipped& entry : process.skipped) {
      if (entry.kind == kind_) {
        totals[{sends ? rank : entry.peer, sends ? entry.peer : rank, entry.communicator,
                entry.tag}] += entry.count;
      }
    }
    return totals;
  }

  const Trace& trace_;
  RequestKind kind_;
  std::map<Rank, std::map<Channel, std::uint64_t>> by_rank_;
};

enum class Certainty : std::uint8_t {
  certain,
  if_balanced,  ///< Certain if the channel has as many finished receives as sends.
  doubtful,
};

/// Judges the pairs of one rank's receives.
class PairJudge {
 public:
  PairJudge(const Trace& trace, const Matching& matching, Rank rank)
      : trace_(trace),
        process_(trace.ranks[rank]),
        dependencies_(trace, matching, rank),
        rank_(rank),
        behind_wildcards_(receives_behind_wildcards(process_)) {}

  /// False if all of the rank's pairs are certain.
  bool may_doubt() const {
    return process_.clock.valid() || process_.dropped || !behind_wildcards_.empty() ||
           !trace_.uncounted.empty() || std::ranges::count(process_.requests.peer, rank_) > 0;
  }

  [[gnu::flatten]] Certainty of(RequestId receive) const {
    const PeerCall send = dependencies_.entry_of(receive);
    const bool runs_backwards = trace_.share_a_clock(rank_, send.call.rank) &&
                                process_.requests.completed[receive] < send.entered;
    if (runs_backwards || has_lost_its_place(receive)) {
      return Certainty::doubtful;
    }
    return std::max(after_wildcards(receive, send), after_uncounted(receive, send));
  }

 private:
  /// If each of the sender's sends has a receive of its own, no wildcard took one of them.
  Certainty after_wildcards(RequestId receive, const PeerCall& send) const {
    if (!std::ranges::binary_search(behind_wildcards_, receive)) {
      return Certainty::certain;
    }
    const Coverage sender = trace_.coverage(send.call.rank);
    const bool has_all_sends =
        sender.lasts && (sender.has_all_counts() || is_recorded_to_finalize(send.call.rank));
    return has_all_sends ? Certainty::if_balanced : Certainty::doubtful;
  }

  /// A job that finished has received all that it sent. So if the totals are equal, both sides lack
  /// equally many operations, and their counts agree again once both are past the uncounted time.
  Certainty after_uncounted(RequestId receive, const PeerCall& send) const {
    int sides = 0;
    int begun = 0;
    int passed = 0;
    for (const auto& [rank, posted] :
         {std::pair(rank_, process_.posted(receive)), std::pair(send.call.rank, send.entered)}) {
      if (const auto found = trace_.uncounted.find(rank); found != trace_.uncounted.end()) {
        ++sides;
        begun += posted >= found->second.begin ? 1 : 0;
        passed += posted >= found->second.end ? 1 : 0;
      }
    }
    if (begun == 0) {
      return Certainty::certain;
    }
    const bool finished = is_recorded_to_finalize(rank_) && is_recorded_to_finalize(send.call.rank);
    return finished && (sides == 1 || passed == 2) ? Certainty::if_balanced : Certainty::doubtful;
  }

  bool is_recorded_to_finalize(Rank rank) const {
    return trace_.ranks[rank].ending == Ending::finalized && trace_.loaded.end >= trace_.duration;
  }

  /// Whether it was posted in the gap, and stayed open for so long that the record no longer says
  /// which of the dropped receives on its channel came before it. That is known for a receive
  /// without wildcards, but the trace does not mark MPI_ANY_TAG.
  bool has_lost_its_place(RequestId receive) const {
    const Time posted = process_.posted(receive);
    if (!process_.dropped || posted < process_.dropped->begin || posted >= process_.dropped->end) {
      return false;
    }
    const Requests& requests = process_.requests;
    std::uint64_t later = 0;
    bool shares_its_channel = false;
    for (auto entry = std::ranges::upper_bound(process_.skipped, posted, {}, &Skipped::time);
         entry != process_.skipped.end() && entry->time <= process_.dropped->end; ++entry) {
      if (entry->kind == RequestKind::receive) {
        later += entry->count;
        shares_its_channel =
            shares_its_channel ||
            (entry->communicator == requests.communicator[receive] &&
             entry->peer == requests.peer[receive] && entry->tag == requests.tag[receive]);
      }
    }
    return shares_its_channel && later >= receives_ordered_in_a_gap;
  }

  const Trace& trace_;
  const Process& process_;
  Dependencies dependencies_;
  Rank rank_;
  std::vector<RequestId> behind_wildcards_;
};

/// Adds to `doubtful` those of `candidates` whose channels are not balanced. Collective.
void add_unbalanced(const Trace& trace, const shards::Exchange& exchange,
                    const RequestsByRank& candidates, RequestsByRank& doubtful) {
  std::map<Channel, std::vector<RequestId>> by_channel;
  for (const Rank rank : candidates.ids()) {
    for (const RequestId id : candidates[rank]) {
      by_channel[channel_of(trace.ranks[rank].requests, rank, id)].push_back(id);
    }
  }
  std::vector<shards::Addressed<Channel>> questions;
  questions.reserve(by_channel.size());
  for (const auto& entry : by_channel) {
    questions.emplace_back(entry.first.sender, entry.first);
  }
  ChannelTotals sends(trace, RequestKind::send);
  ChannelTotals receives(trace, RequestKind::receive);
  const std::vector<std::uint64_t> sent =
      shards::ask(exchange, trace, questions,
                  [&](Rank /*sender*/, const Channel& channel) { return sends.of(channel); });
  auto total = sent.begin();
  for (const auto& [channel, ids] : by_channel) {
    if (*total++ != receives.of(channel)) {
      doubtful[channel.receiver].insert(doubtful[channel.receiver].end(), ids.begin(), ids.end());
    }
  }
}

}  // namespace

void unpair_doubtful(const Trace& trace, const Progress& progress, const shards::Exchange& exchange,
                     RequestsByRank doubtful, Matching& matching) {
  RequestsByRank if_balanced(trace.ranks.size());
  for_each_rank(trace, progress, "Checking pairs", [&](Rank rank) {
    const Requests& requests = trace.ranks[rank].requests;
    const PairJudge judge(trace, matching, rank);
    for (const RequestId id : judge.may_doubt() ? requests.ids() : IdRange<RequestId>()) {
      if (requests.traits[id].kind != RequestKind::receive || !matching.partner[rank][id].valid()) {
        continue;
      }
      if (const Certainty certainty = judge.of(id); certainty != Certainty::certain) {
        (certainty == Certainty::doubtful ? doubtful : if_balanced)[rank].push_back(id);
      }
    }
  });
  add_unbalanced(trace, exchange, if_balanced, doubtful);

  matching.unpaired.resize(trace.ranks.size());
  const auto unpair = [&](Rank rank, RequestId id) {
    matching.partner[rank][id] = RequestId();
    matching.unpaired[rank].push_back(id);
  };
  std::vector<shards::Addressed<RequestId>> sends;
  for (const Rank rank : doubtful.ids()) {
    for (const RequestId id : doubtful[rank]) {
      if (const RequestRef send = matching.partner_of(trace, {rank, id}); send.valid()) {
        sends.emplace_back(send.rank, send.id);
        unpair(rank, id);
      }
    }
  }
  shards::tell(exchange, trace, sends, unpair);
  for (std::vector<RequestId>& ids : matching.unpaired) {
    std::ranges::sort(ids);
  }
}

}  // namespace landfall::analysis
