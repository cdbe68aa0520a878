#include "report/text/verdict.hpp"

#include <gmock/gmock.h>

#include <utility>

#include "report/findings/overview.hpp"
#include "report/text/advice.hpp"
#include "report/text/tracer_cost.hpp"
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

TEST(Verdict, NeverOffersTheTracersTimeAsAGain) {
  synthetic::TraceBuilder builder(1);
  builder[0].call("MPI_Init", 0s).until(600ms).pause(300ms).barrier(1s).call("MPI_Finalize", 1s);
  Glance glance{builder.finish()};
  glance.analysis.findings.clear();
  EXPECT_THAT(glance.sentences(), HasSubstr("largest loss, the tracer aside, is moving data"));
}

TEST(TracerNotice, IsNotGivenForTheFewMillisecondsOfSettingUp) {
  const auto notice = [](model::Duration pause) {
    synthetic::TraceBuilder builder(1);
    builder[0].call("MPI_Init", 0s).pause(pause).until(10 * pause).call("MPI_Finalize", 10 * pause);
    return tracer_notice(Glance{builder.finish()}.run());
  };
  EXPECT_EQ(notice(4ms), "");
  EXPECT_THAT(notice(40ms), HasSubstr("took 10%"));
}

TEST(Gain, SaysWhenItLiesOutsideTheMainLoop) {
  for (const bool is_start_up : {false, true}) {
    synthetic::TraceBuilder builder(2);
    for (int rank = 0; rank < 2; ++rank) {
      builder[rank].path("main:1").call("MPI_Init", 0s).compute(rank == 0 && is_start_up ? 1s : 0s);
      builder[rank].path("main:2").collective("MPI_Allgather", is_start_up ? 1s : 0s);
      for (int step = 0; step < 20; ++step) {
        const model::Time end = builder[rank].now() + 100ms;
        builder[rank].compute(rank == 0 || is_start_up ? 100ms : 10ms).path("main:3").barrier(end);
      }
      builder[rank].path("main:4").call("MPI_Finalize", builder[rank].now());
    }
    const Glance glance{builder.finish()};
    const analysis::findings::Finding& finding = glance.analysis.findings.at(0);
    EXPECT_EQ(gain_text(glance.trace, glance.analysis, finding, text_of(glance.trace, finding))
                  .ends_with("outside the main loop"),
              is_start_up);
  }
}

TEST(Advice, NamesACollectiveThatIsShortAndFrequent) {
  const auto advice = [](int calls, model::Duration length) {
    synthetic::TraceBuilder builder(2);
    for (int rank = 0; rank < 2; ++rank) {
      builder[rank].call("MPI_Init", 0s);
      for (int call = 1; call <= calls; ++call) {
        builder[rank].compute(4 * length).collective("MPI_Alltoall", 5 * length * call);
      }
      builder[rank].call("MPI_Finalize", builder[rank].now());
    }
    return advice_without_findings(Glance{builder.finish()}.run());
  };
  EXPECT_THAT(advice(2000, 10us),
              HasSubstr("4,000 calls of MPI_Alltoall take 20% of their time, at 10 us each"));
  EXPECT_EQ(advice(20, 10us), "");
  EXPECT_EQ(advice(2000, 1ms), "");
}

TEST(Advice, NamesASetUpThatComesInEveryStep) {
  const auto advice = [](const char* name, int entries) {
    model::Trace trace = loop_of({{"main:3", 10ms}});
    model::RegionLevel& level = trace.ranks[model::Rank(0)].threads.front().levels.emplace_back();
    const model::RegionId region =
        trace.definitions.regions.add({.name = name, .source = model::RangeSource::petsc});
    for (int entry = 0; entry < entries; ++entry) {
      level.enter.push_back(1s + entry * 10ms);
      level.leave.push_back(1s + (entry + 1) * 10ms);
      level.region.push_back(region);
    }
    return advice_without_findings(Glance{std::move(trace)}.run());
  };
  EXPECT_THAT(advice("PCSetUp", 10), HasSubstr("a rank enters it 10 times"));
  EXPECT_EQ(advice("PCSetUp", 3), "");
  EXPECT_EQ(advice("KSPSolve", 10), "");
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
