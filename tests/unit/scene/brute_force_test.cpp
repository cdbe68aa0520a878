// The index must give what a pass over every event gives.
#include <gtest/gtest.h>
#include <rapidcheck.h>

#include <cmath>
#include <random>

#include "scene/arrival_curve.hpp"
#include "scene/arrows.hpp"
#include "scene/pick.hpp"
#include "tests/support/halo_run.hpp"
#include "tests/unit/scene/stage.hpp"

namespace landfall::scene {
namespace {

using namespace model;

double uniform(std::mt19937& random, double low, double high) {
  return std::uniform_real_distribution(low, high)(random);
}

/// Holds `property` on random traces, each at a random place and a zoom of up to 4,000.
void for_random_views(const std::function<void(Stage&, std::mt19937&)>& property) {
  EXPECT_TRUE(rc::check([&] {
    const auto seed = *rc::gen::resize(100, rc::gen::arbitrary<std::uint32_t>());
    std::mt19937 random(seed);
    Stage stage(random_trace(seed, 1 + random() % 150));
    const TimeRange all = stage.index.bounds();
    const auto pivot = std::chrono::round<Duration>(all.length() * uniform(random, 0, 1));
    stage.view.time = zoomed(all, pivot, std::exp2(-std::pow(uniform(random, 0, 1), 2) * 12));
    property(stage, random);
  }));
}

/// The green channel of each pixel of a rank's row, from the overlap of every call with it.
std::vector<double> exact_greens(const Stage& stage, Rank rank) {
  const Process& process = stage.trace.ranks[rank];
  const Theme& theme = light_theme();
  const TimeScale scale(stage.view.time, 0, 1000);
  std::vector<double> greens(1000, theme.background.green());
  const auto lay = [&](TimeRange range, Color over, Color under, double density) {
    const double left = scale.clamped_x_of(range.begin);
    const double right = scale.clamped_x_of(range.end);
    for (int x = static_cast<int>(left); x < std::min(right, 1000.0); ++x) {
      const double covered = std::min(right, x + 1.0) - std::max(left, x + 0.0);
      greens[x] += covered * density * (over.green() - static_cast<double>(under.green()));
    }
  };
  lay(process.recorded, theme.compute, theme.background, 1);
  for (const CallId call : process.calls.ids()) {
    const Category category = category_of(stage.trace.region_of({rank, call}).role);
    const Color family = theme.of(category);
    const Fold* const fold = process.calls.fold_of(call);
    const TimeRange range = process.calls.range(call);
    const double density =
        fold != nullptr ? in_seconds(fold->inside) / in_seconds(range.length()) : 1;
    lay(range, family, theme.compute, density);
    for (const analysis::WaitState& state : stage.analysis.split.wait_states_of({rank, call})) {
      if (state.reason == analysis::Reason::unknown) {
        lay(state.range, theme.of(Category::unknown), family, density);
      } else if (state.reason != analysis::Reason::other_messages) {
        const bool late = analysis::is_late_peer(state.reason);
        lay(state.range, theme.of(late ? lateness_in(category) : Category::stalled), family,
            density);
      }
    }
  }
  return greens;
}

TEST(BruteForce, EachPixelHasTheColourOfItsShareOfTime) {
  for_random_views([](Stage& stage, std::mt19937& /*random*/) {
    // Rows this thin have no separators or hairlines, and these two merge into one.
    stage.view.opened.clear();
    stage.view.fit_rows = true;
    stage.surface.size.height += 2 - stage.layout().plot().height();
    const Strip strip = all_of<Strip>(stage.draw()).back();
    RC_ASSERT(strip.cells.size() == 1000U);
    const std::array exact{exact_greens(stage, Rank(0)), exact_greens(stage, Rank(1))};

    // Drawing a block of calls as one shifts colour by under two pixels, so the running sum of the
    // errors stays small.
    double drift = 0;
    for (std::size_t x = 0; x < 1000; ++x) {
      const double error = strip.cells[x].green() - (exact[0][x] + exact[1][x]) / 2;
      drift += std::abs(error) <= 0.51 ? 0 : error;
      RC_ASSERT(std::abs(drift) < 120);
    }
  });
}

TEST(BruteForce, AWalkCoversEachItemInViewOnceWithItsTime) {
  for_random_views([](Stage& stage, std::mt19937& random) {
    const ProcessId id(random() % 2);
    const BlockTree& tree = stage.index.of(id).threads.front().calls;
    const auto track = [&] { return stage.index.calls_of(id, ThreadId(0)); };
    const Duration grain = stage.view.time.length() / static_cast<int>(1 + random() % 2000);
    std::vector<int> visits(track().size());
    tree.walk(
        track(), stage.view.time, grain, [&](std::size_t item, TimeRange) { ++visits[item]; },
        [&](const Block& block, ItemRange items) {
          RC_ASSERT(block.range.length() <= grain);
          Totals totals{};
          for (std::size_t item = items.first; item < items.last; ++item) {
            ++visits[item];
            track().add_time(item, totals);
          }
          for (std::size_t slot = 0; slot < category_count; ++slot) {
            const double share =
                totals[slot] / std::max(1.0, static_cast<double>(block.range.length().count()));
            RC_ASSERT(std::abs(block.shares[slot] - share * Block::whole) <= 1.001);
          }
        });
    const ItemRange found = tree.overlapping(track(), stage.view.time);
    for (std::size_t item = 0; item < visits.size(); ++item) {
      const TimeRange range = track().range(item);
      const bool in_view = range.end >= stage.view.time.begin && range.begin <= stage.view.time.end;
      RC_ASSERT(visits[item] <= 1 && visits[item] >= (in_view ? 1 : 0));
      RC_ASSERT(in_view == (item >= found.first && item < found.last));
    }
  });
}

Duration distance(TimeRange range, Time time) {
  return std::max({Duration::zero(), range.begin - time, time - range.end});
}

TEST(BruteForce, PickingFindsTheNearestCallOrTheGap) {
  for_random_views([](Stage& stage, std::mt19937& random) {
    stage.view.arrows = false;
    const Layout layout = stage.layout();
    for (int attempt = 0; attempt < 10; ++attempt) {
      const Rank rank(random() % 2);
      const Calls& calls = stage.trace.ranks[rank].calls;
      const Point point{uniform(random, layout.plot().left, layout.plot().right),
                        layout.box_of({rank, CallId(0)})->middle().y};
      const Time time = layout.scale().time_at(point.x);
      Duration least = Duration::max();
      for (const CallId call : calls.ids()) {
        least = std::min(least, distance(calls.range(call), time));
      }
      const Item item = pick(layout, point);
      if (least <= layout.scale().duration_of(pick_reach)) {
        RC_ASSERT(std::get<CallRef>(item).rank == rank);
        RC_ASSERT(distance(calls.range(std::get<CallRef>(item).id), time) == least);
      } else if (stage.trace.ranks[rank].recorded.contains(time)) {
        RC_ASSERT(distance(std::get<Span>(item).range, time) == Duration::zero());
        for (const CallId call : calls.ids()) {
          RC_ASSERT(calls.range(call).overlap(std::get<Span>(item).range) == Duration::zero());
        }
      }
    }
  });
}

TEST(BruteForce, EveryRequestInViewIsPickedOnItsOwnLane) {
  for_random_views([](Stage& stage, std::mt19937& random) {
    const Layout layout = stage.layout();
    const Rank rank(random() % 2);
    const Process& process = stage.trace.ranks[rank];
    for (const RequestId id : process.requests.ids()) {
      const Time middle = (process.posted(id) + process.reported(id)) / 2;
      if (stage.view.time.begin < middle && middle < stage.view.time.end) {
        const Item item = pick(layout, {layout.scale().x_of(middle), *layout.y_of({rank, id})});
        RC_ASSERT(item == Item(RequestRef{rank, id}));
      }
    }
  });
}

TEST(BruteForce, EveryMessageInViewIsInOneArrowUnlessTheFrameSaysOtherwise) {
  for_random_views([](Stage& stage, std::mt19937& /*random*/) {
    const Arrows arrows = arrows_in_view(stage.layout());
    const Scene scene = stage.draw();
    RC_ASSERT((says(scene, "awaited for over") || says(scene, "Zoom in for arrows")) ==
              arrows.least_wait.has_value());
    std::multiset<RequestId> drawn;
    std::size_t messages = 0;
    for (const Arrow& arrow : arrows.arrows) {
      drawn.insert(arrow.receive.id);
      messages += arrow.messages;
    }
    RC_ASSERT(says(scene, "is a bundle") == (messages > drawn.size()));
    const Process& receiver = stage.trace.ranks[Rank(1)];
    std::size_t all = 0;
    for (const RequestId id : receiver.requests.ids()) {
      const bool in_view = receiver.requests.completed[id] >= stage.view.time.begin &&
                           stage.trace.ranks[Rank(0)].posted(id) <= stage.view.time.end;
      RC_ASSERT(drawn.count(id) <= (in_view ? 1U : 0U));
      all += in_view ? 1 : 0;
    }
    RC_ASSERT(arrows.least_wait.has_value() || says(scene, "that arrive in view") ||
              messages == all);
  });
}

TEST(BruteForce, TheArrivalCurveCountsTheReceivesInItsRange) {
  for_random_views([](Stage& stage, std::mt19937& /*random*/) {
    const TimeRange range = stage.view.time;
    const Process& receiver = stage.trace.ranks[Rank(1)];
    std::array<std::uint32_t, 3> counts{};
    for (const RequestId id : receiver.requests.ids()) {
      if (receiver.reported(id) >= range.begin && receiver.posted(id) <= range.end) {
        counts[0] += 1;
        counts[1] += receiver.requests.completed[id] <= range.end ? 1 : 0;
        counts[2] += receiver.reported(id) <= range.end ? 1 : 0;
      }
    }
    const ArrivalCurve curve = count_arrivals(stage.index, Rank(1), range);
    RC_ASSERT((std::array{curve.receives, curve.completed.back(), curve.reported.back()}) ==
              counts);
  });
}

TEST(Cost, AWalkVisitsAFewPiecesForEachPixelHoweverManyCallsThereAre) {
  const Stage stage(synthetic::halo_run(3, 20'000));
  const CallTrack track = stage.index.calls_of(ProcessId(0), ThreadId(0));
  for (int zoom = 0; zoom < 16; ++zoom) {
    const TimeRange range =
        zoomed(stage.index.bounds(), stage.trace.duration / 2, std::exp2(-zoom));
    std::size_t pieces = 0;
    const auto count = [&pieces](const auto&, const auto&) { ++pieces; };
    stage.index.of(ProcessId(0))
        .threads.front()
        .calls.walk(track, range, range.length() / 500, count, count);
    EXPECT_LE(pieces, 8 * 500U) << "at zoom " << zoom;
  }
}

}  // namespace
}  // namespace landfall::scene
