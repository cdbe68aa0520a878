#include "scene/index/overview.hpp"

#include <mutex>

#include "analysis/parallel.hpp"
#include "scene/time_scale.hpp"
#include "shards/sums.hpp"

namespace landfall::scene {

using namespace model;

namespace {

/// A preview's minimap takes no more grains than this, over all processes.
constexpr double most_grains_in_preview = 500'000;

/// Threads' shares of each column and Category. They are integers, so that the order of adding, and
/// with it the number of shards, changes nothing.
class ColumnShares {
 public:
  static constexpr double whole = 1U << 30U;

  explicit ColumnShares(TimeRange bounds) : scale_(bounds, 0, TraceIndex::overview_columns) {}

  /// `grain` is in columns.
  void add(const BlockTree& tree, const CallTrack& track, double grain) {
    const auto add_call = [&](std::size_t item, TimeRange range) {
      const double share = track.density(item);
      const std::size_t slot = slot_of(track.category(item));
      spread(range, slot, share);
      track.for_each_wait(item, [&](TimeRange wait, Category why) {
        spread(wait, slot, -share);
        spread(wait, slot_of(why), share);
      });
    };
    const auto add_block = [&](const Block& block, ItemRange /*items*/) {
      for (std::size_t slot = 0; slot < category_count; ++slot) {
        if (block.shares[slot] != 0) {
          spread(block.range, slot, block.shares[slot] / Block::whole);
        }
      }
    };
    tree.walk(track, scale_.range(), scale_.duration_of(grain), add_call, add_block);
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

}  // namespace landfall::scene
