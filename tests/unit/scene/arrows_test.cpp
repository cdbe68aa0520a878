// Which messages get an arrow, and where it runs.
#include "scene/arrows.hpp"

#include <gtest/gtest.h>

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

TEST(Arrows, OfTooManyMessagesAreThoseThatWereAwaitedMuchLongerThanTheRest) {
  const auto arrows_with_waits = [](Duration usual, Duration rare) {
    synthetic::TraceBuilder builder(4);
    for (int message = 0; message < 3000; ++message) {
      builder[2].compute(10us).send({.peer = 3}, builder[2].now() + 1us);
      builder[3].recv({.peer = 2}, builder[2].now());
    }
    for (int message = 0; message < 60; ++message) {
      builder[0]
          .compute(message % 20 == 7 ? rare : usual)
          .send({.peer = 1}, builder[0].now() + 1us);
      builder[1].recv({.peer = 0}, builder[0].now());
    }
    const Stage stage(builder.finish());
    std::set<RequestRef> receives;
    for (const Arrow& arrow : arrows_in_view(stage.layout()).arrows) {
      receives.insert(arrow.receive);
    }
    return receives;
  };
  EXPECT_EQ(arrows_with_waits(1ms, 5ms),
            (std::set<RequestRef>{
                {Rank(1), RequestId(7)}, {Rank(1), RequestId(27)}, {Rank(1), RequestId(47)}}));
  EXPECT_TRUE(arrows_with_waits(1ms, 1100us).empty());
}

TEST(Arrows, ThatLeaveAHostTogetherForOneRankAreABundle) {
  synthetic::TraceBuilder builder(256);
  builder.place(16, 16);
  for (int rank = 1; rank < 256; ++rank) {
    builder[rank].until(1ms).send({.peer = 0}, 1010us);
    builder[0].recv({.peer = rank}, 2ms + rank * 10us);
  }
  const Stage stage(builder.finish());
  const Arrows arrows = arrows_in_view(stage.layout());
  ASSERT_EQ(arrows.arrows.size(), 15U);
  for (const Arrow& arrow : arrows.arrows) {
    EXPECT_EQ(arrow.messages, 16U);
  }
  EXPECT_TRUE(says(stage.draw(), "within a row have no arrows"));
}

TEST(Arrows, AreSaidToEndAtTheCompletionOnlyIfAllOfThemDo) {
  Trace trace = barrier_trace(Timing::exact);
  EXPECT_TRUE(says(Stage(trace).draw(), "where messages really completed"));
  trace.ranks[Rank(1)].requests.traits[RequestId(0)].timing = Timing::reported;
  EXPECT_TRUE(says(Stage(trace).draw(), "at the latest time"));
}

}  // namespace
}  // namespace landfall::scene
