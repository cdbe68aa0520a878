#include "scene/index/overview.hpp"

#include <bit>
#include <mutex>
#include <numeric>

#include "analysis/parallel.hpp"
#include "scene/time_scale.hpp"
#include "shards/sums.hpp"

namespace landfall::scene {

using namespace model;

namespace {

/// A preview's minimap takes no more grains than this, over all processes.
constexpr double most_grains_in_preview = 500'000;

constexpr std::size_t calls_looked_at = 64;

/// With fewer ranks, or fewer calls on each, a frame is quick enough without mean rows.
constexpr std::size_t fewest_ranks_with_means = 512;
constexpr std::size_t fewest_calls_with_means = 256;
/// With this resolution, the means are fine enough until a rank has only a few hundred calls in
/// view.
constexpr std::size_t mean_columns_for_a_call = 2;
constexpr std::size_t most_mean_columns = 1U << 19U;

/// Calls `add(range, slot, share)` such that the shares of a moment add up to what the thread did.
template <class Add>
void for_each_share(const BlockTree& tree, const CallTrack& track, TimeRange within, Duration grain,
                    Add add) {
  const auto add_call = [&](std::size_t item, TimeRange range) {
    const double share = track.density(item);
    const std::size_t slot = slot_of(track.category(item));
    add(range, slot, share);
    track.for_each_wait(item, [&](TimeRange wait, Category why) {
      add(wait, slot, -share);
      add(wait, slot_of(why), share);
    });
  };
  const auto add_block = [&](const Block& block, ItemRange /*items*/) {
    for (std::size_t slot = 0; slot < category_count; ++slot) {
      if (block.shares[slot] != 0) {
        add(block.range, slot, block.shares[slot] / Block::whole);
      }
    }
  };
  tree.walk(track, within, grain, add_call, add_block);
}

/// Makes one MeanCalls after another.
class MeanBuilder {
 public:
  MeanBuilder(const TraceIndex& index, std::size_t columns)
      : index_(index), columns_(columns), scale_(index.bounds(), 0, static_cast<double>(columns)) {}

  MeanCalls mean_of(std::span<const ProcessId> processes) {
    for (const ProcessId id : processes) {
      if (const ThreadId thread = index_.of(id).main_thread; thread.valid()) {
        add_thread(id, thread);
      }
    }
    MeanCalls mean{columns_};
    for (std::size_t slot = 0; slot < changes_.size(); ++slot) {
      if (!changes_[slot].empty()) {
        mean.shares[slot].reserve(mean.size());
        add_levels(changes_[slot], mean.shares[slot]);
        changes_[slot].clear();
      }
    }
    return mean;
  }

 private:
  void add_thread(ProcessId id, ThreadId thread) {
    const ThreadIndex& trees = index_.of(id).threads[thread];
    add(trees.alive, MeanCalls::recorded, 1);
    for (const TimeRange off : index_.process(id).recording_off) {
      add(off, MeanCalls::recorded, -1);
    }
    for (const FileCall& call : index_.process(id).threads[thread].file_calls) {
      add(call.range, slot_of(Category::file), 1);
    }
    for_each_share(
        trees.calls, index_.calls_of(id, thread), scale_.range(), scale_.duration_of(1),
        [this](TimeRange range, std::size_t slot, double share) { add(range, slot, share); });
  }

  void add(TimeRange range, std::size_t slot, double share) {
    std::vector<double>& changes = changes_[slot];
    if (changes.empty()) {
      changes.resize(columns_ + 2);
    }
    const auto step = [&](Time time, double by) {
      const double x = scale_.clamped_x_of(time);
      const auto column = static_cast<int>(x);
      const double later = by * (x - column);
      changes[column] += by - later;
      changes[column + 1] += later;
    };
    step(range.begin, share);
    step(range.end, -share);
  }

  /// Appends all levels to `shares`. `values` holds each column's difference from the one before,
  /// and is overwritten.
  void add_levels(std::vector<double>& values, Rows<std::uint8_t>& shares) const {
    std::partial_sum(values.begin(), values.end(), values.begin());
    constexpr double unit = MeanCalls::whole / MeanCalls::processes;
    for (std::size_t count = columns_; count >= MeanCalls::fewest_columns; count /= 2) {
      for (std::size_t column = 0; column < count; ++column) {
        const double share = std::clamp<double>(values[column] * unit + 0.5, 0, MeanCalls::whole);
        shares.push_back(static_cast<std::uint8_t>(share));
      }
      for (std::size_t column = 0; column < count / 2; ++column) {
        values[column] = (values[2 * column] + values[2 * column + 1]) / 2;
      }
    }
  }

  const TraceIndex& index_;
  std::size_t columns_;
  TimeScale scale_;
  /// For each slot that occurs, each column's difference from the one before.
  std::array<std::vector<double>, category_count + 1> changes_;
};

/// Threads' shares of each column and Category. They are integers, so that the order of adding, and
/// with it the number of shards, changes nothing.
class ColumnShares {
 public:
  static constexpr double whole = 1U << 30U;

  explicit ColumnShares(TimeRange bounds) : scale_(bounds, 0, TraceIndex::overview_columns) {}

  /// `grain` is in columns.
  void add(const BlockTree& tree, const CallTrack& track, double grain) {
    for_each_share(
        tree, track, scale_.range(), scale_.duration_of(grain),
        [this](TimeRange range, std::size_t slot, double share) { spread(range, slot, share); });
  }

  const std::vector<std::int64_t>& sums() const { return sums_; }

 private:
  /// Adds `share` of each moment in `range`.
  void spread(TimeRange range, std::size_t slot, double share) {
    const double left = scale_.clamped_x_of(range.begin);
    const double right = scale_.clamped_x_of(range.end);
    const int end = std::min<int>(TraceIndex::overview_columns, static_cast<int>(right) + 1);
    for (auto column = static_cast<int>(left); column < end; ++column) {
      const double edge = column;
      sums_[static_cast<std::size_t>(column) * category_count + slot] += static_cast<std::int64_t>(
          whole * share * (std::min(right, edge + 1) - std::max(left, edge)));
    }
  }

  TimeScale scale_;
  std::vector<std::int64_t> sums_ =
      std::vector<std::int64_t>(TraceIndex::overview_columns * category_count);
};

void add_contents(Contents& all, const Contents& more) {
  std::ranges::transform(all.categories, more.categories, all.categories.begin(),
                         std::logical_or());
  all.requests |= more.requests;
  all.known_completions |= more.known_completions;
  all.off_cpu |= more.off_cpu;
  all.pauses |= more.pauses;
}

}  // namespace

std::vector<Totals> overview_of(const TraceIndex& index, const shards::Exchange& exchange) {
  std::vector<ProcessId> with_calls = index.order();
  std::erase_if(with_calls, [&](ProcessId id) { return index.process(id).calls.size() == 0; });
  const auto threads = static_cast<double>(exchange.sum(with_calls.size()));
  const double grain = std::max(
      2.0,
      index.is_preview() ? threads * TraceIndex::overview_columns / most_grains_in_preview : 0);

  std::vector<std::int64_t> sums(TraceIndex::overview_columns * category_count);
  std::mutex mutex;
  analysis::for_each_block(with_calls.size(), [&](std::size_t first, std::size_t end) {
    ColumnShares shares(index.bounds());
    for (const ProcessId id : std::span(with_calls).subspan(first, end - first)) {
      const ThreadId thread = index.of(id).main_thread;
      shares.add(index.of(id).threads[thread].calls, index.calls_of(id, thread), grain);
    }
    const std::lock_guard lock(mutex);
    shards::add_each(sums, shares.sums());
  });
  sums = shards::sum_each(exchange, std::move(sums));

  std::vector<Totals> overview(TraceIndex::overview_columns);
  for (std::size_t at = 0; at < sums.size(); ++at) {
    overview[at / category_count][at % category_count] =
        static_cast<double>(sums[at]) / ColumnShares::whole / std::max(threads, 1.0);
  }
  return overview;
}

Contents contents_of(const TraceIndex& index, const shards::Exchange& exchange) {
  Contents contents;
  for (const ProcessId id : index.order()) {
    const Process& process = index.process(id);
    contents.requests |= process.requests.size() > 0 && !index.is_preview();
    for (const ThreadId thread_id : process.threads.ids()) {
      const ThreadIndex& thread = index.of(id).threads[thread_id];
      const CallTrack calls = index.calls_of(id, thread_id);
      const Totals totals = thread.calls.totals(calls, {0, calls.size()});
      for (std::size_t slot = 0; slot < category_count; ++slot) {
        contents.categories[slot] |= totals[slot] > 0;
      }
      // Calls that take no time are drawn too, and need a key. Looking at the first few finds most
      // kinds.
      for (std::size_t item = 0; item < std::min(calls.size(), calls_looked_at); ++item) {
        contents.categories[slot_of(calls.category(item))] |=
            calls.range(item).length() == Duration::zero();
      }
      contents.categories[slot_of(Category::file)] |=
          !process.threads[thread_id].file_calls.empty();
      contents.known_completions |= !thread.completions.empty();
      contents.pauses |= !process.threads[thread_id].pauses.empty();
      contents.off_cpu |= process.threads[thread_id].scheduler.size() > 1;
    }
  }
  contents = exchange.reduce(contents, add_contents);
  contents.known_completions |= contents.requests && index.trace().run.timing != Timing::reported;
  return contents;
}

std::vector<MeanCalls> means_of(const TraceIndex& index, const Progress& progress) {
  const std::span<const ProcessId> order = index.order();
  std::size_t calls = 0;
  for (const ProcessId id : order) {
    calls += index.process(id).calls.size();
  }
  if (order.size() < fewest_ranks_with_means || calls / order.size() < fewest_calls_with_means) {
    return {};
  }
  const std::size_t columns =
      std::min(std::bit_ceil(mean_columns_for_a_call * calls / order.size()), most_mean_columns);
  std::vector<MeanCalls> means(order.size() / MeanCalls::processes);
  analysis::for_each_block(means.size(), [&](std::size_t first, std::size_t end) {
    MeanBuilder builder(index, columns);
    for (std::size_t at = first; at < end; ++at) {
      progress.step("Indexing", 1);
      means[at] = builder.mean_of(order.subspan(at * MeanCalls::processes, MeanCalls::processes));
    }
  });
  return means;
}

}  // namespace landfall::scene
