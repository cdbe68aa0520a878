#include "model/trace.hpp"

#include <algorithm>

namespace landfall::model {
namespace {

Gaps gaps_in(const Process& process) {
  return {
      .recording_off = !process.recording_off.empty(),
      .skipped = std::any_of(process.skipped.begin(), process.skipped.end(),
                             [](const Skipped& entry) { return !entry.truncated; }),
      .uncounted = process.lacks_counts || (!process.recording_off.empty() && !process.dropped)};
}

}  // namespace

std::vector<Rank> Trace::local_ranks() const {
  std::vector<Rank> local;
  for (const Rank rank : ranks.ids()) {
    if (is_local(rank)) {
      local.push_back(rank);
    }
  }
  return local;
}

Coverage Trace::coverage(Rank rank) const {
  const Process& process = ranks[rank];
  return {.lasts = process.selected && process.ending != Ending::stopped &&
                   process.ending != Ending::missing,
          .cut_at_start = loaded.begin > Time::zero(),
          .cut_at_end = loaded.end < duration,
          .gaps = is_local(rank) ? gaps_in(process) : process.gaps_on_its_shard};
}

Duration Trace::clock_error_between(Rank a, Rank b) const {
  return share_a_clock(a, b) ? Duration::zero() : ranks[a].clock_error + ranks[b].clock_error;
}

}  // namespace landfall::model
