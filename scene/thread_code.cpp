#include "scene/thread_code.hpp"

#include <map>

#include "analysis/ranges.hpp"

namespace landfall::scene {

using namespace model;

namespace {

/// Of a rank with more threads, only the main one gets a whole chart.
constexpr std::size_t most_threads_with_charts = 4;
// These two keep the time of a frame and of a tooltip bounded.
constexpr std::size_t most_samples_looked_at = 32;
constexpr std::size_t most_pieces_searched = 40'000;

}  // namespace

ThreadCode::ThreadCode(const TraceIndex& index, ProcessId process, ThreadId thread)
    : definitions_(index.trace().definitions),
      code_(index.code()),
      process_(index.process(process)),
      thread_(process_.threads[thread]),
      indexed_(index.of(process).threads[thread]),
      track_(index.calls_of(process, thread)),
      is_main_(thread == index.of(process).main_thread) {}

bool ThreadCode::has_whole_chart() const {
  return !thread_.calls.empty() &&
         (is_main_ || process_.threads.size() <= most_threads_with_charts);
}

std::size_t ThreadCode::levels() const {
  // Another tool's regions are a flame chart already.
  if (thread_.is_instrumented) {
    return 0;
  }
  return has_whole_chart() ? code_.levels() : thread_.samples.empty() ? 0 : 1;
}

ThreadCode::Piece ThreadCode::call(std::size_t item) const {
  const CallId id = track_.id(item);
  Piece piece{track_.range(item), process_.calls.path[id], id, id};
  // Between folded polls the program may have left the function that makes them.
  if (const Fold* fold = process_.calls.folds.empty() ? nullptr : process_.calls.fold_of(id);
      fold != nullptr && fold->density(piece.range.length()) < 0.5) {
    piece.path = code_.callers_between(piece.path, piece.path);
  }
  return piece;
}

ThreadCode::Piece ThreadCode::gap_before(std::size_t item) const {
  const Calls& calls = process_.calls;
  Piece gap{.before = item > 0 ? track_.id(item - 1) : CallId(),
            .after = item < track_.size() ? track_.id(item) : CallId()};
  gap.range = {gap.before.valid() ? calls.leave[gap.before] : indexed_.alive.begin,
               gap.after.valid() ? calls.enter[gap.after] : indexed_.alive.end};
  // Calls may be missing from a gap that begins before the loaded part, or holds unrecorded time.
  if (gap.range.begin < indexed_.alive.begin) {
    gap = {analysis::clipped(gap.range, indexed_.alive), PathId(), CallId(), gap.after};
  }
  if (gap.before.valid() && gap.after.valid() &&
      analysis::touching(process_.recording_off, gap.range).empty()) {
    gap.path = code_.callers_between(calls.path[gap.before], calls.path[gap.after]);
  }
  return gap;
}

std::size_t ThreadCode::position_at(Time time) const {
  const std::size_t item = indexed_.calls.overlapping(track_, {time, time}).first;
  return 2 * item + (item < track_.size() && track_.range(item).begin <= time ? 1 : 0);
}

ThreadCode::Piece ThreadCode::piece(std::size_t position) const {
  return position % 2 == 0 ? gap_before(position / 2) : call(position / 2);
}

ThreadCode::Piece ThreadCode::at(Time time) const {
  return piece(position_at(time));
}

TimeRange ThreadCode::range_within(const Piece& around, std::size_t sample) const {
  const Rows<Sample>& all = thread_.samples;
  const auto edge = [&](std::size_t other, int side) {
    const Duration distance =
        other < all.size() ? std::chrono::abs(all[other].time - all[sample].time) : Duration::max();
    // Neighbours meet halfway, although they are never exactly one period apart.
    const Duration weight = all[sample].weight;
    return all[sample].time + side * (distance < 2 * weight ? distance : weight) / 2;
  };
  return analysis::clipped({edge(sample - 1, -1), edge(sample + 1, 1)}, around.range);
}

std::size_t ThreadCode::first_sample_from(Time time) const {
  const std::span<const Sample> all = samples();
  return static_cast<std::size_t>(std::ranges::lower_bound(all, time, {}, &Sample::time) -
                                  all.begin());
}

TimeRange ThreadCode::range_of_sample(std::size_t sample) const {
  return range_within(at(thread_.samples[sample].time), sample);
}

ThreadCode::SampleBars ThreadCode::bars_of(std::size_t sample) const {
  const Rows<Sample>& all = thread_.samples;
  const Piece around = at(all[sample].time);
  SampleBars bars{range_within(around, sample)};
  if (!has_whole_chart()) {
    bars.functions = {code_.function_of(all[sample])};
    return bars;
  }
  const CodeId under = code_.of_call(around.path);
  for (CodeId node = code_.of_sample(all[sample]); node.valid() && node != under;
       node = code_[node].parent) {
    bars.functions.insert(bars.functions.begin(), code_[node].main);
  }
  bars.first_level = std::min(under.valid() ? code_[under].level + 1 : 0, levels() - 1);
  // Where the levels run out, the last one says what the sample is charged to.
  if (bars.first_level + bars.functions.size() > levels()) {
    bars.functions.resize(levels() - bars.first_level);
    bars.functions.back() = code_.function_of(all[sample]);
  }
  return bars;
}

FunctionId ThreadCode::sampled_function(const Piece& gap) const {
  const std::span<const Sample> all = analysis::samples_in(thread_, gap.range);
  const std::size_t count = std::min(all.size(), most_samples_looked_at);
  std::map<FunctionId, std::size_t> counts;
  for (std::size_t turn = 0; turn < count; ++turn) {
    const FunctionId function = code_.function_of(all[turn * all.size() / count]);
    if (2 * ++counts[function] > count) {
      return function;
    }
  }
  return {};
}

std::pair<FunctionId, double> ThreadCode::usual_function(const Piece& gap) const {
  if (!gap.before.valid() || !gap.after.valid()) {
    return {};
  }
  return code_.usual_between(process_.calls.path[gap.before], process_.calls.path[gap.after]);
}

std::string ThreadCode::python_lines(const Piece& gap) const {
  const auto line_of = [this](CallId call) {
    const SiteId site =
        call.valid() ? analysis::users_frame(definitions_, process_.calls.path[call]) : SiteId();
    return site.valid() && definitions_.sites[site].kind == SiteKind::python
               ? definitions_.sites[site].place()
               : "";
  };
  const std::string from = line_of(gap.before);
  const std::string to = line_of(gap.after);
  return from.empty() || to.empty() ? ""
         : from == to               ? "between two calls at " + from
                                    : "between " + from + " and " + to;
}

FunctionId ThreadCode::running_function(const Piece& gap) const {
  const CodeId node = code_.of_call(gap.path);
  return node.valid() ? code_[node].functions.back() : FunctionId();
}

std::pair<TimeRange, bool> ThreadCode::extent_of(CodeId node, Time time) const {
  const auto runs_in = [&](std::size_t position) {
    return position <= 2 * track_.size() &&
           code_.ancestor(code_.of_call(piece(position).path), code_[node].level) == node;
  };
  const std::size_t start = position_at(time);
  std::size_t first = start;
  std::size_t last = start;
  while (start - first < most_pieces_searched && runs_in(first - 1)) {
    --first;
  }
  while (last - start < most_pieces_searched && runs_in(last + 1)) {
    ++last;
  }
  return {{piece(first).range.begin, piece(last).range.end},
          std::max(start - first, last - start) < most_pieces_searched};
}

}  // namespace landfall::scene
