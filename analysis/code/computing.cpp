#include "analysis/code/computing.hpp"

#include <algorithm>
#include <mutex>

#include "analysis/code/stretch_samples.hpp"
#include "analysis/code/stretches.hpp"
#include "analysis/parallel.hpp"
#include "analysis/ranges.hpp"
#include "analysis/recent_entries.hpp"
#include "shards/questions.hpp"

namespace landfall::analysis {
namespace {

using namespace model;

using Stretches = std::map<StretchEnds, StretchRow>;

void add_stretches(Stretches& sum, const Stretches& more) {
  for (const auto& [ends, row] : more) {
    StretchRow& total = sum[ends];
    total.count += row.count;
    total.time += row.time;
    total.profile += row.profile;
  }
}

/// Adds one thread's stretches, which must come in order of time.
class ThreadWalk {
 public:
  ThreadWalk(const Process& process, const Thread& thread, TimeRange range, Stretches& stretches)
      : stretches_(stretches),
        samples_(samples_in(thread, range)),
        unseen_(unseen_ranges(process, thread)) {}

  /// The part of `range` that was neither a pause nor unrecorded.
  Duration seen_of(TimeRange range) {
    Duration time = range.length();
    for (; next_unseen_ < unseen_.size() && unseen_[next_unseen_].begin < range.end;
         ++next_unseen_) {
      time -= unseen_[next_unseen_].overlap(range);
      if (unseen_[next_unseen_].end > range.end) {
        break;
      }
    }
    return time;
  }

  /// Adds to the row of `ends`, which also takes all remaining samples before `end`.
  void add(StretchEnds ends, std::uint64_t count, Duration time, Time end) {
    StretchRow& row = stretches_[ends];
    row.count += count;
    row.time += time;
    if (has_samples_before(end)) {
      take_samples(end, row.profile);
    }
  }

  bool has_samples_before(Time time) const {
    return !samples_.empty() && samples_.front().time < time;
  }

 private:
  [[gnu::noinline]] void take_samples(Time end, Profile& profile) {
    for (; has_samples_before(end); samples_ = samples_.subspan(1)) {
      profile.add(samples_.first(1));
    }
  }

  struct HashEnds {
    std::size_t operator()(const StretchEnds& ends) const {
      return HashCallSite()(ends.first) * 1021 + HashCallSite()(ends.second);
    }
  };

  RecentEntries<Stretches, HashEnds> stretches_;
  std::span<const Sample> samples_;
  std::vector<TimeRange> unseen_;
  std::size_t next_unseen_ = 0;
};

[[gnu::flatten]] void add_thread(const Trace& trace, Rank rank, const Thread& thread,
                                 TimeRange range, Stretches& stretches) {
  const Process& process = trace.ranks[rank];
  const Calls& calls = process.calls;
  ThreadWalk walk(process, thread, range, stretches);
  const auto site_of = [&calls](CallId id) { return CallSite{calls.region[id], calls.path[id]}; };
  // Before the first call and after the last, only samples show that the thread was there at all.
  const auto add_between = [&](CallId before, CallId after) {
    // The calls that followed one from before the loaded part may have been left out.
    const bool has_start =
        thread.calls.contains(before) && calls.leave[before] >= trace.loaded.begin;
    const bool has_end = thread.calls.contains(after);
    const TimeRange gap = clipped({has_start ? calls.leave[before] : process.recorded.begin,
                                   has_end ? calls.enter[after] : process.recorded.end},
                                  range);
    if (has_start && has_end ? gap.length() > Duration::zero() : walk.has_samples_before(gap.end)) {
      walk.add({has_start ? site_of(before) : CallSite(), has_end ? site_of(after) : CallSite()}, 1,
               walk.seen_of(gap), gap.end);
    }
  };

  const IdRange<CallId> ids = calls.overlapping(thread.calls, range);
  const std::span<const Fold> folds = calls.folds_in(ids);
  auto fold = folds.begin();
  for (const CallId id : ids) {
    add_between(id.previous(), id);
    if (fold != folds.end() && fold->call == id) {
      const TimeRange part = clipped(calls.range(id), range);
      const Duration seen = walk.seen_of(part);
      const CallSite site = site_of(id);
      walk.add({site, site}, fold->count - 1,
               seen - fold->inside_of(seen, calls.range(id).length()), part.end);
      ++fold;
    }
  }
  add_between(ids.last.previous(), ids.last);
}

struct Peak {
  Duration time{};
  Rank rank;

  /// Ties go to the lower rank, so that the order of adding does not matter.
  void raise_to(Peak other) {
    if (std::tie(time, other.rank) < std::tie(other.time, rank)) {
      *this = other;
    }
  }
};

/// For each occupation, the rank that has most of it.
using Peaks = std::map<OccupationKey, Peak>;

void add_peaks(Peaks& peaks, const Peaks& more) {
  for (const auto& [key, peak] : more) {
    peaks[key].raise_to(peak);
  }
}

Profile sum_of(const Stretches& stretches) {
  Profile profile;
  for (const auto& entry : stretches) {
    profile += entry.second.profile;
  }
  return profile;
}

}  // namespace

BriefProfile BriefProfile::of(const ActivityTimes& times,
                              std::span<const Occupation> costliest_first) {
  constexpr std::size_t most_functions = 5;
  BriefProfile brief{.times = times};
  for (const Occupation& occupation : costliest_first) {
    if (occupation.activity == Sample::Activity::program &&
        brief.functions.size() < most_functions) {
      brief.functions.push_back(occupation);
    }
  }
  return brief;
}

Computing sum_computing(const Trace& trace, std::span<const Rank> ranks, TimeRange range,
                        const Progress& progress, const shards::Exchange& exchange) {
  const Definitions& definitions = trace.definitions;
  Computing computing;
  computing.ranks.resize(trace.ranks.size());
  Stretches stretches;
  Peaks peaks;
  std::mutex mutex;
  for_each_rank(ranks, progress, "Summing the time outside MPI", [&](Rank rank) {
    Stretches own;
    for (const Thread& thread : trace.ranks[rank].threads) {
      if (!thread.is_worker) {
        add_thread(trace, rank, thread, range, own);
      }
    }
    const Profile of_workers = profile_of_workers(trace.ranks[rank], range);
    const Profile profile = sum_of(own) += of_workers;
    const std::vector<Occupation> occupations = occupations_of(definitions, profile);
    computing.ranks[rank] = BriefProfile::of(profile.times, occupations);
    Peaks own_peaks;
    for (const Occupation& occupation : occupations) {
      own_peaks[key_of(definitions, occupation)] = {occupation.time, rank};
    }
    const std::lock_guard lock(mutex);
    add_stretches(stretches, own);
    add_peaks(peaks, own_peaks);
    computing.workers += of_workers;
  });
  shards::share_by_rank(exchange, trace, computing.ranks);
  stretches = exchange.reduce(std::move(stretches), add_stretches);
  peaks = exchange.reduce(std::move(peaks), add_peaks);
  computing.workers = exchange.sum(std::move(computing.workers));

  Profile profile = sum_of(stretches);
  computing.sampled = profile.times;
  profile += computing.workers;
  for (const Occupation& occupation : occupations_of(definitions, profile)) {
    const Peak peak = peaks[key_of(definitions, occupation)];
    computing.occupations.push_back({occupation, peak.rank, peak.time});
  }
  for (auto& [ends, row] : stretches) {
    std::tie(row.from, row.to) = ends;
    row.callers = callers_throughout(definitions, row.from.path, row.to.path, row.profile);
    computing.time += row.time;
    computing.stretches.push_back(std::move(row));
  }
  std::ranges::stable_sort(computing.stretches, std::greater(), &StretchRow::time);
  return computing;
}

}  // namespace landfall::analysis
