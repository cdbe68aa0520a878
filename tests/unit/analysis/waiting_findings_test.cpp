// Late peers, slow collectives and oversubscription.
#include "tests/unit/analysis/scenario.hpp"

namespace landfall::analysis {
namespace {

TEST(Findings, ABalancedComputeBoundRunHasNone) {
  TraceBuilder builder(16);
  iterate(builder, 16, 100, "MPI_Allreduce", 8, 20us,
          [](int rank, int round) { return 10ms + (rank * 7 + round * 3) % 10 * 50us; });
  EXPECT_THAT(kinds_of(builder.finish()), IsEmpty());
}

TEST(LateSender, NamesTheSenderAndWhatItWasDoing) {
  TraceBuilder builder(2);
  for (int round = 1; round <= 100; ++round) {
    builder[0].until(round * 10ms).line(5).send({.peer = 1}, round * 10ms + 5us);
    builder[1].until(round * 10ms - 4ms).line(9).recv({.peer = 0}, round * 10ms + 9us);
  }
  const Finding finding = any_finding(builder.finish(), Kind::late_sender);
  EXPECT_NEAR(ms(finding.time), 400, 0.5);
  EXPECT_EQ(finding.title, "Rank 0 sends late");
  EXPECT_THAT(finding.summary, AllOf(HasSubstr("MPI_Recv at app.c:9"), HasSubstr("outside MPI")));
}

TEST(LateSender, TheExcerptOfShortWaitsHoldsEnoughOfThemToShowIt) {
  TraceBuilder builder(3);
  for (int round = 1; round <= 1000; ++round) {
    builder[0].until(round * 100us).send({.peer = 2}, round * 100us);
    builder[2].recv({.peer = 0}, round * 100us);
  }
  const Selection excerpt = any_finding(builder.finish(), Kind::late_sender).worst.excerpt;
  EXPECT_LT(excerpt.time.length(), 50ms);
  EXPECT_FALSE(excerpt.includes(Rank(1)));
}

TEST(LateReceiver, NamesTheReceiver) {
  TraceBuilder builder(2);
  builder[0].send({.peer = 1, .bytes = megabyte}, 31ms);
  builder[1].until(30ms).recv({.peer = 0, .bytes = megabyte}, 31ms);
  const Finding finding = any_finding(builder.finish(), Kind::late_receiver);
  EXPECT_EQ(finding.time, 30ms);
  EXPECT_EQ(fact<std::vector<Rank>>(finding, "late_ranks"), ranks({1}));
}

TEST(LateSender, IsWhatAnExchangeWaitsForInWhicheverOrderThePeerPosts) {
  for (const bool blocking : {true, false}) {
    TraceBuilder builder(2);
    builder[0].until(30ms);
    for (int rank = 0; rank < 2; ++rank) {
      const Message message{.peer = 1 - rank, .bytes = megabyte};
      ThreadBuilder& thread = builder[rank];
      if (blocking) {
        thread.sendrecv(message, message, 31ms);
      } else {
        thread.wait({thread.isend(message, 31ms), thread.irecv(message, 31ms)}, 31ms);
      }
    }
    EXPECT_NEAR(ms(any_finding(builder.finish(), Kind::late_sender).time), 30, 0.01);
  }
}

TEST(LateReceiver, IsStillFoundInAnExchangeWhoseOtherMessageCameEarly) {
  TraceBuilder builder(2);
  builder[0].sendrecv({.peer = 1, .bytes = megabyte}, {.peer = 1}, 31ms);
  builder[1].send({.peer = 0}, 1us).until(30ms).recv({.peer = 0, .bytes = megabyte}, 31ms);
  EXPECT_NEAR(ms(any_finding(builder.finish(), Kind::late_receiver).time), 30, 0.01);
}

TEST(LateSender, IsWorthWhatTheReceiverCouldHaveDoneMeanwhile) {
  for (const Duration receivers_work : {1ms, 30ms}) {
    TraceBuilder builder(2);
    builder[0].compute(30ms).send({.peer = 1}, 30ms);
    builder[1].recv({.peer = 0}, 30ms).compute(receivers_work);
    const Finding finding = any_finding(builder.finish(), Kind::late_sender);
    EXPECT_EQ(finding.gain, receivers_work);
    EXPECT_EQ(finding.is_remark, receivers_work == 1ms);
    EXPECT_THAT(finding.advice, HasSubstr("Send as soon as"));
  }
}

TEST(LateSender, TheTracersPauseIsNotTheProgramsFault) {
  TraceBuilder builder(2);
  builder[0].pause(30ms).compute(5ms).send({.peer = 1}, 35ms).barrier(35ms);
  builder[1].compute(5ms).recv({.peer = 0}, 35ms).barrier(35ms);
  EXPECT_THAT(kinds_of(builder.finish()), IsEmpty());
}

TEST(LateSender, AWaitWithinTheErrorBetweenTwoClocksIsNone) {
  TraceBuilder builder(2);
  builder.process(1).clock_error = 30ms;
  builder[0].until(30ms).send({.peer = 1}, 30ms);
  builder[1].recv({.peer = 0}, 30ms).compute(30ms);
  EXPECT_THAT(kinds_of(builder.finish()), IsEmpty());
}

TEST(LateSender, RanksThatShareAClockHaveNoErrorBetweenThem) {
  for (const std::size_t clock : {0, 1}) {
    TraceBuilder builder(2);
    builder.process(0).clock_error = builder.process(1).clock_error = 30ms;
    builder.process(0).clock = ClockId(0);
    builder.process(1).clock = ClockId(clock);
    builder[0].until(30ms).send({.peer = 1}, 30ms);
    builder[1].recv({.peer = 0}, 30ms).compute(30ms);
    EXPECT_EQ(kinds_of(builder.finish()),
              clock == 0 ? std::vector{Kind::late_sender} : std::vector<Kind>());
  }
}

TEST(LateSender, AWaitThatBeganBeforeTheLoadedPartHasNoKnownCause) {
  TraceBuilder builder(2);
  builder[0].until(30ms).send({.peer = 1}, 30ms);
  builder[1].until(10ms).recv({.peer = 0}, 30ms).compute(30ms);
  Trace trace = builder.finish();
  EXPECT_THAT(kinds_of(trace), ElementsAre(Kind::late_sender));
  trace.loaded.begin = 10ms;
  EXPECT_THAT(kinds_of(trace), IsEmpty());
}

TEST(CollectiveImbalance, NamesTheLastRank) {
  TraceBuilder builder(8);
  iterate(builder, 8, 50, "MPI_Allreduce", 8, 20us,
          [](int rank, int) { return rank == 5 ? 30ms : 10ms; });
  const Finding finding = any_finding(builder.finish(), Kind::collective_imbalance);
  EXPECT_EQ(finding.time, 7 * 50 * 20ms);
  EXPECT_EQ(finding.title, "Rank 5 enters MPI_Allreduce last");
  EXPECT_EQ(finding.ranks, ranks({0, 1, 2, 3, 4, 6, 7}));
}

TEST(CollectiveImbalance, BlamesNoSingleRankWhenTheyTakeTurns) {
  TraceBuilder builder(4);
  iterate(builder, 4, 40, "MPI_Barrier", 0, 20us,
          [](int rank, int round) { return rank == round % 4 ? 30ms : 10ms; });
  EXPECT_THAT(any_finding(builder.finish(), Kind::collective_imbalance).title,
              HasSubstr("different times"));
}

Trace gathers(int size, Duration cost, const char* name = "MPI_Gather", std::uint64_t bytes = 16) {
  TraceBuilder builder(static_cast<std::size_t>(size));
  builder.place(24, 24);
  builder.run().library = "MVAPICH2 2.3";
  builder.run().settings = {{"MV2_USE_SHMEM_COLL", "1"}, {"MV2_ENABLE_AFFINITY", "0"}};
  iterate(builder, size, 51, name, bytes, cost,
          [](int rank, int) { return 5ms + rank % 7 * 10us; });
  return builder.finish();
}

TEST(SlowCollective, FindsTheReportedGatherOnThreeThousandRanks) {
  const Finding finding = only_finding(gathers(3000, 406ms), Kind::slow_collective);
  EXPECT_EQ(fact<Duration>(finding, "after_last_arrival_s"), 406ms);
  EXPECT_LT(fact<Duration>(finding, "late_peer_s"), 100us);
  EXPECT_NEAR(in_seconds(finding.time), 3000 * 51 * 0.406, 3000 * 51 * 0.01);
  EXPECT_THAT(finding.summary, AllOf(HasSubstr("12 rounds of 25 us"), HasSubstr("125 hosts")));
  EXPECT_THAT(finding.advice, AllOf(HasSubstr("MV2_USE_SHMEM_COLL=1"), Not(HasSubstr("AFFINITY"))));
  EXPECT_EQ(finding.tables.front().rows.size(), 125);
}

TEST(SlowCollective, AdvisesTunedSettingsOnlyWhereTheyTakeEffect) {
  const auto advice = [](int size, const char* library, decltype(model::Run::settings) settings) {
    Trace trace = gathers(size, 406ms);
    trace.run.library = library;
    trace.run.settings = std::move(settings);
    return only_finding(trace, Kind::slow_collective).advice;
  };
  const auto tuned_alone =
      AllOf(HasSubstr("coll_tuned_gather_algorithm N"), Not(HasSubstr("han ")));
  const auto without_han = HasSubstr("--mca coll_han_priority 0 --mca coll_tuned_use_dynamic");
  EXPECT_THAT(advice(48, "Open MPI 4.1.4", {}), tuned_alone);
  EXPECT_THAT(advice(24, "Open MPI 5.0.11", {}), tuned_alone) << "one host";
  EXPECT_THAT(advice(48, "Open MPI 5.0.11", {}), without_han);
  const std::pair<const std::string, std::string> set{"coll_tuned_gather_algorithm", "binomial"};
  EXPECT_THAT(advice(48, "Open MPI 5.0.11", {set}), without_han);
  EXPECT_THAT(advice(48, "Open MPI 5.0.11", {set, {"coll", "^han"}}), HasSubstr("=binomial"));
  EXPECT_THAT(advice(48, "Open MPI 4.1.4", {set, {"coll_han_priority", "100"}}),
              AllOf(HasSubstr("coll_han_priority=100"), Not(HasSubstr("binomial"))));
}

TEST(SlowCollective, ItsHealthyTwinHasNoFinding) {
  EXPECT_THAT(kinds_of(gathers(3000, 577us)), IsEmpty());
}

TEST(SlowCollective, TheYardstickGrowsWithTheSize) {
  for (const char* name : {"MPI_Bcast", "MPI_Allreduce", "MPI_Alltoall", "MPI_Scatter"}) {
    EXPECT_THAT(kinds_of(gathers(48, 100ms, name, 8)), ElementsAre(Kind::slow_collective)) << name;
    EXPECT_THAT(kinds_of(gathers(48, 100ms, name, 8 * megabyte)), IsEmpty()) << name;
  }
}

TEST(SlowCollective, OneHiccupAmongManyCallsIsNone) {
  TraceBuilder builder(4);
  for (const Duration cost : {20us, 20us, 50'000us, 20us, 20us}) {
    iterate(builder, 4, 1, "MPI_Barrier", 0, cost, [](int, int) { return 1ms; });
  }
  EXPECT_THAT(kinds_of(builder.finish()), IsEmpty());
}

TEST(SlowCollective, OneThatIsVerySlowIsEnoughAndIsNoConnection) {
  TraceBuilder builder(4);
  iterate(builder, 4, 1, "MPI_Gather", 16, 406ms, [](int, int) { return 1ms; });
  iterate(builder, 4, 9, "MPI_Allreduce", 16, 20us, [](int, int) { return 1ms; });
  EXPECT_THAT(kinds_of(builder.finish()), ElementsAre(Kind::slow_collective));
}

TEST(LateSender, TimeWithoutACpuLongBeforeTheWaitDoesNotExcuseIt) {
  TraceBuilder builder(2);
  builder[0].until(1s).barrier(1s).until(1200ms).send({.peer = 1}, 1200ms);
  builder[0].sample({}).sample({.time = 1200ms, .cpu_time = 960ms, .run_queue_wait = 240ms});
  builder[1].until(1s).barrier(1s).recv({.peer = 0}, 1200ms);
  EXPECT_NEAR(ms(any_finding(builder.finish(), Kind::late_sender).time), 160, 0.01);
}

/// Four ranks that take turns at losing a time slice.
void take_turns(TraceBuilder& builder, std::uint32_t cpus, double share_off_cpu) {
  builder.place(4, cpus);
  use_open_mpi(builder, "self,vader");
  iterate(builder, 4, 200, "MPI_Allreduce", 8, 4ms,
          [](int rank, int round) { return rank == round % 4 ? 4500us : 500us; });
  for (int rank = 0; rank < 4; ++rank) {
    starve(builder[rank], share_off_cpu);
  }
}

TEST(Oversubscription, AStarvedRankIsNoImbalanceAndNoSlowCollective) {
  TraceBuilder builder(4);
  take_turns(builder, 2, 0.5);
  const Finding finding = only_finding(builder.finish(), Kind::oversubscription);
  EXPECT_NEAR(ms(finding.time), 4 * 1700 * 0.5, 10);
  EXPECT_EQ(fact<double>(finding, "ranks_per_core"), 2);
  EXPECT_THAT(finding.advice, HasSubstr("mpi_yield_when_idle 1"));
}

TEST(Oversubscription, NeverAdvisesASettingThatIsOn) {
  TraceBuilder builder(4);
  take_turns(builder, 2, 0.5);
  builder.run().in_force["mpi_yield_when_idle"] = "1";
  EXPECT_THAT(only_finding(builder.finish(), Kind::oversubscription).advice,
              Not(HasSubstr("yield")));
}

TEST(Oversubscription, TellsHardwareThreadsFromCores) {
  TraceBuilder builder(4);
  take_turns(builder, 2, 0.5);
  for (int rank = 0; rank < 4; ++rank) {
    builder.process(rank).placement.cores = {0, 0};
  }
  EXPECT_THAT(only_finding(builder.finish(), Kind::oversubscription).summary,
              HasSubstr("2 hardware threads on 1 allowed core"));
}

TEST(Oversubscription, CountsAQuotaAsCpus) {
  TraceBuilder builder(4);
  take_turns(builder, 64, 0.5);
  for (int rank = 0; rank < 4; ++rank) {
    builder.process(rank).placement.cpu_quota = 2;
  }
  EXPECT_THAT(only_finding(builder.finish(), Kind::oversubscription).summary,
              HasSubstr("a quota of 2 CPUs"));
}

TEST(Oversubscription, WaitingForACpuAloneIsNoFindingButIsMentioned) {
  TraceBuilder builder(4);
  take_turns(builder, 4, 0.5);
  const Analysis analysis = analyse(builder.finish());
  EXPECT_THAT(kinds_of(analysis), Not(Contains(Kind::oversubscription)));
  EXPECT_THAT(report::unanswered(analysis), Contains(HasSubstr("waited for a CPU for 50%")));
}

TEST(Oversubscription, RanksThatWouldBeIdleAnywayLoseNothingWithoutACpu) {
  TraceBuilder builder(4);
  builder.place(4, 2);
  iterate(builder, 4, 5, "MPI_Barrier", 0, 20us,
          [](int rank, int) { return rank == 0 ? 100ms : 1ms; });
  for (int rank = 0; rank < 4; ++rank) {
    starve(builder[rank], rank == 0 ? 0.01 : 0.33);
  }
  EXPECT_THAT(kinds_of(builder.finish()),
              ElementsAre(Kind::load_imbalance, Kind::collective_imbalance));
}

TEST(Oversubscription, CountsAllRanksOfTheHostButNamesOnlyTheSelected) {
  TraceBuilder builder(4);
  take_turns(builder, 2, 0.5);
  Trace trace = builder.finish();
  deselect(trace, 0);
  deselect(trace, 3);
  const Finding finding = only_finding(trace, Kind::oversubscription);
  EXPECT_EQ(finding.ranks, ranks({1, 2}));
  EXPECT_THAT(finding.summary, AllOf(HasSubstr("4 ranks share 2 allowed cores"),
                                     HasSubstr("Ranks 1-2 were ready to run")));
}

TEST(Slowdown, OfAFewRanksNeedsManyStepsOrMoreThanASharedCoreExplains) {
  const auto kinds = [](int steps, int times_as_long) {
    TraceBuilder builder(2);
    initialise(builder, 2);
    iterate(builder, 2, steps, "MPI_Allreduce", 8, 5us, [&](int /*rank*/, int step) {
      return Duration(100ms) + Duration(90ms) * (times_as_long - 1) * step / steps;
    });
    return kinds_of(finalised(builder, 2));
  };
  EXPECT_THAT(kinds(12, 2), IsEmpty());
  EXPECT_THAT(kinds(12, 4), ElementsAre(Kind::slowdown));
  EXPECT_THAT(kinds(60, 2), ElementsAre(Kind::slowdown));
}

}  // namespace
}  // namespace landfall::analysis
