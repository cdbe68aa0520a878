// The charts of steps and ranks, and the call tree.
#include "report/charts.hpp"

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include "scene/steps.hpp"
#include "tests/support/halo_run.hpp"
#include "tests/support/sampled_run.hpp"
#include "tests/unit/scene/stage.hpp"

namespace landfall::scene {
namespace {

using namespace model;
using namespace std::chrono_literals;
using report::RankOrder;
using report::TreeDirection;
using testing::ElementsAre;

constexpr Size panel{1200, 200};

std::vector<std::string> lines_of(const report::CallTree& tree, std::size_t count) {
  std::vector<std::string> lines;
  for (const auto& [id, depth] : report::heaviest_nodes(tree, count)) {
    lines.push_back(std::string(depth, ' ') + tree[id].label + ' ' +
                    std::to_string(tree[id].sides[0].parts.total() / 1ms));
  }
  return lines;
}

TEST(StepChart, DividesEachStepIntoTheMeansOfItsRanks) {
  const Stage stage(synthetic::solver_run());
  const BarChart chart = report::chart_of_steps(stage.index);
  ASSERT_EQ(chart.bars.size(), 12);
  const TimeParts& slowest = chart.bars[7].parts;
  EXPECT_EQ(slowest[TimePart::computing], 35ms);
  EXPECT_EQ(slowest.waiting(), 25ms);
  EXPECT_EQ(slowest.mpi_work(), 2ms);
  EXPECT_TRUE(says(chart.draw(panel, light_theme()), "slowest: 8, 62 ms"));
}

TEST(StepChart, OfVeryManyStepsStillHasTheSlowestToClickOn) {
  const Stage stage(synthetic::halo_run(3, 20'000));
  const BarChart chart = report::chart_of_steps(stage.index);
  bool found = false;
  for (int x = 0; x < 300; ++x) {
    const Bar* const bar = chart.bar_at({300, 200}, {x + 0.5, 100});
    found |= bar != nullptr && bar->key == slowest_step(stage.index);
  }
  EXPECT_TRUE(found);
}

TEST(RankChart, AmongThousandsOfRanksOneThatDiffersHasABarOfItsOwn) {
  synthetic::TraceBuilder builder(4096);
  builder.place(1024, 1024);
  for (int rank = 0; rank < 4096; ++rank) {
    builder[rank].call("MPI_Init", 1ms).compute(rank == 2777 ? 9ms : rank == 901 ? 1ms : 5ms);
    builder[rank].barrier(11ms).call("MPI_Finalize", 12ms);
  }
  const Stage stage(builder.finish());
  const BarChart chart =
      report::chart_of_ranks(stage.index, all_time, report::default_rank_order(stage.index));
  std::set<std::size_t> drawn;
  for (int x = 0; x < panel.width; ++x) {
    if (const Bar* const bar = chart.bar_at(panel, {x + 0.5, 100})) {
      drawn.insert(bar->key);
    }
  }
  EXPECT_TRUE(drawn.contains(2777) && drawn.contains(901));
  const Scene scene = chart.draw(panel, light_theme());
  EXPECT_TRUE(says(scene, "node0") && says(scene, "node3") && says(scene, "least typical"));

  const auto first_by = [&](RankOrder order) {
    return report::chart_of_ranks(stage.index, all_time, order).bars.front().key;
  };
  EXPECT_EQ(first_by({.sorting = RankOrder::Sorting::computing}), 2777);
  EXPECT_EQ(first_by({.sorting = RankOrder::Sorting::waiting}), 901);
  EXPECT_EQ(first_by({RankOrder::Grouping::host, RankOrder::Sorting::computing}), 0);
}

TEST(CallTree, OfOneStepReadsFromTheTopDownAndFromTheBottomUp) {
  const Stage stage(synthetic::solver_run());
  const report::TreeSide side =
      report::tree_side(stage.index, report::times_in(stage.index, {steps_of(stage.index)[7]}));
  EXPECT_THAT(lines_of(report::build_call_tree({&side, 1}, TreeDirection::top_down), 4),
              ElementsAre("main › solve at app.c:5 62", " ~ smooth at app.c:11 35",
                          " dot at app.c:12 26", "  MPI_Allreduce at app.c:40 26"));
  EXPECT_THAT(lines_of(report::build_call_tree({&side, 1}, TreeDirection::bottom_up), 5),
              ElementsAre("~ smooth 35", " solve at app.c:11 35", "  main at app.c:5 35",
                          "MPI_Allreduce 26", " dot at app.c:40 26"));
}

TEST(CallTree, GivesTheSampledFunctionTheStretchesThatWereTooShortForASample) {
  synthetic::SampledRun run(1);
  run.builder[0].path("main:1").call("MPI_Init", 1ms);
  for (int place = 0; place < 100; ++place) {
    run.run(0, "dgemm", place % 10 == 0 ? 600us : 400us).path("main:" + std::to_string(2 + place));
    run.builder[0].barrier(run.builder[0].now());
  }
  const Stage stage(run.finish());
  const report::TreeSide side = report::tree_side(stage.index, report::times_in(stage.index, {}));
  EXPECT_THAT(lines_of(report::build_call_tree({&side, 1}, TreeDirection::bottom_up), 1),
              ElementsAre("~ dgemm 42"));
}

TEST(CallTree, TakesTheTimeOutsideMpiFromAnotherToolsRegions) {
  synthetic::TraceBuilder builder(1);
  builder[0].path("main").call("MPI_Init", 10ms).until(50ms).path("main > solve").barrier(55ms);
  builder[0].until(100ms).path("main").call("MPI_Finalize", 110ms);
  Trace trace = builder.finish();
  const auto region = [&trace](const char* name) { return trace.definitions.regions.add({name}); };
  trace.ranks[Rank(0)].threads.front().levels = {{{0ms}, {110ms}, {region("main")}},
                                                 {{20ms}, {90ms}, {region("solve")}},
                                                 {{60ms}, {85ms}, {region("smooth")}}};
  trace.ranks[Rank(0)].threads.front().is_instrumented = true;
  const Stage stage(std::move(trace));
  const report::TreeSide side = report::tree_side(stage.index, report::times_in(stage.index, {}));
  EXPECT_THAT(lines_of(report::build_call_tree({&side, 1}, TreeDirection::top_down), 9),
              ElementsAre("main 90", " solve 70", "  smooth 25", "  MPI_Barrier 5"));
}

TEST(CallTree, GivesCodeWithoutSymbolsTheNameOfItsModule) {
  synthetic::SampledRun run(1);
  const Site nameless{.module = "/bin/app", .offset = 16};
  run.builder[0].path(std::vector{nameless, nameless}).call("MPI_Init", 1ms);
  run.run(0, std::vector{nameless}, 20ms).call("MPI_Finalize", 22ms);
  const Stage stage(run.finish());
  const report::TreeSide side = report::tree_side(stage.index, report::times_in(stage.index, {}));
  EXPECT_THAT(lines_of(report::build_call_tree({&side, 1}, TreeDirection::top_down), 9),
              ElementsAre("~ app (no symbol) 20"));
}

TEST(CallTree, BothDirectionsHoldAllOfTheTime) {
  for (std::uint32_t seed = 0; seed < 10; ++seed) {
    const Stage stage(random_trace(seed, 40));
    const report::TreeSide side = report::tree_side(stage.index, report::times_in(stage.index, {}));
    for (const TreeDirection direction : {TreeDirection::top_down, TreeDirection::bottom_up}) {
      const report::CallTree tree = report::build_call_tree({&side, 1}, direction);
      Duration sum{};
      for (const report::CallTreeId child : tree.front().children) {
        sum += tree[child].sides[0].parts.total();
      }
      EXPECT_NEAR(in_seconds(sum), in_seconds(side.tree.front().time()) / 2, 1e-6) << seed;
    }
  }
}

TEST(CallTree, OfTwoRunsMatchesFunctionsByNameAndLeadsWithTheLargestChange) {
  const Stage a(synthetic::solver_run());
  const Stage b(synthetic::solver_run(2));
  const std::array sides{report::tree_side(a.index, report::times_in(a.index, {})),
                         report::tree_side(b.index, report::times_in(b.index, {}))};
  const report::CallTree tree = report::build_call_tree(sides, TreeDirection::bottom_up);
  const report::CallTreeNode& first = tree[tree.front().children.front()];
  EXPECT_EQ(first.function, "smooth");
  EXPECT_EQ(first.sides[0].parts.total(), 255ms);
  EXPECT_EQ(first.sides[1].parts.total(), 510ms);
}

TEST(CallTree, OfTwoRunsIsNotUpsetByLinesThatHaveMoved) {
  const Stage a(synthetic::solver_run());
  Trace edited = synthetic::solver_run();
  for (Site& site : edited.definitions.sites) {
    ++site.line;
  }
  const Stage b(std::move(edited));
  const std::array sides{report::tree_side(a.index, report::times_in(a.index, {})),
                         report::tree_side(b.index, report::times_in(b.index, {}))};
  for (const auto& node : report::build_call_tree(sides, TreeDirection::top_down)) {
    EXPECT_EQ(report::weight_of(node, 2), 0s) << node.label;
  }
}

TEST(CallTree, TakesItsMeansOverTheRanksThatHaveARecord) {
  synthetic::TraceBuilder builder(4);
  builder[0].call("MPI_Init", 1ms).compute(8ms).call("MPI_Finalize", 10ms);
  const Stage stage(builder.finish());
  const report::TreeSide side = report::tree_side(stage.index, report::times_in(stage.index, {}));
  EXPECT_EQ(
      report::build_call_tree({&side, 1}, TreeDirection::top_down).front().sides[0].parts.total(),
      8ms);
}

}  // namespace
}  // namespace landfall::scene
