// Replays, against times that can be worked out on paper.
#include "analysis/replay/prediction.hpp"

#include "analysis/replay/graph.hpp"
#include "tests/support/random_run.hpp"
#include "tests/support/window_run.hpp"
#include "tests/unit/analysis/scenario.hpp"
#include "tests/unit/analysis/sharded.hpp"

namespace landfall::analysis {
namespace {

Duration predicted(const Trace& trace, const WhatIf& what_if) {
  return predict(trace, analyse(trace), {what_if}).cases.front().time;
}

/// A message whose send takes no time, and that arrives `transfer` after both sides have posted.
void pass(TraceBuilder& builder, int from, int to, Duration transfer) {
  const Time both = std::max(builder[from].now(), builder[to].now());
  builder[from].send({.peer = to}, builder[from].now());
  builder[to].recv({.peer = from}, both + transfer);
}

TEST(Prediction, ATokenOnARingPaysForEveryHop) {
  constexpr int ranks = 5;
  constexpr int hops = 3 * ranks;
  TraceBuilder builder(ranks);
  initialise(builder, ranks);
  for (int hop = 0; hop < hops; ++hop) {
    builder[hop % ranks].compute(2ms);
    pass(builder, hop % ranks, (hop + 1) % ranks, 300us);
  }
  const Trace trace = finalised(builder, ranks);
  EXPECT_EQ(predicted(trace, {}), hops * 2300us);
  EXPECT_EQ(predicted(trace, {.ideal_network = true}), hops * 2ms);
  EXPECT_EQ(predicted(trace, {.added_latency = 50us}), hops * 2350us);
  EXPECT_EQ(predicted(trace, {.ideal_network = true, .added_latency = 50us}), hops * 2050us);
  EXPECT_EQ(predicted(trace, {.faster = {{"mpi_recv", 3}}}), hops * 2100us);
}

TEST(Prediction, APipelinePaysLatencyOnlyWhileItFills) {
  constexpr int stages = 4;
  constexpr int items = 10;
  TraceBuilder builder(stages);
  initialise(builder, stages);
  for (int item = 0; item < items; ++item) {
    for (int stage = 0; stage < stages; ++stage) {
      builder[stage].compute(1ms);
      if (stage + 1 < stages) {
        pass(builder, stage, stage + 1, 100us);
      }
    }
  }
  const Trace trace = finalised(builder, stages);
  const Duration ideal = (items + stages - 1) * 1ms;
  EXPECT_EQ(predicted(trace, {.ideal_network = true}), ideal);
  EXPECT_EQ(predicted(trace, {.ideal_network = true, .added_latency = 70us}),
            ideal + (stages - 1) * 70us);
}

TEST(Prediction, ATreePaysLatencyForEachLevel) {
  constexpr int ranks = 8;
  TraceBuilder by_hand(ranks);
  initialise(by_hand, ranks);
  by_hand[0].compute(1ms);
  for (int stride = 1; stride < ranks; stride *= 2) {
    for (int from = 0; from < stride; ++from) {
      pass(by_hand, from, from + stride, 200us);
    }
  }
  TraceBuilder by_library(ranks);
  initialise(by_library, ranks);
  by_library[0].compute(1ms);
  for (int rank = 0; rank < ranks; ++rank) {
    by_library[rank].collective("MPI_Bcast", 1600us);
  }
  for (const Trace& trace : {finalised(by_hand, ranks), finalised(by_library, ranks)}) {
    EXPECT_EQ(predicted(trace, {.ideal_network = true}), 1ms);
    EXPECT_EQ(predicted(trace, {.added_latency = 40us}), 1600us + 3 * 40us);
  }
}

/// In each of 6 steps one of 3 ranks works for 4 ms, and the others for 1 ms.
Trace one_slow_rank(bool moves) {
  TraceBuilder builder(3);
  initialise(builder, 3);
  for (int step = 0; step < 6; ++step) {
    for (int rank = 0; rank < 3; ++rank) {
      builder[rank]
          .compute(rank == (moves ? step % 3 : 0) ? 4ms : 1ms)
          .barrier((step + 1) * 4100us);
    }
  }
  return finalised(builder, 3);
}

TEST(Prediction, EvenWorkHelpsWhereTheSlowRankChangesToo) {
  for (const bool moves : {false, true}) {
    EXPECT_EQ(predicted(one_slow_rank(moves), {.balanced = true}), 6 * 2100us);
  }
}

TEST(Prediction, TheReplaysOfTheDetectorsGiveWhatNewOnesDo) {
  const Trace trace = one_slow_rank(false);
  Analysis analysis = analyse(trace);
  ASSERT_TRUE(analysis.graph->known_time_with({{.balanced = true}}));
  const auto times = [&] {
    std::vector<Duration> all;
    for (const Prediction::Case& one : predict(trace, analysis, standard_what_ifs()).cases) {
      all.push_back(one.time);
    }
    return all;
  };
  const std::vector<Duration> with_known = times();
  analysis.graph = {std::make_shared<replay::Graph>(replay::build_graph(trace, analysis, {}, {}))};
  EXPECT_EQ(times(), with_known);
}

TEST(Prediction, AChangeGivesTheSameTimeAloneAndAmongOthers) {
  std::vector<WhatIf> what_ifs = standard_what_ifs();
  what_ifs.push_back({.balanced = true, .added_latency = 1ms});
  for (std::uint32_t seed = 0; seed < 5; ++seed) {
    const Trace trace = trace_of({seed, 1, seed % 2 == 0});
    Analysis analysis = analyse(trace);
    analysis.graph = {
        std::make_shared<replay::Graph>(replay::build_graph(trace, analysis, {}, {}))};
    for (const Prediction::Case& one : predict(trace, analysis, what_ifs).cases) {
      EXPECT_EQ(one.time, predict(trace, analysis, {one.what_if}).cases.front().time) << seed;
    }
  }
}

TEST(Prediction, AFasterFunctionHelpsOnlyUntilAnotherRankIsLast) {
  TraceBuilder builder(2);
  initialise(builder, 2);
  builder[0].compute(10ms).barrier(10ms);
  builder[1].compute(6ms).barrier(10ms);
  const auto frame = [&](const char* name) {
    return builder.paths().path({}, builder.paths().site({.function = name}));
  };
  Rows<Sample> samples;
  for (Time time = 500us; time < 10ms; time += 1ms) {
    samples.push_back({time, 1ms, frame(time < 8ms ? "solver::heavy(int)" : "light")});
  }
  Trace trace = finalised(builder, 2);
  trace.ranks[Rank(0)].threads.front().samples = samples;
  EXPECT_EQ(predicted(trace, {.faster = {{"heavy", 1.6}}}), 7ms);
  EXPECT_EQ(predicted(trace, {.faster = {{"heavy", 1.6}, {"light", 1.25}}}), 6600us);
  EXPECT_EQ(predicted(trace, {.faster = {{"heavy", 100}}}), 6ms);
}

TEST(Prediction, ASendBlocksInTheReplayOnlyIfItsSizeDidInTheRun) {
  for (const bool blocks : {false, true}) {
    // The first receive is late. The second was early, and is late once its rank is slower.
    TraceBuilder builder(2);
    initialise(builder, 2);
    builder[0].send({.peer = 1, .bytes = 8000}, blocks ? 1ms : 0ms).until(5ms);
    builder[0].send({.peer = 1, .bytes = 8000}, 5ms).compute(50ms);
    builder[1].until(1ms).recv({.peer = 0, .bytes = 8000}, 1ms).call("MPI_Pack", 3ms);
    builder[1].recv({.peer = 0, .bytes = 8000}, 5ms);
    const Trace trace = finalised(builder, 2);
    EXPECT_EQ(predicted(trace, {.faster = {{"MPI_Pack", 0.1}}}), blocks ? 71ms : 55ms);
    EXPECT_EQ(predicted(trace, {.buffered_sends = true}), blocks ? 54ms : 55ms);
  }
}

TEST(Prediction, AStallEndsWhenItsPeerComesBackOrNeverBegins) {
  TraceBuilder builder(2);
  initialise(builder, 2);
  builder[0].path("main:1 > solve:2").send({.peer = 1, .bytes = megabyte}, 1ms, "MPI_Bsend");
  builder[0].path("main:1 > solve:3").until(41ms).call("MPI_Buffer_detach", 43ms);
  builder[1].until(1ms).recv({.peer = 0, .bytes = megabyte}, 43ms).compute(50ms);
  const Trace trace = finalised(builder, 2);
  EXPECT_EQ(predicted(trace, {.async_progress = true}), 53ms);
  // Without samples, nothing shows that `solve` did not return between its two calls.
  EXPECT_EQ(predicted(trace, {.faster = {{"solve", 2}}}), 93ms);
  EXPECT_EQ(predicted(trace, {.faster = {{"main", 2}}}), 73ms);
}

TEST(Prediction, ARunOfPollsIsAWaitAndTheCaveatsSaySo) {
  TraceBuilder builder(2);
  initialise(builder, 2);
  builder[0].call("MPI_Pack", 20ms).send({.peer = 1}, 20ms);
  const Handle message = builder[1].irecv({.peer = 0}, 21ms);
  builder[1].polls(1000, 10ms, 21ms - 1us).wait({message}, 21ms, "MPI_Test");
  const Trace trace = finalised(builder, 2);
  const Prediction prediction = predict(trace, analyse(trace), {{.faster = {{"MPI_Pack", 4}}}});
  EXPECT_EQ(prediction.cases.front().time, 6ms);
  EXPECT_THAT(prediction.caveats, Contains(Caveat::polling));
}

TEST(Prediction, CallsThatWaitForEachOtherAtOneInstantEnd) {
  TraceBuilder builder(2);
  initialise(builder, 2);
  for (const int rank : {0, 1}) {
    builder[rank].recv({.peer = 1 - rank}, 1ms).send({.peer = 1 - rank}, 1ms).compute(2ms);
  }
  EXPECT_EQ(predicted(finalised(builder, 2), {.ideal_network = true}), 2ms);
}

std::vector<Trace> runs_of_all_kinds(std::uint32_t seed) {
  return {trace_of({seed, seed % 2 == 0 ? 1 : (seed % 97) / 97.0, seed % 4 >= 2}),
          window_run(seed).trace, hung_job(seed)};
}

TEST(Prediction, WithNothingChangedItIsTheMeasuredTimeAndNoFixMakesItLonger) {
  for (std::uint32_t seed = 0; seed < 60 && !HasFailure(); ++seed) {
    SCOPED_TRACE(seed);
    for (const Trace& trace : runs_of_all_kinds(seed)) {
      const Prediction prediction = predict(trace, analyse(trace), standard_what_ifs());
      EXPECT_EQ(prediction.cases.front().time, prediction.measured);
      for (const auto& [what_if, time] : prediction.cases) {
        EXPECT_TRUE(what_if.balanced || time <= prediction.measured);
      }
    }
  }
}

TEST(Prediction, AnyNumberOfShardsGivesTheResultOfOne) {
  std::vector<WhatIf> what_ifs = standard_what_ifs();
  what_ifs.push_back({.added_latency = 30us});
  for (std::uint32_t seed = 0; seed < 20 && !HasFailure(); ++seed) {
    SCOPED_TRACE(seed);
    std::mt19937 random(seed);
    for (const Trace& whole : runs_of_all_kinds(seed)) {
      const Prediction expected = predict(whole, analyse(whole), what_ifs);
      const std::size_t count = 2 + random() % 4;
      on_shards(whole, count, deal_ranks(whole, count, random),
                [&](const Trace& trace, const shards::Exchange& exchange) {
                  const Prediction prediction =
                      predict(trace, analyse(trace, {}, exchange), what_ifs, {}, exchange);
                  EXPECT_EQ(prediction.caveats, expected.caveats);
                  for (std::size_t at = 0; at < what_ifs.size(); ++at) {
                    EXPECT_EQ(prediction.cases[at].time, expected.cases[at].time) << at;
                  }
                });
    }
  }
}

}  // namespace
}  // namespace landfall::analysis
