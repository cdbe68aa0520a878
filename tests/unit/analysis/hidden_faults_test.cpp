// Faults that no call's time shows: polls that say no, unused overlap, shared CPUs, wrong code.
#include "analysis/code/stretches.hpp"
#include "tests/unit/analysis/scenario.hpp"

namespace landfall::analysis {
namespace {

/// Rank 0 asks at 19 ms of each step and waits for the answer. Rank 1 polls at 20 ms in vain, and
/// `later` with success.
Trace polling(bool probes, Duration later) {
  TraceBuilder builder(2);
  initialise(builder, 2);
  for (int step = 0; step < 10; ++step) {
    const Time begin = builder[1].now();
    const Time no = begin + 20ms;
    const Time yes = no + later;
    builder[0].line(1).until(begin + 19ms).send({1}, begin + 19'001us);
    builder[0].line(2).recv({1}, yes + 20us);
    if (probes) {
      builder[1].line(3).until(no).call("MPI_Iprobe", no + 5us);
      builder[1].until(yes).probe({0}, yes + 5us, "MPI_Iprobe").line(4).recv({0}, yes + 10us);
    } else {
      const Handle request = builder[1].line(4).irecv({0}, no + 2us);
      builder[1].line(3).until(no).call("MPI_Testall", no + 5us);
      builder[1].until(yes).wait({request}, yes + 10us, "MPI_Testall");
    }
    builder[1].line(5).send({0}, yes + 20us);
  }
  return finalised(builder, 2);
}

TEST(FalsePolls, GainTheTimeUntilTheNextOne) {
  for (const bool probes : {false, true}) {
    const Trace trace = polling(probes, 20ms);
    EXPECT_THAT(kinds_of(trace), ElementsAre(Kind::held_completion, Kind::late_sender));
    const Finding finding = any_finding(trace, Kind::held_completion);
    EXPECT_THAT(finding.title, HasSubstr(probes ? "has been sent" : "complete inside it"));
    EXPECT_NEAR(ms(finding.gain.value_or(0s)), 200, 1);
    EXPECT_THAT(kinds_of(polling(probes, 10us)), IsEmpty());
  }
}

Trace posted_then_computed(Duration left_for_the_wait) {
  TraceBuilder builder(2);
  use_open_mpi(builder, "self,tcp");
  initialise(builder, 2);
  for (int step = 0; step < 3; ++step) {
    const Time waits = builder[0].now() + 300ms;
    const Time done = waits + left_for_the_wait;
    const Handle send = builder[0].isend({1, 30 * megabyte}, done);
    const Handle receive = builder[1].irecv({0, 30 * megabyte}, done);
    builder[0].until(waits).wait({send}, done);
    builder[1].until(waits).wait({receive}, done);
  }
  return finalised(builder, 2);
}

TEST(UnusedOverlap, GainsTheTransferButNotItsCopying) {
  const Trace trace = posted_then_computed(250ms);
  EXPECT_THAT(kinds_of(trace), ElementsAre(Kind::stalled_progress));
  EXPECT_NEAR(ms(any_finding(trace, Kind::stalled_progress).gain.value_or(0s)), 3 * 240, 1);
  EXPECT_THAT(kinds_of(posted_then_computed(10ms)), IsEmpty());
}

TEST(EagerLimit, IsTheHighestThatTheRunHasSet) {
  TraceBuilder builder(2);
  use_open_mpi(builder, "self,vader,tcp");
  builder.run().in_force.insert(
      {{"btl_vader_eager_limit", "4096"}, {"btl_tcp_eager_limit", "2000000"}});
  const EagerLimit raised(builder.finish());
  EXPECT_FALSE(raised.is_exceeded_by(megabyte));
  EXPECT_TRUE(raised.is_exceeded_by(3 * megabyte));
  EXPECT_TRUE(EagerLimit(TraceBuilder(2).finish()).is_exceeded_by(megabyte));
}

TEST(MainThread, IsTheFirstUnlessThatLeavesNearlyAllCallsToAnother) {
  const auto main_thread_with = [](int own_calls) {
    TraceBuilder builder(1);
    initialise(builder, 1);
    for (int call = 0; call < 100; ++call) {
      builder.thread(0, 1).until(10ms * (call + 1)).call("MPI_Comm_rank", 10ms * (call + 1) + 1ms);
      if (call < own_calls) {
        builder[0].call("MPI_Comm_rank", builder[0].now() + 1ms);
      }
    }
    return main_thread_of(finalised(builder, 1).ranks[Rank(0)]);
  };
  EXPECT_EQ(main_thread_with(20), ThreadId(0));
  EXPECT_EQ(main_thread_with(2), ThreadId(1));
}

TEST(CommunicationBound, IsFoundInAKilledJobButNotInItsHang) {
  const auto killed_at = [](Time end) {
    TraceBuilder builder(2);
    initialise(builder, 2);
    iterate(builder, 2, 100, "MPI_Allgather", 4 * megabyte, 2ms, [](int, int) { return 1ms; });
    builder[0].recv({1}, never);
    builder[1].recv({0}, never);
    return builder.kill(end);
  };
  EXPECT_THAT(kinds_of(killed_at(320ms)), Contains(Kind::communication_bound));
  EXPECT_THAT(kinds_of(killed_at(3s)), Not(Contains(Kind::communication_bound)));
}

/// One rank on one of four CPUs, which it lacks half of the time.
Trace bound_rank(double cpu_of_process, std::uint32_t host_cpus = 4) {
  TraceBuilder builder(1);
  use_open_mpi(builder, "self");
  builder.place(1, 1);
  builder.process(0).placement.host_cpus = host_cpus;
  initialise(builder, 1);
  iterate(builder, 1, 50, "MPI_Barrier", 0, 1us, [](int, int) { return 20ms; });
  for (Time time{}; time <= 1010ms; time += 10ms) {
    builder[0].sample(
        {.time = time,
         .cpu_time = time / 2,
         .run_queue_wait = time / 2,
         .process_cpu_time = std::chrono::duration_cast<Duration>(time * cpu_of_process)});
  }
  return finalised(builder, 1);
}

TEST(SharedCpu, OwnThreadsAreToldFromOtherProcesses) {
  const Finding threads = any_finding(bound_rank(1), Kind::oversubscription);
  EXPECT_EQ(fact<std::string>(threads, "shared_with"), "own_threads");
  EXPECT_THAT(threads.summary, HasSubstr("bound to CPU 0 of the 4"));
  EXPECT_THAT(threads.advice, HasSubstr("--map-by slot:PE=2"));
  EXPECT_NEAR(ms(threads.gain.value_or(0s)), 500, 15);

  const Finding others = any_finding(bound_rank(0.5), Kind::oversubscription);
  EXPECT_EQ(fact<std::string>(others, "shared_with"), "other_processes");
  EXPECT_THAT(kinds_of(bound_rank(0.5, 1)), IsEmpty()) << "it is not bound, and has no remedy";
}

/// Each rank of a ring sends to the right and receives from the left.
Trace ring_of_sends(int size, bool first_receives_first = false) {
  TraceBuilder builder(static_cast<std::size_t>(size));
  use_open_mpi(builder, "self,vader");
  builder.run().in_force.emplace("btl_vader_eager_limit", "4096");
  builder.place(static_cast<std::size_t>(size), 8);
  initialise(builder, size);
  for (int rank = 0; rank < size; ++rank) {
    const Message out{(rank + 1) % size, 200};
    const Message in{(rank + size - 1) % size, 200};
    if (rank == 0 && first_receives_first) {
      builder[rank].until(10ms).recv(in, 10'002us).send(out, 10'003us);
    } else {
      builder[rank].until(10ms).send(out, 10'001us).recv(in, 10'004us);
    }
  }
  return finalised(builder, size);
}

TEST(UnsafeExchange, GivesTheCycleAndTheSizeAtWhichItHangs) {
  const Trace trace = ring_of_sends(3);
  EXPECT_THAT(kinds_of(trace), ElementsAre(Kind::unsafe_exchange));
  const Finding finding = any_finding(trace, Kind::unsafe_exchange);
  EXPECT_EQ(fact<std::vector<Rank>>(finding, "cycle"), ranks({0, 1, 2}));
  EXPECT_EQ(fact<std::uint64_t>(finding, "eager_limit_bytes"), 4096);
  EXPECT_FALSE(finding.gain);
}

TEST(UnsafeExchange, IsFoundEarlyAndLateInALongRun) {
  constexpr int rounds = 11'000;
  for (const int unsafe_round : {1, rounds - 1}) {
    TraceBuilder builder(2);
    initialise(builder, 2);
    for (int round = 1; round <= rounds; ++round) {
      const Time start = round * 1ms;
      builder[0].until(start).send({1, 200}, start + 1us).recv({1, 200}, start + 4us);
      if (round == unsafe_round) {
        builder[1].until(start).send({0, 200}, start + 1us).recv({0, 200}, start + 4us);
      } else {
        builder[1].until(start).recv({0, 200}, start + 2us).send({0, 200}, start + 3us);
      }
    }
    const Finding finding = any_finding(finalised(builder, 2), Kind::unsafe_exchange);
    EXPECT_EQ(finding.worst.range.begin, unsafe_round * 1ms);
  }
}

TEST(UnsafeExchange, OneRankThatReceivesFirstMakesARingSafe) {
  EXPECT_THAT(kinds_of(ring_of_sends(3, true)), IsEmpty());
}

TEST(UnsafeExchange, BufferedSendsAreSafe) {
  Trace trace = ring_of_sends(3);
  trace.ranks[Rank(1)].requests.traits[RequestId(0)].mode = SendMode::buffered;
  EXPECT_THAT(kinds_of(trace), IsEmpty());
}

TEST(UnsafeExchange, ARequestIsNeverCompletedOnlyIfTheRunEnded) {
  for (const bool is_killed : {false, true}) {
    TraceBuilder builder(2);
    initialise(builder, 2);
    builder[0].isend({1}, 1us);
    builder[1].recv({0}, 2us);
    if (is_killed) {
      EXPECT_THAT(kinds_of(builder.kill(1ms)), IsEmpty());
    } else {
      EXPECT_EQ(
          fact<std::string>(any_finding(finalised(builder, 2), Kind::unsafe_exchange), "pattern"),
          "never_completed");
    }
  }
}

}  // namespace
}  // namespace landfall::analysis
