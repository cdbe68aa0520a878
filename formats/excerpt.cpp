#include "formats/excerpt.hpp"

#include <tbb/parallel_for.h>

#include <algorithm>
#include <atomic>

#include "formats/otf2/read/events/samples.hpp"
#include "formats/otf2/read/events/window.hpp"
#include "model/outline.hpp"

namespace landfall::formats {
namespace {

using namespace model;
using otf2::clamped;

/// The rows for which neither `is_before` nor `is_after` holds. They must be in order.
template <class T>
Rows<T> rows_between(const Rows<T>& rows, auto is_before, auto is_after) {
  const auto first = std::partition_point(rows.begin(), rows.end(), is_before);
  return {first, std::partition_point(first, rows.end(), std::not_fn(is_after))};
}

RegionLevel level_within(const RegionLevel& whole, TimeRange window) {
  RegionLevel level;
  for (auto item = static_cast<std::size_t>(std::ranges::lower_bound(whole.leave, window.begin) -
                                            whole.leave.begin());
       item < whole.enter.size() && whole.enter[item] <= window.end; ++item) {
    if (const std::uint32_t entries = whole.entries_of(item); entries != 1) {
      level.counts.push_back({static_cast<std::uint32_t>(level.enter.size()), entries});
    }
    level.enter.push_back(std::max(whole.enter[item], window.begin));
    level.leave.push_back(std::min(whole.leave[item], window.end));
    level.region.push_back(whole.region[item]);
  }
  return level;
}

/// Cuts a thread to the window by the rules of otf2::ThreadBuilder. Its calls are not cut yet.
Thread thread_within(const Thread& whole, TimeRange window, TimeRange recorded) {
  Thread thread{whole.name, whole.calls, whole.ends_inside_call, whole.is_instrumented};
  for (const RegionLevel& level : whole.levels) {
    thread.levels.push_back(level_within(level, window));
  }
  while (!thread.levels.empty() && thread.levels.back().enter.empty()) {
    thread.levels.pop_back();
  }
  thread.file_calls = rows_between(
      whole.file_calls, [&](const FileCall& call) { return call.range.begin < window.begin; },
      [&](const FileCall& call) { return call.range.begin > window.end; });
  for (FileCall& call : thread.file_calls) {
    call.range = clamped(call.range, window);
  }
  thread.pauses = rows_between(
      whole.pauses, [&](TimeRange pause) { return pause.end < window.begin; },
      [&](TimeRange pause) { return pause.begin > window.end; });
  for (TimeRange& pause : thread.pauses) {
    pause = clamped(pause, recorded);
  }
  thread.samples = rows_between(
      whole.samples, [&](const Sample& sample) { return sample.time < window.begin; },
      [&](const Sample& sample) { return sample.time > window.end; });
  const auto& readings = whole.scheduler;
  const auto first = std::ranges::lower_bound(readings, window.begin, {}, &SchedulerReading::time);
  const auto end = std::ranges::upper_bound(readings, window.end, {}, &SchedulerReading::time);
  thread.scheduler.assign(first - (first == readings.begin() ? 0 : 1),
                          end + (end == readings.end() ? 0 : 1));
  return thread;
}

void fill_in(const Process& whole, TimeRange window, Process& part) {
  for (const Thread& thread : whole.threads) {
    part.threads.push_back(thread_within(thread, window, part.recorded));
  }
  otf2::borrow_columns(whole, part);
  part.calls.folds = whole.calls.folds;
  part.requests.lower_bound = whole.requests.lower_bound;
  part.collectives = whole.collectives;
  part.accesses = whole.accesses;
  part.probes = whole.probes;
  part.skipped = whole.skipped;
  if (window != all_time) {
    otf2::drop_accesses_outside(part, window);
    otf2::drop_outside(part, window, {});
    otf2::cut_to(part, window);
    otf2::put_in_order(part);
  }
  otf2::finish_samples(part);
}

}  // namespace

bool has_exact_excerpts(const Trace& whole) {
  for (const Rank rank : whole.ranks.ids()) {
    if (!whole.coverage(rank).is_whole() || !whole.coverage(rank).has_all_counts()) {
      return false;
    }
  }
  const bool has_foreign_samples =
      whole.run.ending == RunEnding::unknown && whole.run.sample_rate > 0;
  return whole.warnings.empty() && !has_foreign_samples &&
         std::ranges::count(whole.definitions.sites, SiteKind::region, &Site::kind) == 0;
}

Trace excerpt_of(const Trace& whole, const Selection& selection, const Progress& progress) {
  Trace part = outline_of(whole);
  part.loaded = clamped(selection.time, {Time::zero(), whole.duration});
  const std::size_t ranks = whole.ranks.size();
  const std::size_t processes = ranks + whole.other_processes.size();
  std::atomic<std::size_t> done = 0;
  tbb::parallel_for(std::size_t{0}, processes, [&](std::size_t at) {
    progress.step("Reading the index",
                  static_cast<double>(done++) / static_cast<double>(processes));
    const Rank rank = at < ranks ? Rank(at) : Rank();
    Process& process = rank.valid() ? part.ranks[rank] : part.other_processes[at - ranks];
    process.selected = selection.includes(rank);
    process.recorded = clamped(process.recorded, selection.time);
    if (process.selected) {
      fill_in(rank.valid() ? whole.ranks[rank] : whole.other_processes[at - ranks], selection.time,
              process);
    }
  });
  return part;
}

}  // namespace landfall::formats
