#include "analysis/matching/links.hpp"

#include <algorithm>

namespace landfall::analysis {

using namespace model;

LinksByRank find_links(const Trace& trace, const Matching& matching, const Progress& progress,
                       const shards::Exchange& exchange) {
  LinksByRank links(trace.ranks.size());
  if (trace.definitions.has_windows()) {
    progress.step("Matching epochs", 0);
    link_epochs(trace, exchange, links);
    link_locks(trace, exchange, links);
    link_unrecorded_peers(trace, links);
    link_absent_targets(trace, exchange, links);
  }
  link_absent_members(trace, matching, exchange, links);
  for (Links& of_rank : links) {
    std::ranges::sort(of_rank, {}, [](const Link& link) {
      return std::tuple(link.call, link.range.end, link.kind, link.peer.call);
    });
  }
  return links;
}

CallId call_of_epoch_at(const Trace& trace, Rank rank, const Access& epoch, Time time) {
  const Process& process = trace.ranks[rank];
  if (epoch.ended_in.valid() && time >= process.calls.enter[epoch.ended_in]) {
    return time <= process.calls.leave[epoch.ended_in] ? epoch.ended_in : CallId();
  }
  const IdRange<CallId> thread = process.threads[process.thread_of(epoch.begun_in)].calls;
  const CallId call = process.calls.running_at({epoch.begun_in, thread.last}, time);
  return call.valid() && is_one_sided(trace.region_of({rank, call}).role) ? call : CallId();
}

IdRange<LinkId> links_of(const Links& links, CallId call) {
  const auto first = std::ranges::lower_bound(links, call, {}, &Link::call);
  const auto last = std::ranges::upper_bound(first, links.end(), call, {}, &Link::call);
  return {LinkId(static_cast<std::size_t>(first - links.begin())),
          LinkId(static_cast<std::size_t>(last - links.begin()))};
}

}  // namespace landfall::analysis
