#include "report/text/open_calls.hpp"

#include "tests/unit/analysis/scenario.hpp"

namespace landfall::analysis {
namespace {

std::vector<std::string> positions(const Trace& trace) {
  const Analysis analysis = analyse(trace);
  std::vector<std::string> lines;
  for (const auto& [who, stack] : report::open_calls({trace, analysis, {}})) {
    lines.push_back(who);
    lines.push_back(stack);
  }
  return lines;
}

TEST(OpenCalls, AThousandHungRanksReadAsThreeGroups) {
  TraceBuilder builder(1000);
  builder[0].path("main:4").call("MPI_Init", 1s);
  builder[1].until(2s).path("main:9 > output:30").recv({.peer = 0}, never);
  for (int rank = 2; rank < 1000; ++rank) {
    builder[rank].until(3s - rank * 1ms).path("main:7 > solve:20").barrier(never);
  }
  EXPECT_THAT(
      positions(builder.kill(10s)),
      ElementsAre("Ranks 2-999: in MPI_Barrier for at least 7 s",
                  "main (app.c:7) > solve (app.c:20)",
                  "Rank 0: outside MPI for at least 9 s, after MPI_Init", "main (app.c:4)",
                  "Rank 1: in MPI_Recv for at least 8 s", "main (app.c:9) > output (app.c:30)"));
}

TEST(OpenCalls, ARankPollsOnlyIfItsRecordEndsInPolls) {
  TraceBuilder builder(2);
  builder[0].polls(1000, 1ms, 2s);
  builder[1].polls(1000, 1ms, 1s);
  EXPECT_THAT(positions(builder.kill(2s)),
              ElementsAre("Rank 0: polling in MPI_Test for at least 2 s", "",
                          "Rank 1: outside MPI for at least 1 s, after MPI_Test", ""));
}

TEST(OpenCalls, ARankWithAThreadInMpiIsNotOutside) {
  TraceBuilder builder(1);
  builder.thread(0, 1).recv({.peer = 0}, never);
  builder[0].call("MPI_Comm_dup", 1s);
  EXPECT_THAT(positions(builder.kill(2s)), ElementsAre("Rank 0: in MPI_Recv for at least 2 s", ""));
}

TEST(OpenCalls, NothingIsSaidOfAFinishedRunOrOfARecordThatStopsEarly) {
  TraceBuilder finished(1);
  finished[0].call("MPI_Finalize", 1s);
  EXPECT_THAT(positions(finished.finish()), IsEmpty());

  TraceBuilder stopped(1);
  stopped[0].call("MPI_Barrier", 1s);
  stopped.process(0).ending = Ending::stopped;
  EXPECT_THAT(positions(stopped.kill(2s)), IsEmpty());
}

}  // namespace
}  // namespace landfall::analysis
