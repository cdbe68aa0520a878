#include "formats/otf2/read/gap.hpp"

#include "model/wording.hpp"

namespace landfall::formats::otf2 {

using namespace model;

TimeRange resolve_gap(const std::vector<RankFacts>& facts, const Timebase& timebase,
                      const Selection& selection, Trace& trace) {
  trace.gap.reset();
  bool all_have_totals = true;
  Time end{};
  for (const Rank rank : trace.ranks.ids()) {
    Process& process = trace.ranks[rank];
    const RankFacts& own = facts[rank.index()];
    if (!process.selected || process.ending == Ending::missing) {
      continue;
    }
    all_have_totals = all_have_totals && own.has_totals;
    end = std::max(end, timebase(own.recorded_until.value_or(0)));
    if (own.dropped) {
      const TimeRange range{timebase(own.dropped->first), timebase(own.dropped->last)};
      const TimeRange others = trace.gap.value_or(range);
      process.dropped = range;
      if (process.lacks_counts) {
        trace.uncounted.try_emplace(rank, range);
      }
      trace.gap = {std::min(others.begin, range.begin), std::max(others.end, range.end)};
    }
  }
  trace.has_whole_run = trace.gap && all_have_totals && selection.time == all_time;
  if (!trace.gap || selection.time != all_time || selection.spans_gap) {
    return selection.time;
  }
  // A running rank may drop even the newest common part before its journal is read. Then only the
  // start is common to all.
  return trace.gap->end < end ? TimeRange{trace.gap->end, all_time.end}
                              : TimeRange{all_time.begin, trace.gap->begin};
}

std::string describe_gap(const Trace& trace) {
  std::vector<Rank> ranks;
  for (const Rank rank : trace.ranks.ids()) {
    if (trace.ranks[rank].dropped) {
      ranks.push_back(rank);
    }
  }
  const TimeRange gap = trace.gap.value_or(TimeRange());
  return "The middle of the run was dropped at the size limit (--max-size, --disk-share): on " +
         format_ranks(ranks) + ", from " + format_duration(gap.begin) + " to " +
         format_duration(gap.end) + " of " + format_duration(trace.duration) + ".";
}

}  // namespace landfall::formats::otf2
