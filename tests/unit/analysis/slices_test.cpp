// A replay in slices, against the replay of the same graph as a whole.
#include "analysis/replay/slices.hpp"

#include "analysis/replay/prediction.hpp"
#include "analysis/replay/replay.hpp"
#include "tests/support/random_run.hpp"
#include "tests/unit/analysis/scenario.hpp"

namespace landfall::analysis {
namespace {

replay::Graph uncut(replay::Graph graph) {
  graph.slices = 1;
  return graph;
}

/// Returns the number of slices.
std::size_t expect_same_replays(const Trace& trace) {
  const Analysis analysis = analyse(trace);
  const replay::Graph whole = uncut(*analysis.graph);
  std::vector<WhatIf> what_ifs = standard_what_ifs();
  what_ifs.push_back({.added_latency = 300us});
  what_ifs.push_back({.ideal_network = true, .added_latency = 5ms});
  for (const WhatIf& what_if : what_ifs) {
    const replay::Replay sliced(trace, analysis, *analysis.graph, {what_if}, {}, {});
    const replay::Replay expected(trace, analysis, whole, {what_if}, {}, {});
    EXPECT_EQ(sliced.time(), expected.time());
    for (const Rank rank : what_if.added_latency > 0ns ? IdRange<Rank>() : trace.ranks.ids()) {
      for (const replay::Need& need : whole.ranks[rank].needs) {
        EXPECT_EQ(sliced.waiting_in({rank, need.call}), expected.waiting_in({rank, need.call}));
      }
    }
  }
  return analysis.graph->slices;
}

TEST(Slices, ChangeNoReplayOfARandomRun) {
  std::size_t cut_runs = 0;
  for (std::uint32_t seed = 1; seed <= 90; ++seed) {
    SCOPED_TRACE(seed);
    const RandomRun run{seed, seed % 3 == 1 ? 0.7 : 1, seed % 3 == 2};
    cut_runs += expect_same_replays(trace_of(run)) > 1 ? 1 : 0;
  }
  EXPECT_GE(cut_runs, 10);
}

/// In each step, rank 0 sends before a barrier, and rank 1 receives after it.
Trace messages_across_barriers(int steps) {
  TraceBuilder builder(2);
  initialise(builder, 2);
  for (int step = 0; step < steps; ++step) {
    builder[0].compute(1ms + step * 10us);
    builder[0].send({.peer = 1}, builder[0].now() + 1us);
    builder[1].compute(2ms);
    const Time released = std::max(builder[0].now(), builder[1].now()) + 20us;
    for (const int rank : {0, 1}) {
      builder[rank].barrier(released);
    }
    builder[1].recv({.peer = 0}, builder[1].now() + 5us);
  }
  return finalised(builder, 2);
}

TEST(Slices, AMessageMayWaitAcrossACut) {
  EXPECT_EQ(expect_same_replays(messages_across_barriers(200)), replay::most_slices);
}

TEST(Slices, ASendThatWouldBlockAcrossABarrierStillHangs) {
  const Trace trace = messages_across_barriers(200);
  const Analysis analysis = analyse(trace);
  const replay::Graph graph =
      replay::build_graph(trace, analysis, {}, {}, replay::Unbuffered{never});
  EXPECT_EQ(graph.slices, 1);
  const auto hangs = replay::needs_never_met(trace, graph, {});
  ASSERT_EQ(hangs.size(), 2);
  EXPECT_EQ(hangs[0].second.kind, replay::Need::Kind::receive);
  EXPECT_EQ(hangs[1].second.source, replay::Need::Source::join);
}

}  // namespace
}  // namespace landfall::analysis
