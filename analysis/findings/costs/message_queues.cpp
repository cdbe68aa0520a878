#include "analysis/findings/costs/message_queues.hpp"

#include "analysis/findings/unreceived.hpp"

namespace landfall::analysis::findings {
namespace {

using namespace model;

/// Empty for a request that is no message.
TimeRange under_way(const Context& context, RequestRef request) {
  const Process& process = context.trace.ranks[request.rank];
  const Time posted = process.posted(request.id);
  const PeerCall peer = context.dependencies(request.rank).entry_of(request.id);
  if (!peer.valid()) {
    return {posted, is_never_received(context, request) ? never : posted};
  }
  return {std::min(posted, peer.entered),
          std::max({posted, process.requests.completed[request.id], peer.entered})};
}

/// Counts the marks before a position, in a Fenwick tree.
class Marks {
 public:
  explicit Marks(std::size_t size) : sums_(size + 1) {}

  void mark(std::size_t position) {
    for (++position; position < sums_.size(); position += position & (~position + 1)) {
      ++sums_[position];
    }
  }

  std::size_t before(std::size_t position) const {
    std::size_t count = 0;
    for (; position > 0; position &= position - 1) {
      count += sums_[position];
    }
    return count;
  }

 private:
  std::vector<std::uint32_t> sums_;
};

}  // namespace

Column<Rank, std::vector<Time>> unreceived_messages(const Context& context) {
  Column<Rank, std::vector<Time>> times(context.trace.ranks.size());
  if (context.matching.counts.unmatched_sends < least_passed) {
    return times;
  }
  std::vector<shards::Addressed<Time>> notes;
  for (const Rank rank : context.trace.local_ranks()) {
    const Process& process = context.trace.ranks[rank];
    for (const RequestId id : process.requests.ids()) {
      if (is_never_received(context, {rank, id})) {
        notes.emplace_back(process.requests.peer[id], process.posted(id));
      }
    }
  }
  shards::tell(context.exchange, context.trace, notes,
               [&times](Rank rank, Time sent) { times[rank].push_back(sent); });
  for (std::vector<Time>& of_rank : times) {
    std::ranges::sort(of_rank);
  }
  return times;
}

bool MessageQueues::ever_reach(const Context& context, Rank rank, std::size_t depth) {
  // At that depth, many requests that lie `apart` rows apart are under way together, so it is
  // enough to check every few rows.
  const std::size_t apart = depth / 2;
  constexpr std::size_t stride = 7;
  for (std::size_t at = 0; at + apart < context.trace.ranks[rank].requests.size(); at += stride) {
    if (under_way(context, {rank, RequestId(at)})
            .overlap(under_way(context, {rank, RequestId(at + apart)})) > Duration::zero()) {
      return true;
    }
  }
  return false;
}

MessageQueues::MessageQueues(const Context& context, Rank rank, std::span<const Time> unreceived)
    : opened_(unreceived.begin(), unreceived.end()),
      passed_(context.trace.ranks[rank].calls.size()),
      lists_(passed_.size()),
      unreceived_(unreceived) {
  const Process& process = context.trace.ranks[rank];
  for (const RequestId id : process.requests.ids()) {
    const TimeRange range = under_way(context, {rank, id});
    opened_.push_back(range.begin);
    closed_.push_back(range.end);
  }
  std::ranges::sort(opened_);
  std::ranges::sort(closed_);
  count_passed(context, rank);
  measure_lists(process);
}

void MessageQueues::measure_lists(const Process& process) {
  const Requests& requests = process.requests;
  for (const RequestId id : requests.ids()) {
    if (requests.reported_in[id].valid()) {
      ++lists_[requests.posted_in[id]];
      --lists_[requests.reported_in[id]];
    }
  }
  std::int32_t held = 0;
  std::int32_t most = 0;
  for (std::int32_t& entry : lists_) {
    most = held > 0 ? std::max(most, held) : 0;
    held += std::exchange(entry, most);
  }
}

std::uint64_t MessageQueues::unreceived_at(Time time) const {
  return static_cast<std::uint64_t>(std::ranges::upper_bound(unreceived_, time) -
                                    unreceived_.begin());
}

void MessageQueues::count_passed(const Context& context, Rank rank) {
  const Process& process = context.trace.ranks[rank];
  const Requests& requests = process.requests;
  struct Receive {
    Time sent{};
    std::size_t place = 0;  ///< In the order of posting.
    RequestId id;
  };
  std::vector<Receive> receives;
  for (const RequestId id : requests.ids()) {
    if (context.matching.is_message(context.trace, {rank, id})) {
      receives.push_back({context.dependencies(rank).of(id).entered, receives.size(), id});
    }
  }
  std::ranges::stable_sort(receives, {}, &Receive::sent);
  Marks sent(receives.size());
  for (std::size_t at = 0; at < receives.size(); ++at) {
    const Receive& receive = receives[at];
    const std::size_t in_order = sent.before(receive.place);
    sent.mark(receive.place);
    if (receive.sent < process.posted(receive.id)) {
      passed_[requests.posted_in[receive.id]] += at - in_order;
    } else if (const CallId call = requests.completed_in[receive.id].valid()
                                       ? requests.completed_in[receive.id]
                                       : requests.reported_in[receive.id];
               call.valid()) {
      passed_[call] += receive.place - in_order;
    }
  }
}

std::uint64_t MessageQueues::depth_at(Time time) const {
  return static_cast<std::uint64_t>((std::ranges::upper_bound(opened_, time) - opened_.begin()) -
                                    (std::ranges::upper_bound(closed_, time) - closed_.begin()));
}

std::uint64_t MessageQueues::deepest_within(TimeRange range) const {
  std::uint64_t deepest = depth_at(range.begin);
  for (auto time = std::ranges::upper_bound(opened_, range.begin);
       time != opened_.end() && *time < range.end; ++time) {
    deepest = std::max(deepest, depth_at(*time));
  }
  return deepest;
}

}  // namespace landfall::analysis::findings
