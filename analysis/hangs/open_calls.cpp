#include "analysis/hangs/open_calls.hpp"

#include <algorithm>
#include <map>

#include "analysis/code/profile.hpp"
#include "analysis/code/same_frames.hpp"

namespace landfall::analysis {
namespace {

using namespace model;
using State = OpenCall::State;
using Groups = std::map<std::tuple<State, CallSite, OccupationKey>, OpenCall>;

/// A polling thread may be without a CPU for a time slice when the record ends.
constexpr Duration longest_break_in_polling = std::chrono::milliseconds(10);

void join(Groups& groups, const Groups::key_type& key, const OpenCall& more) {
  const auto [entry, is_new] = groups.try_emplace(key, more);
  if (OpenCall& group = entry->second; !is_new) {
    group.site = std::min(group.site, more.site);
    if (std::ranges::min(more.ranks) < std::ranges::min(group.ranks)) {
      group.code = more.code;
    }
    group.ranks.insert(group.ranks.end(), more.ranks.begin(), more.ranks.end());
    group.since = std::max(group.since, more.since);
    group.at_least = std::min(group.at_least, more.at_least);
  }
}

/// One for each thread that is in MPI, or else one for the rank.
std::vector<OpenCall> positions_of(const Trace& trace, Rank rank) {
  const Process& process = trace.ranks[rank];
  const Time end = process.recorded.end;
  const auto at = [&](State state, CallId call, Time since) {
    return OpenCall{state, call_site_of(trace, {rank, call}), {rank}, since, end - since};
  };
  std::vector<OpenCall> positions;
  CallId latest;
  for (const Thread& thread : process.threads) {
    if (thread.calls.empty()) {
      continue;
    }
    const CallId last = thread.calls.last.previous();
    const TimeRange range = process.calls.range(last);
    if (process.calls.fold_of(last) != nullptr && end - range.end <= longest_break_in_polling) {
      positions.push_back(at(State::polling, last, range.begin));
    } else if (thread.ends_inside_call) {
      positions.push_back(at(State::inside, last, range.begin));
    } else if (!latest.valid() || range.end > process.calls.leave[latest]) {
      latest = last;
    }
  }
  if (positions.empty() && latest.valid()) {
    positions.push_back(at(State::outside, latest, process.calls.leave[latest]));
    positions.back().code = whereabouts_after(trace, {rank, latest});
  }
  return positions;
}

OccupationKey key_of_code(const Definitions& definitions, const std::optional<Whereabouts>& code) {
  if (!code) {
    return {};
  }
  const PathId frame = charged_frame(definitions, code->stack);
  return key_of(definitions,
                {code->asleep_since ? Sample::Activity::asleep : Sample::Activity::program,
                 frame.valid() ? definitions.paths[frame].site : SiteId()});
}

bool shows_its_end(const Process& process) {
  return is_interrupted(process.ending) &&
         (process.recording_off.empty() || process.recording_off.back().end < process.recorded.end);
}

}  // namespace

std::optional<Whereabouts> whereabouts_after(const Trace& trace, CallRef call) {
  const Process& process = trace.ranks[call.rank];
  return find_whereabouts(trace.definitions, samples_in(process.threads[process.thread_of(call.id)],
                                                        {process.calls.leave[call.id], never}));
}

std::vector<OpenCall> find_open_calls(const Trace& trace, const shards::Exchange& exchange) {
  if (trace.run.ending != RunEnding::incomplete || trace.loaded.end < trace.duration) {
    return {};
  }
  const Column<PathId, PathId> first = first_with_same_frames(trace.definitions);
  Groups groups;
  for (const Rank rank : trace.local_ranks()) {
    if (!shows_its_end(trace.ranks[rank])) {
      continue;
    }
    for (const OpenCall& position : positions_of(trace, rank)) {
      const auto [region, path] = position.site;
      join(groups,
           {position.state,
            {region, path.valid() ? first[path] : path},
            key_of_code(trace.definitions, position.code)},
           position);
    }
  }
  groups = exchange.reduce(std::move(groups), [](Groups& all, const Groups& more) {
    for (const auto& [key, group] : more) {
      join(all, key, group);
    }
  });

  std::vector<OpenCall> calls;
  for (auto& entry : groups) {
    std::vector<Rank>& ranks = entry.second.ranks;
    std::sort(ranks.begin(), ranks.end());
    ranks.erase(std::unique(ranks.begin(), ranks.end()), ranks.end());
    calls.push_back(std::move(entry.second));
  }
  std::stable_sort(calls.begin(), calls.end(), [](const OpenCall& a, const OpenCall& b) {
    return std::pair(b.ranks.size(), a.ranks.front()) < std::pair(a.ranks.size(), b.ranks.front());
  });
  return calls;
}

}  // namespace landfall::analysis
