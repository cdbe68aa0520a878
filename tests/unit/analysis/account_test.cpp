#include "analysis/ledger/account.hpp"

#include <gmock/gmock.h>

#include "analysis/analysis.hpp"
#include "tests/support/random_run.hpp"
#include "tests/support/trace_builder.hpp"

namespace landfall::analysis::ledger {
namespace {

using namespace std::chrono_literals;
using model::Duration;
using synthetic::TraceBuilder;

Account account_of(const model::Trace& trace) {
  return analyse(trace).account;
}

/// 100 ms with a call of `name` at each millisecond, of which the thread has a CPU for `on_cpu`.
void call_now_and_then(synthetic::ThreadBuilder& thread, const char* name, Duration on_cpu,
                       Duration process_on_cpu) {
  thread.sample({});
  for (int turn = 0; turn <= 100; ++turn) {
    thread.until(turn * 1ms).call(name, turn * 1ms);
  }
  thread.sample({.time = 100ms, .cpu_time = on_cpu, .process_cpu_time = process_on_cpu});
}

TEST(TheAccount, BooksComputingWaitingMovingAndTheTracerApart) {
  TraceBuilder builder(2);
  builder[0].call("MPI_Init", 1ms).until(8ms).pause(3ms).send({.peer = 1}, 13ms);
  builder[1].call("MPI_Init", 1ms).until(2ms).recv({.peer = 0}, 13ms);
  builder[0].call("MPI_File_write", 17ms).call("MPI_Finalize", 30ms);
  builder[1].call("MPI_Finalize", 30ms);
  const Account account = account_of(builder.finish());
  EXPECT_EQ(account.held(), 32ms);
  EXPECT_EQ(account[Heading::computing], 8ms);
  EXPECT_EQ(account[Heading::tracer], 3ms);
  EXPECT_EQ(account[Heading::waiting], 9ms);
  EXPECT_EQ(account[Heading::moving_data], 4ms);
  EXPECT_EQ(account[Heading::files], 4ms);
  EXPECT_EQ(account[Heading::idle], 4ms);
}

TEST(TheAccount, NapsBetweenPollsAreWaitingAndOtherSleepIsIdle) {
  for (const auto& [name, heading] :
       {std::pair{"MPI_Iprobe", Heading::waiting}, {"MPI_Comm_rank", Heading::idle}}) {
    TraceBuilder builder(1);
    call_now_and_then(builder[0], name, 10ms, 10ms);
    const Account account = account_of(builder.finish());
    EXPECT_EQ(account[heading], 90ms) << name;
    EXPECT_EQ(account[Heading::computing], 10ms) << name;
  }
}

TEST(TheAccount, SamplesShowTheSleepBeforeTheSchedulersFirstReading) {
  TraceBuilder builder(1);
  builder[0].call("MPI_Init", 0ms).until(100ms).call("MPI_Finalize", 100ms);
  model::Trace trace = builder.finish();
  trace.ranks[model::Rank(0)].threads[model::ThreadId(0)].samples = {
      {.time = 50ms,
       .weight = 70ms,
       .activity = model::Sample::Activity::asleep,
       .is_asleep = true}};
  const Account account = account_of(trace);
  EXPECT_EQ(account[Heading::idle], 70ms);
  EXPECT_EQ(account[Heading::computing], 30ms);
}

TEST(TheAccount, WorkBetweenPollsOrOnAnotherThreadIsComputing) {
  for (const Duration on_cpu : {100ms, 10ms}) {
    TraceBuilder builder(1);
    call_now_and_then(builder[0], "MPI_Iprobe", on_cpu, 100ms);
    EXPECT_EQ(account_of(builder.finish())[Heading::computing], 100ms);
  }
}

TEST(TheAccount, AFurtherThreadHoldsACoreOnlyWhileItIsAwake) {
  for (const Duration on_cpu : {100ms, 10ms}) {
    TraceBuilder builder(1);
    call_now_and_then(builder[0], "MPI_Comm_rank", 100ms, 100ms + on_cpu);
    call_now_and_then(builder.thread(0, 1), "MPI_Iprobe", on_cpu, 100ms + on_cpu);
    const Account account = account_of(builder.finish());
    EXPECT_EQ(account.held(), 100ms + on_cpu);
    EXPECT_EQ(account[Heading::computing], account.held());
  }
}

TEST(TheAccount, RanksThatShareACpuCountWhole) {
  TraceBuilder builder(2);
  for (const int rank : {0, 1}) {
    builder[rank].sample({}).call("MPI_Init", 0ms).until(100ms).call("MPI_Finalize", 100ms);
    builder[rank].sample({.time = 100ms, .cpu_time = 50ms, .run_queue_wait = 50ms});
  }
  const Account account = account_of(builder.finish());
  EXPECT_EQ(account[Heading::computing], 100ms);
  EXPECT_EQ(account[Heading::without_cpu], 100ms);
}

TEST(TheAccount, TimeThatIsNotOnRecordIsUnknown) {
  TraceBuilder builder(3);
  for (const int rank : {0, 1}) {
    builder[rank].call("MPI_Init", 0ms).until(100ms).call("MPI_Finalize", 100ms);
  }
  builder.process(2).ending = model::Ending::missing;
  model::Trace trace = builder.finish();
  trace.ranks[model::Rank(1)].recording_off = {{20ms, 50ms}};
  trace.ranks[model::Rank(2)].recorded = {};
  const Account account = account_of(trace);
  EXPECT_EQ(account[Heading::computing], 170ms);
  EXPECT_EQ(account[Heading::unknown], 130ms);
}

TEST(TheAccount, OfAnyRunHoldsACoreForEachRankAndAtMostOneForEachThread) {
  for (std::uint32_t seed = 0; seed < 120; ++seed) {
    const model::Trace trace =
        trace_of({.seed = seed, .killed_at = seed % 3 == 0 ? 0.6 : 1, .disturbed = seed % 2 == 0});
    const Analysis analysis = analyse(trace);
    Duration least{};
    Duration most{};
    for (const model::Process& process : trace.ranks) {
      const Duration run = process.selected ? analysis.efficiency.working.length() : Duration();
      least += run;
      most += run * std::max<Duration::rep>(1, std::ssize(process.threads));
    }
    EXPECT_THAT(analysis.account.times, testing::Each(testing::Ge(Duration()))) << seed;
    EXPECT_THAT(analysis.account.held(), testing::AllOf(testing::Ge(least), testing::Le(most)))
        << seed;
  }
}

}  // namespace
}  // namespace landfall::analysis::ledger
