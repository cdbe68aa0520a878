// Waits that go through windows, files, neighbours and nonblocking collectives.
#include "analysis/statistics/statistics.hpp"
#include "tests/support/window_run.hpp"
#include "tests/unit/analysis/scenario.hpp"

namespace landfall::analysis {
namespace {

TEST(WindowsAndFiles, WaitsIoAndBytesAreThoseOfTheSimulation) {
  for (std::uint32_t seed = 0; seed < 100 && !HasFailure(); ++seed) {
    SCOPED_TRACE(seed);
    const WindowRun run = window_run(seed);
    const Analysis analysis = analyse(run.trace);
    const Statistics statistics = gather_statistics(run.trace, analysis.matching, analysis.split);
    for (const RankRow& row : statistics.ranks) {
      EXPECT_EQ(row.totals.parts.late_peer, run.waiting.at(row.rank.index()));
      EXPECT_EQ(row.totals.parts.io, run.in_io.at(row.rank.index()));
    }
    EXPECT_EQ(analysis.split.unknown, 0s);
    EXPECT_EQ(statistics.other_traffic.one_sided.bytes, run.bytes_put);
    EXPECT_EQ(statistics.other_traffic.file_writes.bytes, run.bytes_written);
  }
}

/// Rank 1 has a lock on rank 0 until 50 ms. Rank 0 asks for one at 1 ms, and gets it at 51 ms.
Trace two_locks(AccessKind first, AccessKind second) {
  TraceBuilder builder(2);
  const Message target{.communicator = builder.communicator({0, 1}, "", ContextKind::window)};
  const AccessHandle held = builder[1].call("MPI_Win_lock", 1us).begins(first, target);
  builder[1].until(50ms).call("MPI_Win_unlock", 51ms).ends(held);
  const AccessHandle asked =
      builder[0].until(1ms).call("MPI_Win_lock", 51ms).begins(second, target);
  builder[0].call("MPI_Win_unlock", 52ms).ends(asked).compute(50ms);
  return builder.finish();
}

TEST(WindowsAndFiles, OnlyLocksThatConflictMakeARankWait) {
  using enum AccessKind;
  EXPECT_NEAR(ms(only_finding(two_locks(shared_lock, exclusive_lock), Kind::serialisation).time),
              49, 0.01);
  EXPECT_THAT(kinds_of(two_locks(exclusive_lock, shared_lock)), ElementsAre(Kind::serialisation));
  EXPECT_THAT(kinds_of(two_locks(shared_lock, shared_lock)), IsEmpty());
}

TEST(WindowsAndFiles, AFenceThatReturnsBeforeAPeerComesDidNotWaitForIt) {
  TraceBuilder builder(2);
  const Operation window{.communicator = builder.communicator({0, 1}, "", ContextKind::window)};
  builder[0].collective("MPI_Win_fence", 10ms, window);
  builder[1].until(20ms).collective("MPI_Win_fence", 21ms, window);
  EXPECT_THAT(analyse(builder.finish()).split.wait_states[Rank(0)], IsEmpty());
}

TEST(WindowsAndFiles, AProvenDeadlockInAFileCallLeavesNothingUnanswered) {
  TraceBuilder builder(2);
  const Operation file{.communicator = builder.communicator({0, 1}, "out.h5", ContextKind::file)};
  builder[0].collective("MPI_File_write_all", never, file);
  builder[1].collective("MPI_File_close", never, file);
  const Trace trace = builder.kill(5s);
  EXPECT_THAT(only_finding(trace, Kind::deadlock).summary,
              AllOf(HasSubstr("out.h5"), Not(HasSubstr("root"))));
  for (const findings::BlindSpot& spot : analyse(trace).blind_spots) {
    EXPECT_FALSE(std::holds_alternative<findings::UnknownPeers>(spot));
  }
}

TEST(WindowsAndFiles, ARankThatTestsRarelyIsNotAlsoToldToShedWork) {
  TraceBuilder builder(2);
  use_open_mpi(builder, "self,vader");
  for (int step = 0; step < 10; ++step) {
    // Rank 1 takes the collective on at its first test, and learns that it is done at its third.
    const Time posted = builder[1].compute(20ms).now();
    const Handle tested = builder[1].icollective("MPI_Iallreduce", posted + 60ms);
    builder[1].until(posted + 20ms).polls(1, 1us, posted + 20ms + 1us);
    builder[1].until(posted + 40ms).polls(1, 1us, posted + 40ms + 1us);
    builder[1].until(posted + 60ms - 1us).wait({tested}, posted + 60ms, "MPI_Test");
    const Time done = posted + 20ms + 1us;
    builder[0].wait({builder[0].compute(20ms).icollective("MPI_Iallreduce", done)}, done);
  }
  EXPECT_NEAR(ms(only_finding(builder.finish(), Kind::stalled_progress).gain.value_or(0s)), 600,
              25);
}

}  // namespace
}  // namespace landfall::analysis
