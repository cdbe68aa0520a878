#include "report/text/verdict.hpp"

#include <gmock/gmock.h>

#include <utility>

#include "tests/support/sampled_run.hpp"

namespace landfall::report {
namespace {

using namespace std::chrono_literals;
using testing::HasSubstr;

struct Glance {
  model::Trace trace;
  analysis::Analysis analysis = analysis::analyse(trace);
  analysis::Statistics statistics =
      analysis::gather_statistics(trace, analysis.matching, analysis.split);

  analysis::AnalysedRun run() const { return {trace, analysis, statistics}; }
  std::string sentences() const { return verdict(run(), analysis::ledger::find_phases(run())); }
  std::vector<std::pair<std::string, model::Duration>> phases() const {
    std::vector<std::pair<std::string, model::Duration>> rows;
    for (const analysis::ledger::Phase& phase : analysis::ledger::find_phases(run()).list) {
      rows.emplace_back(phase.name, phase.time);
    }
    return rows;
  }
};

/// One rank that makes a call of each length on each path, ten times over.
model::Trace loop_of(const std::vector<std::pair<const char*, model::Duration>>& calls) {
  synthetic::TraceBuilder builder(1);
  builder[0].path("main:1 > start:2").call("MPI_Init", 1s);
  for (int step = 0; step < 10; ++step) {
    for (const auto& [path, length] : calls) {
      builder[0].path(path).barrier(builder[0].now() + length);
    }
  }
  builder[0].path("main:9").call("MPI_Finalize", builder[0].now() + 1s);
  return builder.finish();
}

TEST(Verdict, NamesALossThatIsNoFindingAndItsBound) {
  synthetic::TraceBuilder builder(2);
  builder[0].call("MPI_Init", 0s).until(1s).call("MPI_Finalize", 1s);
  builder[1].call("MPI_Init", 0s).call("MPI_Finalize", 1s);
  Glance glance{builder.finish()};
  glance.analysis.findings.clear();
  EXPECT_EQ(glance.sentences(),
            "The cores compute for only 50% of this run, though no single cause stands out. The "
            "largest loss is idle cores (50% of the cores' time), and ending it could save up to "
            "500 ms of 1 s.");
}

TEST(Verdict, SaysWhatTheTraceDoesNotShow) {
  synthetic::TraceBuilder builder(2);
  builder[0].call("MPI_Win_fence", 100ms);
  builder[1].call("MPI_Comm_rank", 0ms).until(100ms).call("MPI_Win_fence", 100ms);
  EXPECT_THAT(Glance{builder.finish()}.sentences(),
              HasSubstr("does not show how they spend another 50%"));
}

TEST(Verdict, NeverSpeaksOfTheWholeRunForAPartOrAnUnfinishedOne) {
  for (const bool is_killed : {false, true}) {
    synthetic::TraceBuilder builder(1);
    builder[0].call("MPI_Init", 0s).until(1s).barrier(1s);
    model::Trace trace = is_killed ? builder.kill(1s) : builder.finish();
    trace.loaded.end = is_killed ? trace.loaded.end : 500ms;
    EXPECT_THAT(Glance{std::move(trace)}.sentences(),
                HasSubstr(is_killed ? "this incomplete run" : "this part of the run"));
  }
}

TEST(PhasesOfARun, AreTheCalleesOfTheMainLoopFromWhicheverLine) {
  const Glance glance{loop_of({{"main:3 > run:10 > force:20 > halo:40", 3ms},
                               {"main:3 > run:11 > output:30", 4ms},
                               {"main:3 > run:12 > force:21", 2ms},
                               {"main:3 > run:13", 1ms}})};
  EXPECT_THAT(glance.phases(),
              testing::ElementsAre(testing::Pair("force", 50ms), testing::Pair("output", 40ms),
                                   testing::Pair("MPI_Barrier", 10ms)));
}

TEST(PhasesOfARun, KeepALongOneWholeIfTheLoopLiesOutsideIt) {
  const Glance glance{loop_of(
      {{"main:3 > run:10 > force:20", 1ms}, {"main:3 > run:11 > output:30 > flush:50", 9ms}})};
  EXPECT_THAT(glance.phases(),
              testing::ElementsAre(testing::Pair("output", 90ms), testing::Pair("force", 10ms)));
}

TEST(PhasesOfARun, NeverShareANameOrAnyTime) {
  const Glance glance{loop_of({{"main:2 > halo:40", 1ms},
                               {"main:3 > run:10 > halo:40", 5ms},
                               {"main:3 > run:11 > force:20 > halo:40", 3ms},
                               {"main:3 > run:12 > force:21", 1ms}})};
  EXPECT_THAT(glance.phases(),
              testing::ElementsAre(testing::Pair("halo", 60ms), testing::Pair("force", 40ms)));
}

TEST(PhasesOfARun, DivideARunThatHardlyCallsMpi) {
  synthetic::SampledRun run(1);
  run.builder[0].path("main:1").call("MPI_Init", 1ms).barrier(1ms);
  run.run(0, "main:2 > simulate:10 > forces:20", 60ms);
  run.run(0, "main:2 > simulate:11 > move:30", 40ms).path("main:3").call("MPI_Finalize", 102ms);
  EXPECT_THAT(Glance{run.finish()}.phases(),
              testing::ElementsAre(testing::Pair("forces", 60ms), testing::Pair("move", 40ms)));
}

}  // namespace
}  // namespace landfall::report
