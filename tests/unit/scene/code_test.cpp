// The flame chart, the gaps between calls, and the steps.
#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <random>

#include "report/text/item_description.hpp"
#include "scene/pick.hpp"
#include "scene/steps.hpp"
#include "scene/time_parts.hpp"
#include "tests/support/halo_run.hpp"
#include "tests/support/sampled_run.hpp"
#include "tests/unit/scene/stage.hpp"

namespace landfall::scene {
namespace {

using namespace model;
using namespace std::chrono_literals;
using testing::AllOf;
using testing::HasSubstr;

Point in_flame(const Stage& stage, std::size_t rank, std::size_t level, Time time) {
  const Layout layout = stage.layout();
  const std::vector<Band> bands = layout.bands_of(*layout.row_of(ProcessId(rank)));
  const auto code = std::ranges::find(bands, Band::Kind::code, &Band::kind);
  return {layout.scale().x_of(time), level_box(bands.at(code - bands.begin()), level).middle().y};
}

/// The functions at a moment, from the top of the chart down.
std::string stack_at(const Stage& stage, std::size_t rank, Time time) {
  std::string stack;
  for (std::size_t level = 0; level < stage.index.code().levels(); ++level) {
    const Item item = pick(stage.layout(), in_flame(stage, rank, level, time));
    stack += is_something(item) ? function_of(stage.index, item) + ';' : "";
  }
  return stack;
}

std::string text_of(const report::Description& description) {
  std::string text = description.title;
  for (const report::Detail& detail : description.details) {
    text += '\n' + detail.name + ": " + detail.value;
  }
  return text;
}

/// The first step: the barrier ends at 21 ms, and rank 1 joins the reduction at 51.
struct Flame : testing::Test {
  Flame() { stage.view.time = {19ms, 54ms}; }

  Stage stage{synthetic::solver_run()};
};

TEST_F(Flame, HasTheCallsPathsAndTheSamplesUnderWhatWasRunning) {
  EXPECT_EQ(stack_at(stage, 0, 25ms), "main;solve;smooth;");
  EXPECT_EQ(stack_at(stage, 0, 40ms), "main;solve;dot;");
  EXPECT_EQ(stack_at(stage, 1, 40ms), "main;solve;smooth;");
  EXPECT_EQ(stack_at(stage, 1, 20500us), "main;solve;halo;");
  const Scene scene = stage.draw();
  EXPECT_TRUE(says(scene, "solve") && says(scene, "~ smooth") && says(scene, "dot"));
  stage.view.time = {20ms, 21ms};
  EXPECT_TRUE(says(stage.draw(), "halo › wrapper"));
}

TEST_F(Flame, ABarIsAsLongAsItsFunctionRunsAndLeadsToItsLine) {
  const Item solve = pick(stage.layout(), in_flame(stage, 0, 1, 40ms));
  EXPECT_EQ(range_of(stage.index, solve), (TimeRange{20ms, 52ms}));
  const report::Description description = report::describe(stage.index, solve);
  EXPECT_EQ(stage.trace.definitions.sites[description.site].place(), "app.c:12");
  EXPECT_THAT(text_of(description),
              AllOf(HasSubstr("outside MPI: 10 ms"), HasSubstr("waiting in a collective: 20 ms"),
                    HasSubstr("10 samples: 100% in smooth")));
}

TEST_F(Flame, AGapGivesTheCallsAroundItWhatRanAndTheTimeWithoutACpu) {
  stage.trace.ranks[Rank(1)].threads.front().scheduler = {{21ms},
                                                          {.time = 51ms, .run_queue_wait = 6ms}};
  const Item gap = item_at(stage.index, ProcessId(1), ThreadId(0), 30ms);
  EXPECT_EQ(range_of(stage.index, gap), (TimeRange{21ms, 51ms}));
  EXPECT_THAT(text_of(report::describe(stage.index, gap)),
              AllOf(HasSubstr("after: MPI_Barrier"), HasSubstr("before: MPI_Allreduce"),
                    HasSubstr("under: solve"), HasSubstr("30 samples: 100% in smooth"),
                    HasSubstr("without a CPU: about 6 ms")));
  EXPECT_EQ(neighbour(stage.index, gap, Direction::forward), Item(CallRef{Rank(1), CallId(2)}));
}

TEST(FlameOfShortGaps, OneWithoutASampleHasWhatItsLikeUsuallyRun) {
  const Stage stage(synthetic::halo_run(3, 1000, true));
  const Calls& calls = stage.trace.ranks[Rank(0)].calls;
  const Item gap = item_at(stage.index, ProcessId(0), ThreadId(0), calls.enter[CallId(7)] - 1us);
  EXPECT_THAT(text_of(report::describe(stage.index, gap)),
              AllOf(HasSubstr("samples: none here"), HasSubstr("in all such gaps: 100% stencil")));
}

TEST(GapInPython, IsLabelledWithTheLinesBetweenWhichItLies) {
  synthetic::TraceBuilder builder(1);
  for (const std::uint32_t line : {12U, 19U, 19U}) {
    builder[0].path({Site{"<module>", "/home/run.py", line, "", 0, SiteKind::python}});
    builder[0].barrier(builder[0].now() + 1us).compute(5ms);
  }
  const Scene scene = Stage(builder.finish()).draw();
  EXPECT_TRUE(says(scene, "between run.py:12 and run.py:19"));
  EXPECT_TRUE(says(scene, "between two calls at run.py:19"));
}

TEST(FlameOfALoop, NamesAFunctionThatIsLeftTooBrieflyToSee) {
  synthetic::TraceBuilder builder(1);
  for (int round = 0; round < 500; ++round) {
    builder[0].path("main:1 > solve:2").barrier(builder[0].now() + 1ms);
    builder[0].path("main:3 > check:4").barrier(builder[0].now() + 1us);
  }
  EXPECT_TRUE(says(Stage(builder.finish()).draw(), "solve"));
}

TEST(FlameOfAHungJob, KeepsTheLevelsOfTheWorkBeforeTheHang) {
  synthetic::TraceBuilder builder(1);
  builder[0].path("main:1 > a:2 > b:3").barrier(1ms).path("main:1 > a:4 > c:5").barrier(2ms);
  builder[0].path("main:9").barrier(never);
  EXPECT_EQ(Stage(builder.kill(600s)).index.code().levels(), 3);
}

TEST(FlameOfALongRun, TakesNoMoreShapesThanThatOfAShortOne) {
  const auto shapes_of = [](std::size_t rounds) {
    Stage stage(synthetic::halo_run(3, rounds, true));
    stage.view.opened = {ProcessId(0)};
    stage.view.arrows = false;
    return stage.draw().shapes.size();
  };
  EXPECT_LE(shapes_of(30'000), 2 * shapes_of(3000));
}

TEST(TimeParts, OfAnyRangeAreThoseOfItsCallsOneByOne) {
  for (std::uint32_t seed = 0; seed < 20; ++seed) {
    const Stage stage(random_trace(seed, 60));
    std::mt19937_64 random(seed);
    for (const Rank rank : stage.trace.ranks.ids()) {
      const TimeRange working = stage.analysis.efficiency.ranks[rank].working;
      const auto moment = [&] {
        return Time(
            std::uniform_int_distribution(working.begin.count(), working.end.count())(random));
      };
      const auto [begin, end] = std::minmax({moment(), moment()});
      analysis::Parts expected;
      for (const CallId id : stage.trace.ranks[rank].calls.ids()) {
        expected += stage.analysis.split.parts_of(stage.trace, {rank, id}, {begin, end});
      }
      const TimeParts parts = parts_within(stage.index, process_of(rank), {begin, end});
      const double tolerance = in_seconds(end - begin) / 5000;
      EXPECT_NEAR(in_seconds(parts.waiting()), in_seconds(expected.late_peer + expected.stalled),
                  tolerance)
          << seed;
      EXPECT_NEAR(in_seconds(parts.total() - parts[TimePart::computing]),
                  in_seconds(expected.total()), tolerance)
          << seed;
    }
  }
}

TEST(StepsInView, TheRulerNumbersEachOrOnlyRoundOnes) {
  Stage few(synthetic::solver_run());
  few.view = view_of_step(few.index, slowest_step(few.index), few.view);
  EXPECT_TRUE(says(few.draw(), "step 8 · 62 ms"));
  EXPECT_EQ(steps_of(few.index)[typical_step(few.index)].length(), 32ms);

  const Stage many(synthetic::halo_run(3, 3000));
  const Layout layout = many.layout();
  std::vector<std::string> numbers;
  for (const Label& label : all_of<Label>(many.draw())) {
    if (layout.step_ruler().contains(label.at)) {
      numbers.push_back(label.text);
    }
  }
  EXPECT_THAT(numbers, AllOf(testing::IsSupersetOf({"1", "200", "2800"}), testing::SizeIs(15)));
}

TEST(StepsInView, TwoRunsAreAsFarIntoTheStepOfTheSameNumber) {
  const Stage a(synthetic::solver_run());
  const Stage b(synthetic::solver_run(3));
  for (std::size_t step = 0; step < 12; ++step) {
    EXPECT_EQ(same_moment_by_step(a.index, b.index, steps_of(a.index)[step].middle()),
              steps_of(b.index)[step].middle());
  }
  EXPECT_EQ(same_moment_by_step(a.index, b.index, a.trace.duration), b.trace.duration);
}

TEST(Jumps, KeepTheTargetItsStepAndTheirOriginInView) {
  const Stage stage(synthetic::halo_run(3, 2000));
  const Calls& calls = stage.trace.ranks[Rank(1)].calls;
  std::mt19937 random(1);
  for (int turn = 0; turn < 300; ++turn) {
    const auto any_call = [&] {
      return calls.range(CallId(100 + random() % (calls.size() - 200)));
    };
    const TimeRange target = any_call();
    const TimeRange origin = any_call();
    const TimeRange visible = padded(origin, std::exp2(random() % 20));
    const TimeRange step = steps_of(stage.index)[step_at(stage.index, target.begin).value_or(0)];

    const TimeRange shown = range_to_show(stage.index, ProcessId(1), target, visible);
    EXPECT_EQ(hull(shown, target), shown);
    EXPECT_GE(shown.length(), std::min(visible.length(), step.length()));
    EXPECT_EQ(range_to_show(stage.index, ProcessId(1), target, shown), shown);
    const TimeRange both = range_to_show(stage.index, ProcessId(1), target, visible, origin);
    EXPECT_EQ(hull(both, hull(target, origin)), both);
  }
}

/// Rank 0 sleeps for 100 ms, or else works, while rank 1 works.
Trace master_and_worker(Sample::Activity of_master) {
  synthetic::SampledRun run(2);
  run.builder[0].call("MPI_Init", 1ms);
  run.builder[1].call("MPI_Init", 1ms);
  run.spend(0, {.activity = of_master, .is_asleep = of_master == Sample::Activity::asleep}, 100ms);
  run.run(1, "work", 100ms);
  for (const int rank : {0, 1}) {
    run.builder[rank].call("MPI_Finalize", 102ms);
  }
  return run.finish();
}

Color middle_of_row(Stage& stage, std::size_t row) {
  const Layout layout = stage.layout();
  const Point point = layout.bands_of(layout.visible_rows()[row]).front().box.middle();
  const Scene scene = stage.draw();
  for (const Strip& strip : all_of<Strip>(scene)) {
    if (strip.box.contains(point)) {
      return strip.cells[strip.cells.size() / 2];
    }
  }
  return {};
}

TEST(Code, ASleepingRankIsPalerThanOneThatComputes) {
  Stage stage(master_and_worker(Sample::Activity::asleep));
  stage.view.opened.clear();
  const Scene scene = stage.draw();
  EXPECT_EQ(middle_of_row(stage, 0), light_theme().asleep());
  EXPECT_EQ(middle_of_row(stage, 1), light_theme().compute);
  EXPECT_TRUE(says(scene, "asleep"));
  EXPECT_FALSE(says(Stage(master_and_worker(Sample::Activity::program)).draw(), "asleep"));
}

TEST(Code, SleepBetweenPollsShowsWithoutSamples) {
  synthetic::TraceBuilder builder(2);
  for (const int rank : {0, 1}) {
    synthetic::ThreadBuilder& thread = builder[rank].call("MPI_Init", 1ms);
    const auto read_scheduler = [&] {
      thread.sample({.time = thread.now(), .cpu_time = rank == 0 ? Time() : thread.now()});
    };
    read_scheduler();
    for (int poll = 0; poll < 9; ++poll) {
      thread.compute(10ms).call("MPI_Iprobe", thread.now() + 1us);
    }
    read_scheduler();
    thread.call("MPI_Finalize", thread.now() + 1ms);
  }
  Stage stage(builder.finish());
  stage.view.opened.clear();
  EXPECT_EQ(middle_of_row(stage, 0), light_theme().asleep());
  EXPECT_EQ(middle_of_row(stage, 1), light_theme().compute);
}

TEST(Code, TheNoteOnSamplesIsLeftOutWhereNoneIsInView) {
  Stage stage(master_and_worker(Sample::Activity::program));
  EXPECT_TRUE(says(stage.draw(), "are samples"));
  for (Process& process : stage.trace.ranks) {
    process.threads.front().samples.clear();
  }
  EXPECT_FALSE(says(stage.draw(), "are samples"));
}

}  // namespace
}  // namespace landfall::scene
