// Samples and unwound calls, in the records and definitions that Score-P writes for them.
#include "formats/otf2/read/check/precheck.hpp"
#include "tests/unit/reader/fixture.hpp"

namespace landfall::archives {
namespace {

constexpr OTF2_TimeStamp millisecond = 1'000'000;

class ForeignSamples : public ReaderTest {
 protected:
  ForeignSamples() {
    for (const int rank : {0, 1}) {
      archive[rank].call(0, 1, "MPI_Init");
    }
  }

  OTF2_InterruptGeneratorRef counter(const char* event, std::uint64_t period) {
    return generator(event, OTF2_INTERRUPT_GENERATOR_MODE_COUNT, 0, period);
  }

  OTF2_InterruptGeneratorRef timer(std::uint64_t microseconds) {
    return generator("timer", OTF2_INTERRUPT_GENERATOR_MODE_TIME, -6, microseconds);
  }

  OTF2_InterruptGeneratorRef generator(const char* name, OTF2_InterruptGeneratorMode mode,
                                       std::int64_t exponent, std::uint64_t period) {
    OTF2_GlobalDefWriter_WriteInterruptGenerator(archive.definitions(), generators,
                                                 archive.string(name), mode, OTF2_BASE_DECIMAL,
                                                 exponent, period);
    return generators++;
  }

  OTF2_CallingContextRef context(OTF2_RegionRef region, OTF2_CallingContextRef parent) {
    OTF2_GlobalDefWriter_WriteCallingContext(archive.definitions(), contexts, region,
                                             OTF2_UNDEFINED_SOURCE_CODE_LOCATION, parent);
    return contexts++;
  }

  /// An unwound frame. One with an offset is in /bin/app.
  OTF2_CallingContextRef frame(const char* function,
                               OTF2_CallingContextRef parent = OTF2_UNDEFINED_CALLING_CONTEXT,
                               std::uint64_t offset = 0) {
    const OTF2_RegionRef region = 1000 + contexts;
    const OTF2_StringRef name = archive.string(function);
    OTF2_GlobalDefWriter_WriteRegion(archive.definitions(), region, name, name, archive.string(""),
                                     OTF2_REGION_ROLE_FUNCTION, OTF2_PARADIGM_SAMPLING,
                                     OTF2_REGION_FLAG_NONE, OTF2_UNDEFINED_STRING, 0, 0);
    const OTF2_CallingContextRef ref = context(region, parent);
    if (offset != 0) {
      OTF2_GlobalDefWriter_WriteCallingContextProperty(
          archive.definitions(), ref, archive.string("EXECUTABLE/SHARED OBJECT"), OTF2_TYPE_STRING,
          {.stringRef = archive.string("/bin/app")});
      OTF2_GlobalDefWriter_WriteCallingContextProperty(archive.definitions(), ref,
                                                       archive.string("INSTRUCTION OFFSET"),
                                                       OTF2_TYPE_UINT64, {.uint64 = offset});
    }
    return ref;
  }

  /// On rank 0, at these milliseconds.
  void sample(OTF2_CallingContextRef where, OTF2_InterruptGeneratorRef by,
              const std::vector<OTF2_TimeStamp>& times, int thread = 0) {
    for (const OTF2_TimeStamp time : times) {
      archive.thread(0, thread)
          .at(time * millisecond)
          .record(OTF2_EvtWriter_CallingContextSample, where, 1, by);
    }
  }

  Trace load_run(const Selection& selection = {}) {
    for (const int rank : {0, 1}) {
      archive[rank].call(1000 * millisecond, 1001 * millisecond, "MPI_Finalize");
    }
    return load(selection);
  }

  ArchiveWriter& archive = write();
  std::uint32_t generators = 0;
  std::uint32_t contexts = 0;
};

std::string stack_text(const Trace& trace, PathId path) {
  std::string text;
  for (const SiteId site : trace.definitions.frames(path)) {
    text += (text.empty() ? "" : " > ") + trace.definitions.sites[site].label();
  }
  return text;
}

/// "ms: stack" for each sample of one of rank 0's threads.
std::vector<std::string> sampled_stacks(const Trace& trace, std::size_t thread = 0) {
  std::vector<std::string> stacks;
  for (const Sample& sample : trace.ranks[Rank(0)].threads.at(thread).samples) {
    stacks.push_back(std::to_string(sample.time / 1ms) + ": " + stack_text(trace, sample.frame));
  }
  return stacks;
}

std::vector<Duration> sample_weights(const Trace& trace) {
  std::vector<Duration> weights;
  for (const Sample& sample : trace.ranks[Rank(0)].threads.at(0).samples) {
    weights.emplace_back(sample.weight);
  }
  return weights;
}

auto samples_weighing(std::size_t count, Duration weight) {
  return AllOf(testing::SizeIs(count), testing::Each(weight));
}

TEST_F(ForeignSamples, ASampleHasItsWholeStackAndItsTimersPeriod) {
  const auto by = timer(20'000);
  const auto solve = frame("_Z5solvei", frame("main"));
  sample(solve, by, {20});
  sample(frame("dgemm_", solve), by, {40, 60});
  sample(frame("worker"), by, {30}, 1);

  const Trace trace = load_run();
  EXPECT_THAT(sampled_stacks(trace),
              ElementsAre("20: main > solve(int)", "40: main > solve(int) > dgemm_",
                          "60: main > solve(int) > dgemm_"));
  EXPECT_THAT(sampled_stacks(trace, 1), ElementsAre("30: worker"));
  EXPECT_THAT(sample_weights(trace), samples_weighing(3, 20ms));
  EXPECT_EQ(trace.run.sample_rate, 50);
  EXPECT_THAT(trace.warnings, IsEmpty());
  // The estimate of memory counts them.
  EXPECT_EQ(
      formats::otf2::precheck(folder / "traces" / "0.evt", {.chunk_size = OTF2_CHUNK_SIZE_MIN})
          .samples,
      3);
}

TEST_F(ForeignSamples, AnUnwoundCallHasItsCallerAndNoSamples) {
  const auto by = timer(10'000);
  const auto caller = frame("exchange", frame("main"));
  const auto barrier = context(archive.region("MPI_Barrier"), caller);
  sample(caller, by, {10});
  archive[0].at(15 * millisecond).record(OTF2_EvtWriter_CallingContextEnter, barrier, 2);
  sample(context(archive.region("MPI_Barrier"), caller), by, {20, 30});
  // The context of the Leave is another, since it has no address.
  archive[0]
      .at(35 * millisecond)
      .record(OTF2_EvtWriter_CallingContextLeave, context(archive.region("MPI_Barrier"), caller));
  sample(caller, by, {40});

  const Trace trace = load_run();
  EXPECT_THAT(sampled_stacks(trace), ElementsAre("10: main > exchange", "40: main > exchange"));
  const Calls& calls = trace.ranks[Rank(0)].calls;
  EXPECT_EQ(calls.range(CallId(1)), (TimeRange{15ms, 35ms}));
  EXPECT_EQ(stack_text(trace, calls.path[CallId(1)]), "main > exchange");
  EXPECT_EQ(trace.definitions.sites.at(trace.caller_of({Rank(0), CallId(1)}).index()).function,
            "exchange");
}

TEST_F(ForeignSamples, AnInstrumentedRegionIsAFrameAmongTheUnwoundOnes) {
  const auto step = context(archive.region("time step"), frame("main"));
  archive[0].at(5 * millisecond).record(OTF2_EvtWriter_CallingContextEnter, step, 2);
  sample(frame("push", step), timer(10'000), {10});
  archive[0].at(15 * millisecond).record(OTF2_EvtWriter_CallingContextLeave, step);

  const Trace trace = load_run();
  EXPECT_THAT(sampled_stacks(trace), ElementsAre("10: main > time step > push"));
  EXPECT_THAT(trace.ranks[Rank(0)].threads.at(0).levels.at(0).leave, ElementsAre(15ms));
}

TEST_F(ForeignSamples, CodeWithoutASymbolIsKnownByItsModuleAndOffset) {
  const auto by = timer(10'000);
  sample(
      frame("UNKNOWN@[0x7f10,0x7f90)", frame("main", OTF2_UNDEFINED_CALLING_CONTEXT, 0x40), 0x90),
      by, {10});
  sample(frame("UNKNOWN@[0x5510,0x5590)"), by, {20});
  EXPECT_THAT(sampled_stacks(load_run()),
              ElementsAre("10: main (app+0x40) > app+0x90", "20: UNKNOWN"));
}

TEST_F(ForeignSamples, CyclesTakeTheTimeBetweenSamplesOfAThreadThatRunsThroughout) {
  // Most gaps here have a break in them.
  sample(frame("main"), counter("perf_cycles", 10'000'000),
         {4, 8, 12, 16, 25, 36, 48, 60, 75, 90, 400, 900});
  const Trace trace = load_run();
  EXPECT_THAT(sample_weights(trace), samples_weighing(12, 4ms));
  EXPECT_EQ(trace.run.sample_rate, 250);
}

TEST_F(ForeignSamples, CyclesOfAThreadThatAlwaysSleepsInBetweenAreLeftOutWithAWarning) {
  sample(frame("main"), counter("PAPI_TOT_CYC", 10'000'000), {100, 200, 300, 400, 500, 600});
  const Trace trace = load_run();
  EXPECT_THAT(sample_weights(trace), IsEmpty());
  EXPECT_EQ(trace.run.sample_rate, 0);
  EXPECT_THAT(trace.warnings, ElementsAre(AllOf(HasSubstr("rank 0"), HasSubstr("6 samples"))));
}

TEST_F(ForeignSamples, ATimerThatIsFasterThanTheKernelsTickHasTheTicksPeriod) {
  sample(frame("main"), timer(1000), {4, 8, 12, 16, 20, 24});
  EXPECT_THAT(sample_weights(load_run()), samples_weighing(6, 4ms));
}

TEST_F(ForeignSamples, PerfsClocksCountNanoseconds) {
  sample(frame("main"), counter("perf_task-clock", 25'000'000), {25, 500});
  EXPECT_THAT(sample_weights(load_run()), samples_weighing(2, 25ms));
}

TEST_F(ForeignSamples, EventsThatDoNotFollowTimeGiveNoSamplesAndSayWhy) {
  sample(frame("main"), counter("perf_cache-misses", 1000), {1, 2, 3, 4, 5, 6});
  const Trace trace = load_run();
  EXPECT_THAT(sample_weights(trace), IsEmpty());
  EXPECT_EQ(trace.run.sample_rate, 0);
  EXPECT_THAT(trace.run.sampling_refusal, HasSubstr("perf_cache-misses"));
}

TEST_F(ForeignSamples, TwoGeneratorsDoNotCountTheSameTimeTwice) {
  const auto main = frame("main");
  const auto first = timer(20'000);
  sample(main, counter("perf_cache-misses", 1000), {5});
  sample(main, first, {20});
  sample(main, timer(30'000), {30});
  sample(main, first, {40});
  const Trace trace = load_run();
  EXPECT_THAT(sampled_stacks(trace), ElementsAre("20: main", "40: main"));
  EXPECT_EQ(trace.run.sampling_refusal, "");
}

TEST_F(ForeignSamples, GarbledGeneratorsAndEmptyContextsGiveNoSamples) {
  const auto main = frame("main");
  const auto by = timer(10'000);
  sample(main, timer(0), {1});
  sample(main, generator("timer", OTF2_INTERRUPT_GENERATOR_MODE_TIME, 4000, 1), {2});
  sample(main, generator("timer", OTF2_INTERRUPT_GENERATOR_MODE_TIME, INT64_MIN, 1), {3});
  sample(main, 77, {4});
  sample(OTF2_UNDEFINED_CALLING_CONTEXT, by, {5});
  sample(main, by, {10});
  sample(77, by, {20});
  EXPECT_THAT(sampled_stacks(load_run()), ElementsAre("10: main", "20: "));
}

TEST_F(ForeignSamples, APartOfTheTraceHasItsOwnSamplesWithTheSameWeight) {
  sample(frame("main"), counter("perf_cycles", 10'000'000), {4, 8, 12, 16, 20, 24, 28});
  const Trace trace = load_run({.time = {10ms, 18ms}});
  EXPECT_THAT(sampled_stacks(trace), ElementsAre("12: main", "16: main"));
  EXPECT_THAT(sample_weights(trace), samples_weighing(2, 4ms));
}

}  // namespace
}  // namespace landfall::archives
