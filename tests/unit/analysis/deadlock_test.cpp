#include "tests/unit/analysis/scenario.hpp"

namespace landfall::analysis {
namespace {

bool is_deadlocked(const Trace& trace) {
  const std::vector<Kind> kinds = kinds_of(trace);
  return !kinds.empty() && kinds.front() == Kind::deadlock;
}

TEST(Deadlock, NamesTheCycleAndGroupsItsRanks) {
  TraceBuilder builder(4);
  for (int rank = 0; rank < 4; ++rank) {
    builder[rank].until(rank * 1ms).line(7).recv({.peer = (rank + 1) % 4, .tag = 5}, never);
  }
  const Finding finding = only_finding(builder.kill(2003ms), Kind::deadlock);
  EXPECT_THAT(
      finding.summary,
      AllOf(HasSubstr("Ranks 0-3 are in MPI_Recv at app.c:7"), HasSubstr("(tag 5, MPI_COMM_WORLD)"),
            HasSubstr("0 -> 1 -> 2 -> 3 -> 0"), HasSubstr("at least 2 s")));
  EXPECT_EQ(finding.tables.front().rows.size(), 1);
}

TEST(Deadlock, NamesTheRankThatNeverReachedTheCollective) {
  TraceBuilder builder(4);
  for (int rank = 0; rank < 3; ++rank) {
    builder[rank].barrier(never);
  }
  builder[3].call("MPI_Finalize", never);
  EXPECT_THAT(only_finding(builder.kill(1s), Kind::deadlock).summary,
              AllOf(HasSubstr("which rank 3 never reached"),
                    HasSubstr("Rank 3 already called MPI_Finalize")));
}

/// Four ranks, whose steps of 10 ms are a barrier and a reduction. They are after the 12th barrier.
void run_into_twelfth_step(TraceBuilder& builder) {
  for (int rank = 0; rank < 4; ++rank) {
    for (int step = 0; step < 12; ++step) {
      builder[rank].until(step * 10ms).line(10).barrier(step * 10ms + 1us);
      if (step < 11) {
        builder[rank].until(step * 10ms + 9ms).line(20);
        builder[rank].collective("MPI_Allreduce", step * 10ms + 9001us, {.bytes = 8});
      }
    }
    builder[rank].until(119ms).line(20);
  }
}

TEST(Deadlock, BeginsWithTheRankThatLeftTheUsualOrderAndItsStep) {
  for (const bool finalizes : {true, false}) {
    TraceBuilder builder(4);
    run_into_twelfth_step(builder);
    for (const int rank : {0, 1, 3}) {
      builder[rank].collective("MPI_Allreduce", never, {.bytes = 8});
    }
    builder[2].line(30);
    if (finalizes) {
      builder[2].call("MPI_Finalize", never);
    } else {
      builder[2].recv({.peer = 0}, never);
    }
    const Trace trace = builder.kill(1s);
    ASSERT_TRUE(is_deadlocked(trace));
    const Finding finding = only_finding(trace, Kind::deadlock);
    EXPECT_THAT(finding.summary,
                AllOf(testing::StartsWith("Rank 2 left the usual order of calls in step 12: after "
                                          "MPI_Barrier at app.c:10 it called"),
                      HasSubstr("at app.c:30 instead of MPI_Allreduce at app.c:20.")));
    EXPECT_EQ(finding.advice.starts_with("Rank 2 went to MPI_Finalize"), finalizes);
  }
}

TEST(Deadlock, WhatAllRanksDoIsNoDeparture) {
  TraceBuilder builder(4);
  run_into_twelfth_step(builder);
  for (int rank = 0; rank < 4; ++rank) {
    builder[rank].line(30).recv({.peer = (rank + 1) % 4}, never);
  }
  EXPECT_THAT(only_finding(builder.kill(1s), Kind::deadlock).summary, Not(HasSubstr("usual")));
}

TEST(Deadlock, ARankOutsideMpiMayStillComeAndIsReportedAsLate) {
  TraceBuilder builder(3);
  builder[0].barrier(never);
  builder[1].barrier(never);
  builder[2].line(3).call("MPI_Comm_rank", 1us);
  EXPECT_THAT(only_finding(builder.kill(5s), Kind::collective_imbalance).summary,
              AllOf(HasSubstr("Rank 2 was last seen outside MPI"), HasSubstr("no deadlock")));
}

TEST(Deadlock, IsNotWhatEndedAJobWhoseAbortReturned) {
  for (const bool finalizes : {true, false}) {
    TraceBuilder builder(2);
    builder[0].recv({.peer = 1}, never);
    builder[1].call("MPI_Abort", 1ms);
    if (finalizes) {
      builder[1].call("MPI_Finalize", never);
    } else {
      builder[1].recv({.peer = 0}, never);
    }
    EXPECT_FALSE(is_deadlocked(builder.kill(2ms)));
  }
}

TEST(Deadlock, ARankWhoseRecordIsCutShortMayStillAct) {
  for (const Ending ending : {Ending::stopped, Ending::missing}) {
    TraceBuilder builder(2);
    builder[0].recv({.peer = 1}, never);
    builder[1].recv({.peer = 0}, never);
    builder.process(1).ending = ending;
    EXPECT_FALSE(is_deadlocked(builder.kill(1s)));
  }
}

TEST(Deadlock, AThreadOutsideMpiMayStillAct) {
  for (const Time other_thread_leaves : {Time(1ms), never}) {
    TraceBuilder builder(2);
    builder[0].recv({.peer = 1}, never);
    builder[1].recv({.peer = 0}, never);
    builder.thread(1, 1).probe({.peer = 0, .tag = 9}, other_thread_leaves);
    EXPECT_EQ(is_deadlocked(builder.kill(1s)), other_thread_leaves == never);
  }
}

TEST(Deadlock, AMessageOnItsWayIsProgress) {
  for (const int source : {1, any_source}) {
    TraceBuilder builder(2);
    builder[0].recv({.peer = source, .tag = source == 1 ? 3 : any_tag}, never);
    builder[1].send({.peer = 0, .bytes = 900 * megabyte, .tag = 3}, never);
    EXPECT_FALSE(is_deadlocked(builder.kill(1s)));
  }
}

TEST(Deadlock, PointsOutAMessageWithTheWrongTag) {
  TraceBuilder builder(2);
  builder[0].recv({.peer = 1, .tag = 1}, never);
  builder[1].send({.peer = 0, .tag = 2}, 1us).recv({.peer = 0}, never);
  EXPECT_THAT(only_finding(builder.kill(1s), Kind::deadlock).summary, HasSubstr("but with tag 2"));
}

TEST(Deadlock, SmallSendsAreStuckOnlyOnceTheyHaveLasted) {
  for (const Time killed : {Time(2us), Time(1s)}) {
    TraceBuilder builder(2);
    builder[0].send({.peer = 1}, never);
    builder[1].send({.peer = 0}, never);
    EXPECT_EQ(is_deadlocked(builder.kill(killed)), killed == 1s);
  }
}

TEST(Deadlock, WaitanyNeedsOneLivePeerAndWaitallAll) {
  for (const std::string name : {"MPI_Waitany", "MPI_Waitall"}) {
    TraceBuilder builder(3);
    builder[0].wait({builder[0].irecv({.peer = 1}, never), builder[0].irecv({.peer = 2}, never)},
                    never, name);
    builder[1].recv({.peer = 0}, never);
    builder[2].compute(1s);
    EXPECT_EQ(is_deadlocked(builder.kill(1s)), name == "MPI_Waitall");
  }
}

TEST(Deadlock, AnySourceNeedsOneLiveRankOfItsCommunicator) {
  for (const bool in_world : {true, false}) {
    TraceBuilder builder(3);
    const CommunicatorId communicator = in_world ? world : builder.communicator({0, 1});
    builder[0].recv({.peer = any_source, .communicator = communicator}, never);
    builder[1].recv({.peer = 0}, never);
    builder[2].compute(1s);
    EXPECT_EQ(is_deadlocked(builder.kill(1s)), !in_world);
  }
}

TEST(Deadlock, AHungWaitallBlamesOnlyThePeerWhoseMessageIsMissing) {
  TraceBuilder builder(3);
  builder[0].wait({builder[0].irecv({.peer = 1}, 2ms), builder[0].irecv({.peer = 2}, never)},
                  never);
  builder[1].send({.peer = 0}, 1ms).call("MPI_Finalize", never);
  builder[2].call("MPI_Finalize", never);
  EXPECT_THAT(only_finding(builder.kill(1s), Kind::deadlock).summary,
              HasSubstr("waiting for rank 2 to send"));
}

TEST(Deadlock, RanksInDifferentCollectivesAreStuckButNotRanksInTheSame) {
  for (const std::string name : {"MPI_Barrier", "MPI_Allreduce"}) {
    TraceBuilder builder(2);
    builder[0].barrier(never);
    builder[1].collective(name, never, {.bytes = 8});
    EXPECT_EQ(is_deadlocked(builder.kill(1s)), name != "MPI_Barrier");
  }
}

TEST(Deadlock, AChainOfSixteenThousandRanksEndsInItsCycle) {
  constexpr int size = 16'384;
  TraceBuilder builder(size);
  for (int rank = 0; rank < size - 1; ++rank) {
    builder[rank].barrier(never);
  }
  builder[size - 1].recv({.peer = 0}, never);
  const Finding finding = only_finding(builder.kill(1s), Kind::deadlock);
  EXPECT_EQ(finding.ranks.size(), size);
  EXPECT_EQ(fact<std::vector<Rank>>(finding, "cycle"), ranks({0, size - 1}));
}

TEST(Deadlock, ARankThatWasNotSelectedIsNeitherAbsentNorLate) {
  for (const bool absent_rank_selected : {true, false}) {
    TraceBuilder builder(3);
    builder[0].barrier(never);
    builder[1].barrier(never);
    builder[2].recv({.peer = 0}, never);
    Trace trace = builder.kill(1s);
    deselect(trace, 1);
    if (absent_rank_selected) {
      EXPECT_THAT(only_finding(trace, Kind::deadlock).summary,
                  HasSubstr("rank 2 never reached; the trace does not show whether rank 1 came"));
    } else {
      deselect(trace, 2);
      EXPECT_THAT(kinds_of(trace), IsEmpty());
      EXPECT_THAT(report::unanswered(analyse(trace)), Contains(HasSubstr("takes all ranks")));
    }
  }
}

}  // namespace
}  // namespace landfall::analysis
