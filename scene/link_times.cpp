#include "scene/link_times.hpp"

#include <bit>
#include <map>

#include "analysis/ledger/transfer_time.hpp"
#include "scene/search.hpp"

namespace landfall::scene {

using namespace model;

namespace {

using LinkKey = std::pair<std::uint32_t, std::uint32_t>;
/// Messages that should take equally long: between hosts or not, and of one power of two in size.
using MessageClass = std::pair<bool, std::uint64_t>;

struct TimedMessages {
  std::int64_t count = 0;
  std::uint64_t bytes = 0;
  Duration time{};
  bool is_upper_bound = false;  ///< The trace shows only when some were reported.

  Duration mean() const { return time / count; }
};

class LinkTimer {
 public:
  LinkTimer(const TraceIndex& index, const Units& units)
      : index_(index), trace_(index.trace()), units_(units) {}

  /// All receives of one rank.
  void add(std::span<const RequestRef> receives) {
    std::vector<CallId> with_far_messages;
    for (const RequestRef receive : receives) {
      if (is_between_hosts(receive)) {
        with_far_messages.push_back(trace_.ranks[receive.rank].requests.reported_in[receive.id]);
      }
    }
    std::ranges::sort(with_far_messages);
    for (const RequestRef receive : receives) {
      add_message(receive, with_far_messages);
    }
  }

  std::vector<LinkTimes> finish() && {
    for (auto& entry : timed_) {
      judge(entry.second);
    }
    std::vector<LinkTimes> all;
    all.reserve(links_.size());
    for (auto& [key, link] : links_) {
      std::tie(link.sender, link.receiver) = key;
      all.push_back(link);
    }
    return all;
  }

 private:
  bool is_between_hosts(RequestRef receive) const {
    const Process& process = trace_.ranks[receive.rank];
    return process.placement.host != trace_.ranks[process.requests.peer[receive.id]].placement.host;
  }

  void add_message(RequestRef receive, std::span<const CallId> with_far_messages) {
    const Process& process = trace_.ranks[receive.rank];
    const Requests& requests = process.requests;
    const RequestRef send = partner_of(index_, receive);
    const LinkKey key{units_.position_of(send.rank), units_.position_of(receive.rank)};
    LinkTimes& link = links_[key];
    if (requests.traits[receive.id].outcome != Outcome::reported) {
      return;
    }
    ++link.ended;
    link.in_flight += std::max(
        Duration::zero(), requests.completed[receive.id] - trace_.ranks[send.rank].posted(send.id));

    // Without completion times, all messages of one call seem as slow as its slowest, which is
    // seldom one within the host. So a local message that was reported together with a remote one
    // is not timed.
    const bool is_bound = !completion_is_known(process, receive.id);
    const bool is_far = is_between_hosts(receive);
    if (is_bound && !is_far &&
        std::ranges::binary_search(with_far_messages, requests.reported_in[receive.id])) {
      return;
    }
    if (const auto time = analysis::ledger::transfer_time(trace_, index_.analysis(), receive)) {
      const std::uint64_t bytes = trace_.ranks[send.rank].requests.bytes[send.id];
      TimedMessages& timed = timed_[{is_far, std::bit_floor(bytes)}][key];
      timed = {timed.count + 1, timed.bytes + bytes, timed.time + *time,
               timed.is_upper_bound || is_bound};
    }
  }

  /// Compares each link that carries one class of messages with the link at the first quartile. So
  /// there is no excess where all links are equally slow.
  void judge(const std::map<LinkKey, TimedMessages>& of_class) {
    // Where a time is only an upper bound, a quicker way back shows that the link is not to blame.
    const auto mean_of = [&of_class](LinkKey key, const TimedMessages& timed) {
      const auto back = of_class.find({key.second, key.first});
      return timed.is_upper_bound && back != of_class.end()
                 ? std::min(timed.mean(), back->second.mean())
                 : timed.mean();
    };
    std::vector<Duration> means;
    means.reserve(of_class.size());
    for (const auto& [key, timed] : of_class) {
      means.push_back(mean_of(key, timed));
    }
    const auto quartile = means.begin() + (std::ssize(means) - 1) / 4;
    std::ranges::nth_element(means, quartile);
    for (const auto& [key, timed] : of_class) {
      LinkTimes& link = links_[key];
      const Duration mean = mean_of(key, timed);
      link.bytes += timed.bytes;
      link.transfer += mean * timed.count;
      link.usual += *quartile * timed.count;
      link.excess += std::max(Duration::zero(), mean - *quartile) * timed.count;
    }
  }

  const TraceIndex& index_;
  const Trace& trace_;
  const Units& units_;
  std::map<LinkKey, LinkTimes> links_;
  std::map<MessageClass, std::map<LinkKey, TimedMessages>> timed_;
};

}  // namespace

std::vector<LinkTimes> time_links(const TraceIndex& index, TimeRange range, const Units& units,
                                  const Progress& progress) {
  LinkTimer timer(index, units);
  std::vector<RequestRef> of_one_rank;
  const auto gather = [&](RequestRef receive) {
    if (!of_one_rank.empty() && of_one_rank.back().rank != receive.rank) {
      timer.add(of_one_rank);
      of_one_rank.clear();
    }
    of_one_rank.push_back(receive);
  };
  for_each_message(index, range, gather, progress);
  timer.add(of_one_rank);
  return std::move(timer).finish();
}

}  // namespace landfall::scene
