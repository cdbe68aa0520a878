// Records that break off: dead ranks, threads outside MPI, and jobs that only seem to hang.
#include "analysis/hangs/standstill.hpp"
#include "tests/unit/analysis/scenario.hpp"

namespace landfall::analysis {
namespace {

/// The rank's record stops at its last call, as that of a rank outside MPI does when it dies.
void stop_record(Trace& trace, int rank) {
  Process& process = trace.ranks[Rank(static_cast<std::size_t>(rank))];
  process.recorded.end = process.calls.leave.back();
}

TEST(DeadRank, IsNoLatePeerOfAnyKind) {
  for (const std::string call : {"send", "recv", "barrier"}) {
    TraceBuilder builder(3);
    if (call == "barrier") {
      builder[0].barrier(never);
      builder[2].barrier(never);
    } else if (call == "send") {
      builder[0].send({.peer = 1, .bytes = megabyte}, never);
    } else {
      builder[0].recv({.peer = 1}, never);
    }
    builder[1].until(9ms).call("MPI_Comm_rank", 10ms);
    if (call != "barrier") {
      builder[2].recv({.peer = 0, .tag = 9}, never);
    }
    Trace trace = builder.kill(1s);
    const Analysis if_alive = analyse(trace);
    EXPECT_THAT(kinds_of(if_alive), Not(IsEmpty())) << call;
    EXPECT_TRUE(if_alive.efficiency.of_the_run());

    stop_record(trace, 1);
    const Analysis analysis = analyse(trace);
    EXPECT_THAT(kinds_of(trace), IsEmpty()) << call;
    EXPECT_THAT(analysis.remarks, IsEmpty());
    EXPECT_NEAR(ms(analysis.split.unknown), 2 * 990, 1);
    EXPECT_FALSE(analysis.efficiency.of_the_run());
    EXPECT_THAT(report::unanswered(analysis),
                Contains(AllOf(HasSubstr("Rank 1 ended"), HasSubstr("crashed then, or hung"))));
  }
}

TEST(DeadRank, IsALatePeerIfItsSamplesEndJustBeforeTheJob) {
  for (const Duration lag : {200ms, 400ms}) {
    TraceBuilder builder(2);
    for (int rank = 0; rank < 2; ++rank) {
      builder[rank].path("main:1").barrier(10us).compute(1ms);
    }
    builder[0].barrier(never);
    Trace trace = builder.kill(5s);
    trace.ranks[Rank(1)].recorded.end = 5s - lag;
    const Analysis analysis = analyse(trace);
    EXPECT_EQ(kinds_of(analysis).empty(), lag == 400ms);
    EXPECT_THAT(analysis.remarks, IsEmpty());
  }
}

TEST(DeadRank, HasSurelyEndedIfItAbortedOrOthersStillRun) {
  for (const bool aborts : {true, false}) {
    TraceBuilder builder(2);
    builder[0].recv({.peer = 1}, never);
    builder[1].call(aborts ? "MPI_Abort" : "MPI_Comm_rank", 1us);
    builder.process(0).ending = aborts ? Ending::killed : Ending::running;
    Trace trace = builder.kill(1s);
    if (!aborts) {
      stop_record(trace, 1);
    }
    EXPECT_THAT(kinds_of(trace), IsEmpty());
    EXPECT_THAT(report::unanswered(analyse(trace)),
                Contains(AllOf(HasSubstr("Rank 1 ended"), Not(HasSubstr("hung")))));
  }
}

TEST(OtherThreads, OfAnyRankInACycleTurnItsProofIntoACondition) {
  for (const OtherThreads others :
       {OtherThreads::unknown, OtherThreads::cannot_act, OtherThreads::may_act}) {
    TraceBuilder builder(3);
    for (int rank = 0; rank < 3; ++rank) {
      builder[rank].recv({.peer = (rank + 1) % 3}, never);
      builder.process(rank).other_threads = rank == 1 ? others : OtherThreads::cannot_act;
    }
    const Trace trace = builder.kill(1s);
    if (others == OtherThreads::may_act) {
      EXPECT_THAT(kinds_of(trace), IsEmpty());
      EXPECT_THAT(report::unanswered(analyse(trace)),
                  Contains(AllOf(HasSubstr("Ranks 0-2 are"), HasSubstr("thread of rank 1"))));
    } else {
      const bool is_hedged =
          only_finding(trace, Kind::deadlock).summary.find("unless a thread") != std::string::npos;
      EXPECT_EQ(is_hedged, others == OtherThreads::unknown);
    }
  }
}

Duration healthy_standstill(TraceBuilder& builder) {
  builder.process(0).ending = builder.process(1).ending = Ending::running;
  const Trace trace = builder.kill(1s);
  return longest_healthy_standstill(trace, analyse(trace));
}

TEST(Standstill, ATransferMayTakeTheTimeOfItsBytesOnlyIfItHasBothSides) {
  for (const int tag : {0, 1}) {
    TraceBuilder builder(2);
    builder[0].recv({.peer = 1, .tag = tag}, never);
    builder[1].send({.peer = 0, .bytes = 10 * megabyte}, never);
    EXPECT_EQ(healthy_standstill(builder), tag == 0 ? 100s : 0s);
  }
}

TEST(Standstill, ACallThatWaitsForNoRankMayTakeAnyTime) {
  for (const std::string call : {"MPI_File_write", "MPI_Reduce_local", "MPI_Comm_accept",
                                 "MPI_Wait", "MPI_Buffer_detach", "MPI_Win_free"}) {
    TraceBuilder builder(2);
    builder[0].recv({.peer = 1}, never);
    builder[1].call(call, never);
    const bool waits_for_ranks = call == "MPI_Buffer_detach" || call == "MPI_Win_free";
    EXPECT_EQ(healthy_standstill(builder), waits_for_ranks ? 0s : Duration::max()) << call;
  }
}

TEST(Standstill, AReductionThatAllHaveEnteredHangsUnlessItMayRunTheProgramsCode) {
  for (const bool has_own : {true, false}) {
    TraceBuilder builder(2);
    builder.run().has_own_reductions = has_own;
    builder[0].collective("MPI_Allreduce", never, {.bytes = 8});
    builder[1].collective("MPI_Allreduce", never, {.bytes = 8});
    EXPECT_EQ(healthy_standstill(builder) > 1s, has_own);
  }
}

}  // namespace
}  // namespace landfall::analysis
