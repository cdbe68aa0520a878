// What must hold on any trace, tried on seeded random runs.
#include <set>

#include "analysis/statistics/statistics.hpp"
#include "tests/support/random_run.hpp"
#include "tests/unit/analysis/scenario.hpp"

namespace landfall::analysis {
namespace {

constexpr std::uint32_t seeds = 300;

template <class Check>
void for_many_runs(Check check) {
  for (std::uint32_t seed = 0; seed < 4 * seeds && !::testing::Test::HasFailure(); ++seed) {
    SCOPED_TRACE(seed);
    const double killed_at = seed % 2 == 0 ? 1 : (seed % 97) / 97.0;
    const Trace trace = trace_of({seed, killed_at, seed % 4 >= 2});
    check(trace, analyse(trace));
  }
}

TEST(AnyTrace, TheSplitOfEachCallIsWhatTheSimulationMadeOfIt) {
  // An eager send takes this long, and seems to wait if its receive is posted meanwhile.
  constexpr double tolerance_ms = 0.0021;
  for (std::uint32_t seed = 0; seed < seeds; ++seed) {
    const Trace trace = trace_of({seed});
    const Analysis analysis = analyse(trace);
    for (const TrueCall& truth : truth_of(seed)) {
      SCOPED_TRACE(::testing::Message() << "seed " << seed << ", at " << truth.entered.count());
      const Calls& calls = trace.ranks[truth.rank].calls;
      const CallId call = calls.running_at(calls.ids(), truth.entered + 1ns);
      const Parts parts = analysis.split.parts_of(trace, {truth.rank, call});
      ASSERT_NEAR(ms(parts.late_peer), ms(truth.waiting), tolerance_ms);
      // A sender that happens to come back just before its message lands looks like a stall.
      ASSERT_NEAR(ms(parts.own_work + parts.stalled), ms(truth.moving), tolerance_ms);
      ASSERT_EQ(parts.other_messages, 0s);
      ASSERT_EQ(parts.unknown, truth.in_window);
    }
  }
}

TEST(AnyTrace, TheWaitStatesOfACallLieWithinItAndNeverOverlap) {
  for_many_runs([](const Trace& trace, const Analysis& analysis) {
    for (const Rank rank : trace.ranks.ids()) {
      const Calls& calls = trace.ranks[rank].calls;
      for (const CallId id : calls.ids()) {
        Time previous = calls.enter[id];
        for (const WaitState& state : analysis.split.wait_states_of({rank, id})) {
          ASSERT_TRUE(previous <= state.range.begin && state.range.begin < state.range.end);
          previous = state.range.end;
        }
        ASSERT_LE(previous, calls.leave[id]);
      }
    }
  });
}

TEST(AnyTrace, TheCriticalPathAddsUpAndFitsTheRun) {
  for_many_runs([](const Trace& trace, const Analysis& analysis) {
    const CriticalPath& path = analysis.critical_path;
    Duration steps = path.tracer_pauses;
    for (const PathPiece& step : path.pieces) {
      steps += step.time;
    }
    Duration segments{};
    for (const Rank rank : trace.ranks.ids()) {
      for (const TimeRange segment : path.segments[rank]) {
        segments += segment.length();
      }
    }
    EXPECT_EQ(steps, path.length);
    EXPECT_EQ(segments, path.length);
    EXPECT_EQ(path.length, analysis.efficiency.working.length());
  });
}

TEST(AnyTrace, FindingsAreCompleteAndClaimNoMoreTimeThanThereWas) {
  std::set<Kind> seen;
  for_many_runs([&](const Trace& trace, const Analysis& analysis) {
    Duration claimed{};
    for (const findings::Finding& figures : analysis.findings) {
      const Finding finding(trace, figures);
      seen.insert(finding.kind);
      // An imbalance, sheer volume or a symptom claims time that another finding claims too.
      const bool shares_its_time = finding.kind == Kind::load_imbalance ||
                                   finding.kind == Kind::communication_bound || finding.caused_by;
      claimed += shares_its_time ? 0s : finding.time;
      EXPECT_LE(finding.gain.value_or(0s), analysis.efficiency.working.length());
      EXPECT_FALSE(finding.on_gain.empty() &&
                   findings::cost_of(finding.kind) == findings::Cost::lost);
      if (finding.caused_by) {
        EXPECT_FALSE(analysis.findings.at(*finding.caused_by).caused_by);
      }
      EXPECT_GT(finding.time, 0s);
      EXPECT_FALSE(finding.title.empty() || finding.summary.empty() || finding.advice.empty());
      EXPECT_FALSE(finding.ranks.empty());
      EXPECT_TRUE(std::is_sorted(finding.ranks.begin(), finding.ranks.end()));
      EXPECT_TRUE(0s <= finding.worst.range.begin &&
                  finding.worst.range.begin <= finding.worst.range.end &&
                  finding.worst.range.end <= trace.duration);
      EXPECT_EQ(finding.worst.excerpt.time.overlap(finding.worst.range),
                finding.worst.range.length());
      for (const report::Fact& fact : finding.evidence) {
        EXPECT_EQ(std::holds_alternative<Duration>(fact.value), fact.name.ends_with("_s"));
      }
      for (const CallRef call : finding.worst.calls) {
        EXPECT_LT(call.id.index(), trace.ranks.at(call.rank.index()).calls.size());
        EXPECT_TRUE(finding.worst.excerpt.includes(call.rank));
      }
      for (const RequestRef request : finding.worst.requests) {
        EXPECT_LT(request.id.index(), trace.ranks.at(request.rank.index()).requests.size());
      }
    }
    EXPECT_LE(claimed, trace.duration * static_cast<std::int64_t>(trace.ranks.size()));
  });
  EXPECT_GE(seen.size(), 8) << "the random runs no longer reach most kinds";
}

TEST(AnyTrace, TheCausesAddUpToAllWaitingAndLittleIsUnexplained) {
  Duration all{};
  Duration unexplained{};
  for_many_runs([&](const Trace& trace, const Analysis& analysis) {
    const Parts parts = gather_statistics(trace, analysis.matching, analysis.split).totals.parts;
    Duration sum{};
    for (const Cause& cause : analysis.causes) {
      sum += cause.waiting;
      if (trace.run.ending == RunEnding::finalized) {
        all += cause.waiting;
        unexplained += cause.ranks.empty() ? cause.waiting : 0s;
      }
    }
    EXPECT_EQ(sum, parts.late_peer + parts.stalled);
  });
  EXPECT_LT(unexplained, all / 20);
}

TEST(AnyTrace, AJobThatIsKilledWhileMakingProgressIsNeverDeadlocked) {
  for (std::uint32_t seed = 0; seed < seeds; ++seed) {
    for (const double killed_at : {0.1, 0.37, 0.5, 0.83}) {
      ASSERT_THAT(kinds_of(analyse(trace_of({seed, killed_at}))), Not(Contains(Kind::deadlock)))
          << seed;
    }
  }
}

TEST(AnyTrace, OneWithoutMpiOrWithoutRanksHasNothingToSay) {
  for (const Trace& trace : {Trace(), TraceBuilder(3).finish()}) {
    const Analysis analysis = analyse(trace);
    EXPECT_THAT(analysis.findings, IsEmpty());
    EXPECT_THAT(analysis.blind_spots, IsEmpty());
    EXPECT_FALSE(analysis.efficiency.pop);
    EXPECT_EQ(analysis.critical_path.length, 0s);
  }
}

TEST(AnyTrace, TheAnalysisStopsWhenAskedTo) {
  const std::stop_source source;
  source.request_stop();
  EXPECT_THROW(analyse(trace_of({}), {.stop = source.get_token()}), Cancelled);
}

}  // namespace
}  // namespace landfall::analysis
