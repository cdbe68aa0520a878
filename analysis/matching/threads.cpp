// Only a channel on which calls overlap needs a search. Its receiver hands its postings to the
// sender, which finds the order of both sides and answers with it.
#include "analysis/matching/threads.hpp"

#include <map>
#include <tuple>

#include "analysis/matching/needs.hpp"
#include "analysis/matching/possible_order.hpp"
#include "analysis/parallel.hpp"
#include "shards/questions.hpp"

namespace landfall::analysis {
namespace {

using namespace model;

/// Adds the channels on which a call was entered before an earlier one had returned.
void add_contested_channels(const Trace& trace, Rank rank, RequestKind kind,
                            std::vector<Channel>& found) {
  const Process& process = trace.ranks[rank];
  Channel current;
  CallId last_to_return;
  for (const RequestId id : side_of(trace, process, kind).ids) {
    const Channel channel = channel_of(process.requests, rank, id);
    const CallId call = process.requests.posted_in[id];
    if (channel != current) {
      current = channel;
      last_to_return = call;
    }
    const Time returned = process.calls.leave[last_to_return];
    if (call != last_to_return && process.calls.enter[call] < returned &&
        (found.empty() || found.back() != channel)) {
      found.push_back(channel);
    }
    last_to_return = process.calls.leave[call] > returned ? call : last_to_return;
  }
}

/// Without its place.
Posting posting_of(const Process& process, RequestId id, EagerLimit eager_limit) {
  const Requests& requests = process.requests;
  const RequestTraits traits = requests.traits[id];
  const CallId call = requests.posted_in[id];
  const bool sends = traits.kind == RequestKind::send;
  Posting posting{.call = process.calls.range(call)};
  // Another tool may have recorded the size of a receive's buffer.
  if (process.ending != Ending::unknown && (sends || traits.outcome == Outcome::reported)) {
    posting.bytes = requests.bytes[id];
  }
  if (std::ranges::binary_search(process.probes, call, {}, &Probe::call)) {
    posting.met_by = posting.call.end;  // A matched probe has its message when it returns.
  } else if (!sends || eager_limit.needs_its_receive(requests, id)) {
    posting.met_by = requests.completed[id];
  }
  return posting;
}

/// The rows of this shard's ranks by channel. A rank's are sorted when they are first needed.
class RowsByChannel {
 public:
  RowsByChannel(const Trace& trace, RequestKind kind)
      : trace_(trace), eager_limit_(trace), kind_(kind) {}

  std::span<const RequestId> rows(const Channel& channel) {
    const Side& own = side(channel);
    const auto order = [](const Channel& one) {
      return std::tuple(one.sender, one.receiver, one.communicator,
                        static_cast<std::uint32_t>(one.tag));
    };
    const auto order_of_row = [&](RequestId id) {
      return order(channel_of(own.process->requests, owner(channel), id));
    };
    return {std::ranges::lower_bound(own.ids, order(channel), {}, order_of_row),
            std::ranges::upper_bound(own.ids, order(channel), {}, order_of_row)};
  }

  std::vector<Posting> postings(const Channel& channel) {
    const Side& own = side(channel);
    std::vector<Posting> found;
    for (Cursor row(own, rows(channel)); !row.done(); row.advance()) {
      found.emplace_back(posting_of(*own.process, row.id(), eager_limit_)).place =
          row.position().place;
    }
    return found;
  }

  void note_order(const Channel& channel, std::span<const std::uint32_t> order,
                  ThreadOrder& result) {
    const std::span<const RequestId> ids = rows(channel);
    PlaceTakers& takers = result.takers[owner(channel)];
    if (takers.empty()) {
      for (const RequestId id : trace_.ranks[owner(channel)].requests.ids()) {
        takers.push_back(id);
      }
    }
    for (std::size_t at = 0; at < ids.size(); ++at) {
      takers[ids[at]] = ids[order[at]];
    }
  }

 private:
  Rank owner(const Channel& channel) const {
    return kind_ == RequestKind::send ? channel.sender : channel.receiver;
  }

  const Side& side(const Channel& channel) {
    const auto [entry, is_new] = sides_.try_emplace(owner(channel));
    if (is_new) {
      entry->second = side_of(trace_, trace_.ranks[entry->first], kind_);
    }
    return entry->second;
  }

  const Trace& trace_;
  EagerLimit eager_limit_;
  RequestKind kind_;
  std::map<Rank, Side> sides_;
};

/// Those whose receivers are on this shard, whichever side has the threads. Collective.
std::vector<Channel> contested_channels(const Trace& trace, const Progress& progress,
                                        const shards::Exchange& exchange) {
  Column<Rank, std::vector<Channel>> by_rank(trace.ranks.size());
  for_each_rank(trace, progress, "Ordering threads", [&](Rank rank) {
    if (trace.ranks[rank].has_several_threads_in_mpi()) {
      add_contested_channels(trace, rank, RequestKind::send, by_rank[rank]);
      add_contested_channels(trace, rank, RequestKind::receive, by_rank[rank]);
    }
  });
  std::vector<shards::Addressed<Channel>> notes;
  for (const std::vector<Channel>& of_rank : by_rank) {
    for (const Channel& channel : of_rank) {
      notes.emplace_back(channel.receiver, channel);
    }
  }
  std::vector<Channel> channels;
  shards::tell(exchange, trace, notes,
               [&](Rank /*receiver*/, const Channel& channel) { channels.push_back(channel); });
  std::ranges::sort(channels);
  channels.erase(std::unique(channels.begin(), channels.end()), channels.end());
  return channels;
}

}  // namespace

ThreadOrder order_threads(const Trace& trace, const Progress& progress,
                          const shards::Exchange& exchange) {
  ThreadOrder result{Column<Rank, PlaceTakers>(trace.ranks.size()),
                     RequestsByRank(trace.ranks.size())};
  RowsByChannel sends(trace, RequestKind::send);
  RowsByChannel receives(trace, RequestKind::receive);
  using Question = std::pair<Channel, std::vector<Posting>>;
  std::vector<shards::Addressed<Question>> questions;
  for (const Channel& channel : contested_channels(trace, progress, exchange)) {
    questions.emplace_back(channel.sender, Question(channel, receives.postings(channel)));
  }
  const std::vector<PossibleOrder> orders =
      shards::ask(exchange, trace, questions, [&](Rank sender, const Question& question) {
        const Channel& channel = question.first;
        PossibleOrder order =
            find_possible_order(sends.postings(channel), question.second,
                                trace.clock_error_between(sender, channel.receiver));
        sends.note_order(channel, std::exchange(order.sends, {}), result);
        return order;
      });
  for (std::size_t at = 0; at < orders.size(); ++at) {
    const Channel& channel = questions[at].second.first;
    receives.note_order(channel, orders[at].receives, result);
    for (const std::uint32_t mismatch : orders[at].size_mismatches) {
      result.size_mismatches[channel.receiver].push_back(receives.rows(channel)[mismatch]);
    }
  }
  return result;
}

}  // namespace landfall::analysis
