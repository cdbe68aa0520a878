// Which messages get an arrow, and where it runs.
#include "scene/arrows.hpp"

#include <gtest/gtest.h>

#include "tests/support/halo_run.hpp"
#include "tests/unit/scene/stage.hpp"

namespace landfall::scene {
namespace {

using namespace model;
using namespace std::chrono_literals;

constexpr RequestRef the_receive{Rank(1), RequestId(0)};

/// Rank 0 is done sending to the last rank by 2 ms, which starts to receive only at 8 ms.
Trace eager_send(int ranks) {
  synthetic::TraceBuilder builder(ranks);
  builder[0].until(1ms).send({.peer = ranks - 1}, 2ms);
  builder[ranks - 1].until(8ms).recv({.peer = 0}, 9ms);
  return builder.finish();
}

TEST(Arrows, EndAtTheCompletionOrOnRequestAtTheReport) {
  Stage stage(barrier_trace(Timing::exact));
  EXPECT_DOUBLE_EQ(arrow_of(stage.layout(), the_receive)->to.x, stage.layout().scale().x_of(2ms));
  stage.view.arrow_end = ArrowEnd::reported;
  EXPECT_DOUBLE_EQ(arrow_of(stage.layout(), the_receive)->to.x, stage.layout().scale().x_of(8ms));
}

TEST(Arrows, CrossAViewInWhichNeitherRequestIsAlive) {
  Stage stage(eager_send(2));
  stage.view.time = {4ms, 5ms};
  const Layout layout = stage.layout();
  const Arrows arrows = arrows_in_view(layout);
  ASSERT_EQ(arrows.arrows.size(), 1U);
  EXPECT_DOUBLE_EQ(arrows.arrows[0].from.x, layout.plot().left);
  EXPECT_DOUBLE_EQ(arrows.arrows[0].to.x, layout.plot().right);
}

TEST(Arrows, AreDrawnWhileEitherRankIsOnTheScreen) {
  Stage stage(eager_send(200));
  stage.view = {.time = {4ms, 5ms}};
  for (const auto& [scroll, count] : {std::pair(0.0, 1U), {1000, 0}, {1e6, 1}}) {
    stage.view.scroll = scroll;
    EXPECT_EQ(arrows_in_view(stage.layout()).arrows.size(), count) << "at " << scroll;
  }
}

TEST(Arrows, AreThinnedOutByAsMuchAsTheFrameSays) {
  const Stage stage(synthetic::halo_run(8, 1000));
  const Arrows arrows = arrows_in_view(stage.layout());
  EXPECT_LE(arrows.arrows.size(), 160U);
  EXPECT_NEAR(static_cast<double>(arrows.arrows.size() * arrows.stride), 16'000, 4'000);
  std::set<std::pair<Rank, Rank>> pairs;
  for (const Arrow& arrow : arrows.arrows) {
    pairs.emplace(partner_of(stage.index, arrow.receive).rank, arrow.receive.rank);
  }
  EXPECT_GE(pairs.size(), 14U) << "of the ring's 16 pairs";
}

TEST(Arrows, AreSaidToEndAtTheCompletionOnlyIfAllOfThemDo) {
  Trace trace = barrier_trace(Timing::exact);
  EXPECT_TRUE(says(Stage(trace).draw(), "where messages really completed"));
  trace.ranks[Rank(1)].requests.traits[RequestId(0)].timing = Timing::reported;
  EXPECT_TRUE(says(Stage(trace).draw(), "at the latest time"));
}

}  // namespace
}  // namespace landfall::scene
