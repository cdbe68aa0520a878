#include "analysis/steps/steps.hpp"

#include <random>

#include "report/text/steps.hpp"
#include "tests/unit/analysis/scenario.hpp"

namespace landfall::analysis {
namespace {

/// One rank's program, as the paths of its calls.
class Program {
 public:
  Program() { call("main:1", 0ms, "MPI_Init"); }

  void call(const std::string& path, Duration before = 1ms, const char* name = "MPI_Barrier") {
    builder[0].compute(before).path(path).call(name, builder[0].now() + 10us);
  }

  void solve(int iterations) {
    for (int iteration = 0; iteration < iterations; ++iteration) {
      call("main:12 > solve:30 > halo:50", 100us, "MPI_Sendrecv");
      call("main:12 > solve:31", 100us, "MPI_Allreduce");
    }
  }

  Trace finish() {
    call("main:99", 1ms, "MPI_Finalize");
    return builder.finish();
  }

  TraceBuilder builder{1};
};

Steps steps_of(const Trace& trace, const StepChoice& choice = {}) {
  const std::optional<Steps> steps = find_steps(trace, choice);
  return steps ? *steps : Steps();
}

TEST(Steps, AreTheLoopAroundASolverAndNotItsIterationsOrTheOutput) {
  for (std::uint32_t seed = 0; seed < 100; ++seed) {
    SCOPED_TRACE(seed);
    std::mt19937 random(seed);
    const auto between = [&](int least, int most) {
      return std::uniform_int_distribution(least, most)(random);
    };
    const int count = between(20, 200);
    const int stages = between(1, 4);
    const int output_period = between(5, 19);
    const bool has_solver = seed % 2 == 0;
    Program program;
    for (int field = between(0, 40); field > 0; --field) {
      program.call("main:3 > read_input:70", 20us, "MPI_Bcast");
    }
    for (int step = 1; step <= count; ++step) {
      program.call("main:10 > time_step:20", 1ms, "MPI_Allreduce");
      for (int stage = 0; stage < stages; ++stage) {
        program.call("main:11 > advance:40 > halo:50", 1ms, "MPI_Sendrecv");
      }
      program.solve(has_solver ? between(3, 25) : 0);
      if (step % output_period == 0) {
        program.call("main:14 > output:60", 2ms, "MPI_Gather");
      }
    }
    EXPECT_EQ(steps_of(program.finish()).count, count);
  }
}

TEST(Steps, AreFoundWhereABusyMachineHoldsManyOfThemUp) {
  for (std::uint32_t seed = 0; seed < 20; ++seed) {
    SCOPED_TRACE(seed);
    std::mt19937 random(seed);
    Program program;
    for (int step = 1; step <= 600; ++step) {
      const Duration without_cpu =
          random() % 4 == 0 ? 4ms * std::uniform_int_distribution(1, 2)(random) : 0ms;
      program.call("main:10 > advance:40", 600us + without_cpu, "MPI_Sendrecv");
      if (step % 100 == 0) {
        program.call("main:14 > output:60", 1ms, "MPI_Gather");
      }
    }
    EXPECT_EQ(steps_of(program.finish()).count, 600);
  }
}

TEST(Steps, AFewIterationsWithWorkOfTheirOwnEncloseAFixedInnerLoop) {
  for (const auto& [own_work, count, other] : {std::tuple(40ms, 6, 342), {4ms, 342, 6}}) {
    Program program;
    for (int iteration = 0; iteration < 6; ++iteration) {
      for (int band = 0; band < 57; ++band) {
        program.call("main:10 > iterate:20 > transform:30", 1ms, "MPI_Alltoall");
      }
      program.call("main:11 > mix:40", own_work, "MPI_Allreduce");
    }
    const Trace trace = program.finish();
    const Steps steps = steps_of(trace);
    const OtherLoop offered = steps.other.value_or(OtherLoop());
    EXPECT_EQ(steps.count, count);
    EXPECT_EQ(offered.count, other);
    EXPECT_EQ(steps_of(trace, {.marker = offered.marker}).count, other);
  }
}

TEST(Steps, ALoopOfWaitsIsNoRuler) {
  Program program;
  for (int request = 0; request < 50; ++request) {
    program.call("main:10", 1ms, "MPI_Wait");
  }
  EXPECT_EQ(steps_of(program.finish()).count, 0);
}

TEST(Steps, ALoopConditionThatIsTestedOnceMoreAddsNone) {
  Program program;
  for (int step = 0; step <= 30; ++step) {
    for (int line = 100; step == 0 && line < 140; ++line) {
      program.call("main:9 > is_running:19 > start_output:" + std::to_string(line), 10us);
    }
    program.call("main:9 > is_running:20", 10us, "MPI_Allreduce");
    if (step < 30) {
      program.call("main:10 > advance:40");
      program.solve(3 + step % 7);
    }
  }
  EXPECT_EQ(steps_of(program.finish()).count, 30);
}

TEST(Steps, ARunWithoutALoopHasNone) {
  Program program;
  program.call("main:2", 100ms, "MPI_Bcast");
  program.call("main:3", 100ms, "MPI_Reduce");
  const Trace trace = program.finish();
  EXPECT_FALSE(find_steps(trace));
  EXPECT_THROW(find_steps(trace, {.range = StepRange{1, 1}}), NoSuchSteps);
}

TEST(Steps, AreNotMarkedByOneCallThatComesEveryFewMicroseconds) {
  const auto steps_with = [](Duration between) {
    Program program;
    for (int piece = 0; piece < 500; ++piece) {
      program.call("main:5 > write:8", between, "MPI_File_write_at");
    }
    return steps_of(program.finish()).count;
  };
  EXPECT_EQ(steps_with(1us), 0);
  EXPECT_EQ(steps_with(100us), 500);
}

TEST(Steps, HaveTheirMedianTheSlowestAndTheStartUpBeforeThem) {
  Program program;
  program.call("main:2", 50ms, "MPI_Bcast");
  for (int step = 1; step <= 40; ++step) {
    program.call("main:10 > advance:20", step == 31 ? 9990us : 1990us);
  }
  const Trace trace = program.finish();
  const Steps steps = steps_of(trace);
  EXPECT_EQ(steps.count, 40);
  EXPECT_EQ(steps.median, 2ms);
  EXPECT_EQ(steps.slowest.number, 31);
  EXPECT_EQ(steps.slowest.range.length(), 10ms);
  EXPECT_NEAR(ms(steps.range.begin), 50.02, 0.001);
  EXPECT_FALSE(steps.drift.value_or(Drift{.is_clear = true}).is_clear);
  EXPECT_THAT(report::marker_name(trace, steps.marker), HasSubstr("app.c:20"));
}

TEST(Steps, ThatGrowLongerHaveADrift) {
  Program program;
  for (int step = 0; step < 100; ++step) {
    program.call("main:10", 1ms + step * 10us);
  }
  const Drift drift = steps_of(program.finish()).drift.value_or(Drift());
  EXPECT_TRUE(drift.is_clear);
  EXPECT_NEAR(ms(drift.early), 1.13, 0.02);
  EXPECT_NEAR(ms(drift.late), 1.88, 0.02);
}

Trace ten_steps_with_a_solver() {
  Program program;
  for (int step = 1; step <= 10; ++step) {
    program.call("main:10 > time_step:20", 1ms, "MPI_Allreduce");
    program.solve(step + 2);
  }
  return program.finish();
}

TEST(Steps, AnotherMarkerCanBeNamedByFunctionOrLine) {
  const Trace trace = ten_steps_with_a_solver();
  EXPECT_EQ(steps_of(trace).count, 10);
  EXPECT_EQ(steps_of(trace, {"solve"}).count, 10);
  EXPECT_EQ(steps_of(trace, {"halo"}).count, 75);
  EXPECT_EQ(steps_of(trace, {"app.c:31"}).count, 75);
  EXPECT_THROW(find_steps(trace, {"app.c:3"}), NoSuchSteps);
}

TEST(Steps, AFunctionThatMayBeEnteredForEachOfItsCallsOffersThoseToo) {
  Program program;
  for (int step = 1; step <= 500; ++step) {
    program.call("main:10 > advance:40", 1ms, "MPI_Sendrecv");
    if (step % 100 == 0) {
      program.call("main:14 > output:60", 1ms, "MPI_Gather");
    }
  }
  const Trace trace = program.finish();
  const OtherLoop offered = steps_of(trace, {"advance"}).other.value_or(OtherLoop());
  EXPECT_EQ(offered.count, 500);
  EXPECT_EQ(steps_of(trace, {offered.marker}).count, 500);
  EXPECT_FALSE(steps_of(trace, {"output"}).other.has_value());
}

TEST(Steps, ARangeKeepsItsNumbersAndTimes) {
  const Trace trace = ten_steps_with_a_solver();
  const Steps all = steps_of(trace);
  const Steps some = steps_of(trace, {.range = StepRange{4, 6}});
  EXPECT_EQ(some.count, 3);
  EXPECT_EQ(some.slowest.number, 6);
  EXPECT_EQ(some.range, (TimeRange{all.ranges[3].begin, all.ranges[5].end}));
  EXPECT_THROW(find_steps(trace, {.range = StepRange{11, 11}}), NoSuchSteps);
}

TEST(Steps, OneThatAGapOrAKillCutsIsNotTheSlowest) {
  Program program;
  for (int step = 1; step <= 20; ++step) {
    program.call("main:10", step == 8 ? 500ms : step == 3 ? 2ms : 1ms);
  }
  program.builder[0].compute(1ms).call("MPI_Barrier", never);
  Trace trace = program.builder.kill(5s);
  trace.ranks[Rank(0)].recording_off = {{20ms, 500ms}};
  const Steps steps = steps_of(trace);
  EXPECT_EQ(steps.count, 21);
  EXPECT_EQ(steps.cut, 2);
  EXPECT_EQ(steps.slowest.number, 3);
}

/// Rank 0 hands out work, and worker r computes for r + 1 ms a task.
Trace master_and_workers() {
  TraceBuilder builder(4);
  for (int task = 1; task <= 12; ++task) {
    for (int worker = 1; worker < 4; ++worker) {
      builder[worker].path("main:8 > work:30").until(task * 5ms - (4 - worker) * 1ms);
      builder[worker].send({.peer = 0}, task * 5ms);
      builder[0].path("main:6 > dispatch:20").recv({.peer = worker}, task * 5ms);
    }
  }
  return builder.finish();
}

TEST(Roles, AMasterIsApartAndBalanceIsJudgedAmongItsWorkers) {
  const Trace trace = master_and_workers();
  const std::vector<Role> roles = analyse(trace).roles;
  ASSERT_EQ(roles.size(), 2);
  EXPECT_EQ(roles[0].ranks, ranks({1, 2, 3}));
  EXPECT_EQ(report::role_name(trace, roles, roles[0]), "work");
  EXPECT_NEAR(roles[0].pop.value_or(PopEfficiencies()).load_balance, 0.75, 0.02);
  EXPECT_EQ(roles[1].ranks, ranks({0}));
  EXPECT_EQ(report::role_name(trace, roles, roles[1]), "dispatch");
}

TEST(Roles, AnIdleOneTakesOnWorkWhereItWaitedWhereverItsOwnMicrosecondsLie) {
  for (const auto& [before_receive, before_reply] : {std::pair(9us, 1us), {1us, 9us}}) {
    TraceBuilder builder(2);
    initialise(builder, 2);
    for (int step = 1; step <= 20; ++step) {
      const Time sent = step * 50ms;
      builder[0].path("main:6 > serve:20").until(sent).send({.peer = 1}, sent);
      builder[1].path("main:8 > ask:30").compute(before_receive).recv({.peer = 0}, sent);
      builder[1].compute(before_reply).send({.peer = 0}, sent + before_reply);
      builder[0].recv({.peer = 1}, sent + before_reply);
    }
    const Trace trace = builder.finish();
    ASSERT_EQ(analyse(trace).roles.size(), 2);
    EXPECT_NEAR(ms(any_finding(trace, Kind::load_imbalance).gain.value_or(0ms)), 500, 5);
  }
}

TEST(Roles, RanksThatSendAndReceiveInOppositeOrderPlayOne) {
  TraceBuilder builder(2);
  for (int step = 1; step <= 10; ++step) {
    builder[0].until(step * 1ms).path("main:5 > swap:20").send({.peer = 1}, step * 1ms + 1us);
    builder[1].until(step * 1ms).path("main:5 > swap:23").recv({.peer = 0}, step * 1ms + 2us);
    builder[1].path("main:5 > swap:24").send({.peer = 0}, step * 1ms + 3us);
    builder[0].path("main:5 > swap:21").recv({.peer = 1}, step * 1ms + 4us);
  }
  EXPECT_THAT(analyse(builder.finish()).roles, IsEmpty());
}

}  // namespace
}  // namespace landfall::analysis
