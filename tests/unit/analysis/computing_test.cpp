#include "analysis/code/computing.hpp"

#include "report/text/time_tree.hpp"
#include "tests/support/random_run.hpp"
#include "tests/support/sampled_run.hpp"
#include "tests/unit/analysis/scenario.hpp"

namespace landfall::analysis {
namespace {

using Activity = Sample::Activity;
using synthetic::SampledRun;
using testing::Pair;

Computing computing_of(const Trace& trace, TimeRange range = all_time) {
  return sum_computing(trace, trace.local_ranks(), range);
}

std::vector<std::pair<std::string, double>> named(const Trace& trace, const Computing& computing) {
  std::vector<std::pair<std::string, double>> rows;
  for (const OccupationRow& row : computing.occupations) {
    rows.emplace_back(std::get<1>(key_of(trace.definitions, row.sum)), ms(row.sum.time));
  }
  return rows;
}

/// In each of five steps, rank 1 spends 40 ms longer than rank 0 on `extra`.
Trace uneven_steps(const std::function<void(SampledRun&)>& extra) {
  SampledRun run(2);
  for (const int rank : {0, 1}) {
    run.builder[rank].path("main:1").call("MPI_Init", 1ms).path("main:5");
  }
  for (int step = 0; step < 5; ++step) {
    run.run(0, "shared", 10ms);
    run.run(1, "shared", 10ms);
    extra(run);
    const Time end = run.builder[1].now() + 10us;
    run.builder[0].barrier(end);
    run.builder[1].barrier(end);
  }
  return run.finish();
}

TEST(Computing, SumsByFunctionRankAndStretch) {
  const Trace trace = uneven_steps([](SampledRun& run) { run.run(1, "extra", 40ms); });
  const Computing computing = computing_of(trace);
  EXPECT_THAT(named(trace, computing), ElementsAre(Pair("extra", 200), Pair("shared", 100)));
  EXPECT_EQ(computing.occupations[0].most_on, Rank(1));
  EXPECT_EQ(computing.occupations[1].most, 50ms);
  EXPECT_EQ(computing.ranks[Rank(0)].times.program, 50ms);
  ASSERT_EQ(computing.stretches.size(), 2U);
  EXPECT_EQ(computing.stretches[0].count, 8U);
  EXPECT_EQ(computing.stretches[0].time, 240ms);
  EXPECT_EQ(computing.stretches[0].profile.times.program, 240ms);

  EXPECT_THAT(named(trace, computing_of(trace, {5ms, 14ms})),
              ElementsAre(Pair("shared", 12), Pair("extra", 3)));
  EXPECT_EQ(analyse(trace).critical_path.profile.times.program, 250ms);
}

TEST(Computing, CodeFromSystemHeadersCountsForItsUser) {
  SampledRun run(1);
  const Site solve{.function = "solve", .file = "app.cpp", .line = 3};
  run.builder[0].call("MPI_Init", 1ms);
  run.run(0, {solve, {.function = "std::max", .file = "/usr/include/c++/12/algorithm"}}, 5ms);
  run.run(0, {solve, {.function = "kernel", .file = "app.cpp", .line = 9}}, 3ms);
  run.run(0, {Site{.module = "libblas.so", .offset = 16}}, 1ms);
  run.run(0, {Site{.module = "libblas.so", .offset = 32}}, 1ms).call("MPI_Finalize", 12ms);
  const Trace trace = run.finish();
  EXPECT_THAT(named(trace, computing_of(trace)),
              ElementsAre(Pair("solve", 5), Pair("kernel", 3), Pair("", 2)));
}

TEST(Computing, StretchesAndCallsAddUpToEachThreadsTime) {
  for (std::uint32_t seed = 0; seed < 60; ++seed) {
    const Trace trace = trace_of({seed});
    Duration expected{};
    for (const Process& process : trace.ranks) {
      for (const Thread& thread : process.threads) {
        const Calls& calls = process.calls;
        expected += calls.leave[thread.calls.last.previous()] - calls.enter[thread.calls.first];
        for (const CallId id : thread.calls) {
          expected -= calls.time_in_mpi(id, calls.range(id).length());
        }
        for (const TimeRange pause : thread.pauses) {
          expected -= pause.length();
        }
      }
    }
    EXPECT_EQ(computing_of(trace).time, expected) << "seed " << seed;
  }
}

/// The functions under which the stretch between two calls ran, if it has samples with these
/// stacks.
std::string callers_between(const std::string& from, const std::string& to,
                            const std::vector<std::string>& stacks) {
  SampledRun run(1);
  run.builder[0].path(from).barrier(1us);
  for (const std::string& stack : stacks) {
    run.run(0, stack, 5ms);
  }
  run.builder[0].compute(1ms).path(to).barrier(run.builder[0].now() + 1us);
  const Trace trace = run.finish();
  std::string names;
  for (const SiteId site : trace.definitions.frames(computing_of(trace).stretches.at(0).callers)) {
    names += (names.empty() ? "" : " ") + trace.definitions.sites[site].function;
  }
  return names;
}

TEST(Computing, AStretchRanUnderTheFunctionsThatItsCallsAndAllItsSamplesAreIn) {
  const std::string halo = "main:3 > solve:10 > halo:5";
  const std::string dot = "main:3 > solve:14 > dot:7";
  EXPECT_EQ(callers_between(halo, dot, {"main:3 > solve:12 > smooth:1"}), "main solve");
  EXPECT_EQ(callers_between(halo, dot, {"main:3 > solve:12", "main:4 > output:1"}), "main");
  EXPECT_EQ(callers_between(halo, halo, {"main:3 > solve:12"}), "main solve");
}

TEST(Computing, WithoutSamplesNoCallerIsGuessed) {
  EXPECT_EQ(callers_between("main:3 > solve:10 > halo:5", "main:3 > solve:14 > dot:7", {}), "main");
  EXPECT_EQ(callers_between("halo:20", "halo:22", {}), "");
}

TEST(Computing, TimeGoesToTheUsersFunctionAndThenToTheLibrarysEntry) {
  const auto native = [](const char* function, const char* module) {
    return Site{.function = function, .module = module};
  };
  const auto python = [](const char* function, const char* file) {
    return Site{function, file, 1, "python", 0, SiteKind::python};
  };
  SampledRun run(1);
  run.builder[0].call("MPI_Init", 1ms);
  run.run(0,
          {native("push", "/home/app"), native("sin", "/lib/libm.so.6"),
           native("reduce", "/lib/libm.so.6")},
          9ms);
  run.run(0,
          {python("scan", "/home/a.py"), python("solve", "/usr/lib/python3/dist-packages/s.py"),
           python("<lambda>", "/home/a.py")},
          5ms);
  run.run(0, {python("step", "/home/a.py"), native("kernel", "/home/ext.so")}, 3ms);
  run.builder[0].call("MPI_Finalize", 20ms);
  const Trace trace = run.finish();
  const Computing computing = computing_of(trace);
  EXPECT_THAT(named(trace, computing),
              ElementsAre(Pair("push", 9), Pair("scan", 5), Pair("step", 3)));
  std::vector<std::string> entries;
  for (const OccupationRow& row : computing.occupations) {
    entries.push_back(trace.definitions.sites[row.sum.library].function);
  }
  EXPECT_THAT(entries, ElementsAre("sin", "solve", "kernel"));
}

TEST(Computing, AFindingNamesWhatTheLateRankDidMoreOf) {
  const Finding computed = only_finding(
      uneven_steps([](SampledRun& run) { run.run(1, "extra", 40ms); }), Kind::load_imbalance);
  EXPECT_THAT(computed.summary, AllOf(HasSubstr("200 ms more in extra"), Not(HasSubstr("shared"))));

  const Trace trace = uneven_steps([](SampledRun& run) { run.run(1, "extra", 40ms); });
  EXPECT_THAT(any_finding(trace, Kind::collective_imbalance).summary, HasSubstr("(100% in extra)"));
  EXPECT_EQ(trace.definitions.sites[analyse(trace).causes.at(0).function].function, "extra");

  const Finding slept = only_finding(
      uneven_steps([](SampledRun& run) { run.spend(1, {.activity = Activity::asleep}, 40ms); }),
      Kind::load_imbalance);
  EXPECT_THAT(slept.summary, HasSubstr("200 ms more asleep"));
}

TEST(Computing, ARankWithoutSamplesIsNotTakenForIdle) {
  Trace trace = uneven_steps([](SampledRun& run) { run.run(1, "extra", 40ms); });
  trace.ranks[Rank(0)].threads.front().samples.clear();
  EXPECT_THAT(only_finding(trace, Kind::load_imbalance).summary, Not(HasSubstr("shared")));
}

TEST(Computing, ADifferenceOfAFewSamplesIsNoExcess) {
  SampledRun run(2);
  run.run(0, "solve", 100ms).barrier(200ms);
  run.run(1, "solve", 120ms).barrier(200ms);
  const Trace trace = run.finish();
  const auto of_rank = [&](std::size_t rank) {
    return profile_of(trace.ranks[Rank(rank)].threads.front(), all_time);
  };
  EXPECT_THAT(excess_over(trace, of_rank(1), of_rank(0)), IsEmpty());
  EXPECT_EQ(excess_over(trace, of_rank(1), {}).at(0).time, 120ms);
}

TEST(TimeTree, HasCallsAndSampledCodeUnderTheirCallers) {
  SampledRun run(1);
  for (int step = 0; step < 4; ++step) {
    ThreadBuilder& thread = run.builder[0];
    thread.path("main:5 > solve:20").call("MPI_Barrier", thread.now() + 1ms);
    run.run(0, "main:5 > solve:21 > kernel:2", 12ms);
    run.run(0, "main:5 > solve:21", 8ms)
        .path("main:5 > solve:22")
        .call("MPI_Allreduce", thread.now() + 4ms);
  }
  const Trace trace = run.finish();
  const Analysis analysis = analyse(trace);
  const Statistics statistics = gather_statistics(trace, analysis.matching, analysis.split);
  using Row = std::vector<std::string>;
  EXPECT_THAT(report::time_tree({trace, analysis, statistics}).rows,
              ElementsAre(Row{"main", "100 ms", "100%", "20 ms", "-", "8"},
                          Row{" solve at app.c:5", "100 ms", "100%", "20 ms", "-", "8"},
                          Row{"  ~ kernel at app.c:21", "48 ms", "48%", "-", "-", "-"},
                          Row{"  MPI_Allreduce at app.c:22", "16 ms", "16%", "16 ms", "-", "4"},
                          Row{"  MPI_Barrier at app.c:20", "4 ms", "4.0%", "4 ms", "-", "4"}));
}

}  // namespace
}  // namespace landfall::analysis
