// Hidden and held completions, batched arrivals, connection set-up, stalls, and their look-alikes.
#include <functional>

#include "tests/unit/analysis/scenario.hpp"

namespace landfall::analysis {
namespace {

struct Exchange {
  int count = 50;
  std::uint64_t bytes = 4 * megabyte;
  int sender = 0;
  int receiver = 1;
  /// When the i-th message completes, after the start of the burst.
  std::function<Duration(int)> arrival = [](int i) { return (i + 1) * 800us; };

  std::vector<Handle> sends;
  std::vector<Handle> receives;
  Time start{};

  Time last() const { return start + arrival(count - 1); }

  void post(TraceBuilder& builder) {
    start = std::max(builder[sender].now(), builder[receiver].now());
    sends.clear();
    receives.clear();
    builder[sender].until(start).line(10);
    builder[receiver].until(start).line(11);
    for (int i = 0; i < count; ++i) {
      const Time done = start + arrival(i);
      sends.push_back(builder[sender].isend({.peer = receiver, .bytes = bytes, .tag = i}, done));
      receives.push_back(builder[receiver].irecv({.peer = sender, .bytes = bytes, .tag = i}, done));
    }
  }

  /// No Wait returns before `held_until`.
  void wait_in_order(TraceBuilder& builder, Time held_until = {}) const {
    builder[sender].line(30).wait(sends, std::max(last(), builder[sender].now()));
    ThreadBuilder& thread = builder[receiver].line(31);
    for (int i = 0; i < count; ++i) {
      thread.wait({receives[static_cast<std::size_t>(i)]},
                  std::max({thread.now(), start + arrival(i), held_until}));
    }
  }
};

Trace messages_in_collective(Exchange exchange, int size = 2, const char* name = "MPI_Barrier",
                             Timing timing = Timing::exact) {
  TraceBuilder builder(static_cast<std::size_t>(size), timing);
  exchange.post(builder);
  for (int rank = 0; rank < size; ++rank) {
    builder[rank].line(20).collective(name, exchange.last() + 5us, {.bytes = 4});
  }
  exchange.wait_in_order(builder);
  return builder.finish();
}

TEST(HiddenCompletion, NamesTheBarrierAndCountsEachMessageOnce) {
  const Finding finding = only_finding(messages_in_collective({}), Kind::hidden_completion);
  EXPECT_NEAR(ms(finding.time), 40, 0.2);
  EXPECT_EQ(finding.ranks, ranks({1}));
  EXPECT_THAT(finding.summary, HasSubstr("50 receives (200 MB) on rank 1 completed inside "
                                         "MPI_Barrier at app.c:20"));
  EXPECT_THAT(finding.advice, HasSubstr("does not save it"));
  EXPECT_EQ(finding.worst.requests.size(), 100);
}

TEST(HiddenCompletion, HoldsWhenCountsSizesRanksAndTheCollectiveChange) {
  for (const char* name : {"MPI_Barrier", "MPI_Allreduce", "MPI_Alltoall", "MPI_Comm_dup"}) {
    for (const int count : {1, 7, 400}) {
      const Exchange exchange{
          .count = count,
          .bytes = 40 * megabyte / static_cast<std::uint64_t>(count),
          .sender = 5,
          .receiver = 2,
          .arrival = [count](int i) { return 1ms + (i + 1) * 20'000us / count; }};
      const Trace trace = messages_in_collective(exchange, 9, name);
      EXPECT_EQ(only_finding(trace, Kind::hidden_completion).ranks, ranks({2})) << name << count;
    }
  }
}

TEST(HiddenCompletion, AMessageThatOnlyItsSenderHidesAddsItsOwnShareAndNoMore) {
  TraceBuilder builder(2);
  Exchange exchange{.count = 10, .arrival = [](int i) { return (i + 1) * 4ms; }};
  exchange.post(builder);
  builder[0].line(20).barrier(exchange.last() + 5us);
  builder[1].line(20).barrier(exchange.last() - 4ms + 5us);
  exchange.wait_in_order(builder);
  const Finding finding = only_finding(builder.finish(), Kind::hidden_completion);
  EXPECT_NEAR(ms(finding.time), 40, 0.2);
  EXPECT_EQ(finding.ranks, ranks({0, 1}));
}

TEST(HiddenCompletion, NeedsAtLeastBoundedTiming) {
  EXPECT_THAT(kinds_of(messages_in_collective({}, 2, "MPI_Barrier", Timing::bounded)),
              ElementsAre(Kind::hidden_completion));
  const Analysis blind = analyse(messages_in_collective({}, 2, "MPI_Barrier", Timing::reported));
  EXPECT_THAT(kinds_of(blind), IsEmpty());
  EXPECT_THAT(report::unanswered(blind), Contains(HasSubstr("hidden_completion")));
}

TEST(HiddenCompletion, AnOrdinaryExchangeWithBlockingSendsIsNone) {
  TraceBuilder builder(2);
  for (int rank = 0; rank < 2; ++rank) {
    const Message message{.peer = 1 - rank, .bytes = 40 * megabyte};
    const Handle receive = builder[rank].irecv(message, 19ms);
    builder[rank].send(message, 20ms).wait({receive}, 20ms);
  }
  EXPECT_THAT(kinds_of(builder.finish()), IsEmpty());
}

Duration batched(int i) {
  return i < 5 ? (i + 1) * 30ms : 390ms + i * 200us;
}

Duration pipelined(int i) {
  return (i + 1) * 8ms;
}

Trace bursts(const std::vector<Duration (*)(int)>& arrivals, const char* eager_limit = "65536") {
  TraceBuilder builder(2);
  use_open_mpi(builder, "self,tcp");
  builder.run().in_force["btl_tcp_eager_limit"] = eager_limit;
  for (const auto arrival : arrivals) {
    Exchange exchange{.bytes = megabyte, .arrival = arrival};
    exchange.post(builder);
    exchange.wait_in_order(builder);
  }
  return builder.finish();
}

TEST(BatchedArrival, JudgesByTheBulkAndGivesTheFirstAndLastTimes) {
  const Finding finding = only_finding(bursts({batched, batched}), Kind::batched_arrival);
  EXPECT_NEAR(ms(finding.time), 2 * 395, 5);
  EXPECT_EQ(fact<Duration>(finding, "time_to_first_s"), 30ms);
  EXPECT_EQ(fact<Duration>(finding, "time_to_last_s"), batched(49));
  EXPECT_THAT(finding.summary,
              AllOf(HasSubstr("45 of 50 receives"), HasSubstr("Each of the 2 bursts")));
  EXPECT_THAT(finding.advice, HasSubstr("btl_tcp_eager_limit 2000000"));
}

TEST(BatchedArrival, PointsToConnectionSetUpIfOnlyTheFirstBurstIsAffected) {
  const Finding finding =
      only_finding(bursts({batched, pipelined, pipelined}), Kind::batched_arrival);
  EXPECT_TRUE(fact<bool>(finding, "only_first_burst"));
  EXPECT_THAT(finding.summary, HasSubstr("connection"));
}

TEST(BatchedArrival, DoesNotAdviseALimitThatIsAlreadyHighEnough) {
  EXPECT_THAT(only_finding(bursts({batched}, "4000000"), Kind::batched_arrival).advice,
              Not(HasSubstr("eager_limit")));
}

TEST(BatchedArrival, APipelineIsNone) {
  EXPECT_THAT(kinds_of(bursts({pipelined, pipelined})), IsEmpty());
}

TEST(BatchedArrival, MessagesThatAreSentLateAreALateSender) {
  TraceBuilder builder(2);
  std::vector<Handle> receives;
  builder[0].until(100ms);
  for (int i = 1; i <= 20; ++i) {
    receives.push_back(builder[1].irecv({.peer = 0, .bytes = megabyte}, 100ms + i * 200us));
    builder[0].send({.peer = 1, .bytes = megabyte}, 100ms + i * 200us);
  }
  builder[1].wait(receives, 104ms).compute(100ms);
  EXPECT_THAT(kinds_of(builder.finish()), ElementsAre(Kind::late_sender));
}

TEST(BatchedArrival, AReceiverThatOnlyLooksAtTheEndIsNone) {
  TraceBuilder builder(2);
  Exchange exchange{.arrival = [](int i) { return 100ms + (i + 1) * 100us; }};
  exchange.post(builder);
  builder[1].until(100ms);
  exchange.wait_in_order(builder);
  EXPECT_THAT(kinds_of(builder.finish()), Not(Contains(Kind::batched_arrival)));
}

TEST(HeldCompletion, APipelineThatIsReportedLateIsNoBatch) {
  TraceBuilder builder(2);
  Exchange exchange;
  exchange.post(builder);
  exchange.wait_in_order(builder, 12800us);
  const Finding finding = only_finding(builder.finish(), Kind::held_completion);
  EXPECT_EQ(finding.time, 12ms);
  EXPECT_EQ(fact<std::uint64_t>(finding, "worst_later_requests"), 15);
}

Trace ping_pong(const char* transports, const std::function<Duration(int)>& latency) {
  TraceBuilder builder(2);
  use_open_mpi(builder, transports);
  for (int i = 0; i < 20; ++i) {
    ThreadBuilder& sender = builder[i % 2];
    const Time sent = sender.now();
    sender.send({.peer = 1 - i % 2}, sent + 5us);
    builder[1 - i % 2].recv({.peer = i % 2}, sent + latency(i));
  }
  return builder.finish();
}

Duration slow_at_first(int i) {
  return i == 0 ? 10'030us : 30us;
}

TEST(ConnectionSetup, IsTheExcessOfTheFirstMessageAndNoLateSender) {
  const Finding finding =
      only_finding(ping_pong("self,tcp", slow_at_first), Kind::connection_setup);
  EXPECT_EQ(finding.time, 10ms);
  EXPECT_EQ(fact<Duration>(finding, "later_s"), 30us);
}

TEST(ConnectionSetup, GainsTheSendersTimeTooAndIsOnlyALineInALongRun) {
  const auto run_with = [](Duration work) {
    TraceBuilder builder(2);
    use_open_mpi(builder, "self,tcp");
    for (int i = 0; i < 20; ++i) {
      const Time end = builder[0].now() + slow_at_first(i);
      builder[0].send({.peer = 1}, end).compute(work);
      builder[1].recv({.peer = 0}, end).compute(work);
    }
    return analyse(builder.finish());
  };
  const Analysis brief = run_with(10us);
  ASSERT_EQ(brief.findings.size(), 1);
  EXPECT_NEAR(in_seconds(brief.findings[0].gain.value_or(0s)), 0.01, 1e-4);
  EXPECT_THAT(brief.remarks, IsEmpty());
  const Analysis lasting = run_with(15ms);
  EXPECT_THAT(lasting.findings, IsEmpty());
  ASSERT_EQ(lasting.remarks.size(), 1);
  EXPECT_EQ(lasting.remarks[0].kind, Kind::connection_setup);
}

TEST(ConnectionSetup, NeitherASlowLinkNorSharedMemoryHasIt) {
  EXPECT_THAT(kinds_of(ping_pong("self,tcp", [](int) { return 10ms; })), Each(Kind::costly_call));
  EXPECT_THAT(kinds_of(ping_pong("self,vader,tcp", slow_at_first)), IsEmpty());
}

TEST(ConnectionSetup, ADifferenceBetweenClocksIsNone) {
  Trace trace = ping_pong("self,tcp", slow_at_first);
  trace.ranks[Rank(1)].clock_error = 10ms;
  EXPECT_THAT(kinds_of(trace), IsEmpty());
}

TEST(ConnectionSetup, ASlowFirstBarrierIsNoSlowCollective) {
  TraceBuilder builder(2);
  for (int i = 0; i < 10; ++i) {
    builder[0].barrier(10ms + i * 40us);
    builder[1].barrier(10ms + i * 40us);
  }
  EXPECT_THAT(kinds_of(builder.finish()), ElementsAre(Kind::connection_setup));
}

TEST(ConnectionSetup, OfMillisecondsIsOnlyALineInARunThatDidNotFinish) {
  for (const Duration first : {3ms, 300ms}) {
    TraceBuilder builder(2);
    for (int i = 0; i < 10; ++i) {
      builder[0].barrier(first + i * 40us);
      builder[1].barrier(first + i * 40us);
    }
    const Analysis analysis = analyse(builder.kill(first + 1ms));
    EXPECT_EQ(analysis.findings.size(), first == 3ms ? 0 : 1);
    EXPECT_EQ(analysis.remarks.size(), first == 3ms ? 1 : 0);
  }
}

TEST(ConnectionSetup, AFirstBarrierThatWaitsForARankThatWasNotSelectedIsNone) {
  TraceBuilder builder(3);
  builder[2].until(10ms);
  for (int i = 1; i <= 10; ++i) {
    for (int rank = 0; rank < 3; ++rank) {
      builder[rank].barrier(10ms + i * 40us);
    }
  }
  Trace trace = builder.finish();
  deselect(trace, 2);
  EXPECT_THAT(kinds_of(trace), IsEmpty());
}

/// Rank 0's Bsend reaches rank 1 only in the next barrier, and rank 1 passes it on to rank 2.
Trace stalled_rounds(int rounds, Timing timing, const char* transports) {
  TraceBuilder builder(3, timing);
  use_open_mpi(builder, transports);
  for (int round = 0; round < rounds; ++round) {
    const Time start = builder[0].now();
    builder[0].line(10).send({.peer = 1, .bytes = megabyte}, start + 200us, "MPI_Bsend");
    builder[0].compute(50ms).line(12).barrier(start + 51ms);
    builder[1].line(20).recv({.peer = 0, .bytes = megabyte}, start + 50'900us);
    builder[1].send({.peer = 2}, start + 50'950us).barrier(start + 51ms);
    builder[2].recv({.peer = 1}, start + 50'990us).barrier(start + 51ms);
  }
  return builder.finish();
}

TEST(StalledProgress, MergesRoundsAndIsNoLateSenderEvenDownstream) {
  const Finding finding =
      only_finding(stalled_rounds(10'000, Timing::exact, "self,tcp"), Kind::stalled_progress);
  EXPECT_EQ(finding.time, 10'000 * 50ms);
  EXPECT_EQ(finding.ranks, ranks({1}));
  EXPECT_EQ(fact<std::string>(finding, "posted_in"), "MPI_Bsend at app.c:10");
  EXPECT_EQ(fact<std::string>(finding, "released_by"), "MPI_Barrier at app.c:12");
  EXPECT_EQ(fact<Duration>(finding, "copy_per_call_s"), 200us);
  EXPECT_THAT(finding.advice, HasSubstr("btl_tcp_progress_thread"));
}

TEST(StalledProgress, ShowsInABlockingReceiveWithAnyTimingAndFitsItsAdviceToTheTransport) {
  const Finding finding =
      only_finding(stalled_rounds(3, Timing::reported, "self,vader"), Kind::stalled_progress);
  EXPECT_THAT(finding.advice, Not(HasSubstr("tcp")));
}

TEST(StalledProgress, WorkThatItDelaysIsNoImbalance) {
  TraceBuilder builder(2);
  const Handle send = builder[0].isend({.peer = 1, .bytes = megabyte}, 51ms);
  builder[0].until(50ms).wait({send}, 51ms).barrier(101ms);
  builder[1].recv({.peer = 0, .bytes = megabyte}, 51ms).compute(50ms).barrier(101ms);
  EXPECT_THAT(kinds_of(builder.finish()), ElementsAre(Kind::stalled_progress));
}

TEST(StalledProgress, BlamesAReceiverThatComputes) {
  TraceBuilder builder(2);
  const Handle receive = builder[1].irecv({.peer = 0, .bytes = megabyte}, 51ms);
  builder[1].until(50ms).wait({receive}, 51ms);
  builder[0].until(1ms).send({.peer = 1, .bytes = megabyte}, 51ms);
  const Finding finding = only_finding(builder.finish(), Kind::stalled_progress);
  EXPECT_EQ(finding.time, 49ms);
  EXPECT_EQ(fact<std::string>(finding, "absent_side"), "receiver");
}

TEST(StalledProgress, IsOnlyALineIfItIsSmallAndGainsNothing) {
  TraceBuilder builder(2);
  const Handle receive = builder[1].irecv({.peer = 0, .bytes = megabyte}, 51ms);
  builder[1].until(50ms).wait({receive}, 51ms).until(700ms).barrier(700ms);
  builder[0].until(1ms).send({.peer = 1, .bytes = megabyte}, 51ms).until(700ms).barrier(700ms);
  const Trace trace = builder.finish();
  EXPECT_THAT(kinds_of(trace), IsEmpty());
  EXPECT_TRUE(any_finding(trace, Kind::stalled_progress).is_remark);
}

}  // namespace
}  // namespace landfall::analysis
