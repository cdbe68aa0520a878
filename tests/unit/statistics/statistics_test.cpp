#include "analysis/statistics/statistics.hpp"

#include <gtest/gtest.h>

#include "tests/support/trace_builder.hpp"

namespace landfall::analysis {
namespace {

using namespace model;
using namespace std::chrono_literals;
using synthetic::TraceBuilder;

Statistics statistics_of(const Trace& trace, const Selection& selection = {}) {
  const Matching matching = match(trace);
  return gather_statistics(trace, matching, split_time(trace, matching), selection);
}

const std::string& name_of(const Trace& trace, RegionId region) {
  return trace.definitions.regions[region].name;
}

/// Rank 1 waits from 1 to 10 ms for rank 0, which then sends to ranks 1 and 2.
Trace late_sender() {
  TraceBuilder builder(3);
  builder[0].call("MPI_Init", 1ms).until(10ms).line(10).send({.peer = 1, .bytes = 4}, 11ms);
  builder[0].line(20).send({.peer = 2, .bytes = 7}, 13ms).send({.peer = 2, .bytes = 0}, 14ms);
  builder[1].call("MPI_Init", 1ms).line(30).recv({.peer = 0, .bytes = 4}, 11ms);
  builder[1].line(10).send({.peer = 0, .bytes = 8}, 12ms);
  builder[2].call("MPI_Init", 1ms).until(12ms).line(30).recv({.peer = 0, .bytes = 7}, 13ms);
  builder[2].recv({.peer = 0, .bytes = 0}, 14ms);
  builder[0].line(30).recv({.peer = 1, .bytes = 8}, 15ms);
  return builder.finish();
}

TEST(Statistics, SumsEachFunctionWithItsSplitCostliestFirst) {
  const Trace trace = late_sender();
  const Statistics statistics = statistics_of(trace);
  ASSERT_EQ(statistics.functions.size(), 3U);
  const FunctionRow& first = statistics.functions.front();
  EXPECT_EQ(name_of(trace, first.region), "MPI_Recv");
  EXPECT_EQ(first.totals.count, 4U);
  EXPECT_EQ(first.totals.parts, (Parts{.late_peer = 9ms, .own_work = 4ms}));
  EXPECT_EQ(first.totals.longest, 10ms);
  EXPECT_EQ(first.totals.longest_call, (CallRef{Rank(1), CallId(1)}));
}

TEST(Statistics, KeepsInitOutOfARanksTotals) {
  const Statistics statistics = statistics_of(late_sender());
  EXPECT_EQ(statistics.ranks[1].totals.time(), 11ms);
  EXPECT_EQ(statistics.ranks[1].init_and_finalize, 1ms);
  EXPECT_EQ(statistics.totals.time(), 18ms);
}

TEST(Statistics, JoinsCallSitesThatShareASourceLine) {
  Trace trace = late_sender();
  const std::size_t apart = statistics_of(trace).sites.size();
  for (Site& site : trace.definitions.sites) {
    site.line = site.line == 20 ? 10 : site.line;
  }
  const Statistics statistics = statistics_of(trace);
  EXPECT_EQ(statistics.sites.size(), apart - 1);
  EXPECT_EQ(statistics.sites[1].totals.time(), 5ms);
}

TEST(Statistics, ListsOnlyThePairsAndSizesThatOccur) {
  const Statistics statistics = statistics_of(late_sender());
  using Row = std::tuple<std::uint64_t, std::uint64_t, std::uint64_t, std::uint64_t>;
  std::vector<Row> matrix;
  for (const MatrixCell& cell : statistics.matrix) {
    matrix.emplace_back(cell.sender.index(), cell.receiver.index(), cell.traffic.messages,
                        cell.traffic.bytes);
  }
  EXPECT_EQ(matrix, (std::vector<Row>{{0, 1, 1, 4}, {0, 2, 2, 7}, {1, 0, 1, 8}}));
  std::vector<Row> sizes;
  for (const SizeClass& size : statistics.sizes) {
    sizes.emplace_back(size.least_bytes, size.most_bytes, size.traffic.messages,
                       size.traffic.bytes);
  }
  EXPECT_EQ(sizes, (std::vector<Row>{{0, 0, 1, 0}, {4, 7, 2, 11}, {8, 15, 1, 8}}));
  EXPECT_EQ(statistics.ranks[0].sent, (Traffic{3, 11}));
  EXPECT_EQ(statistics.ranks[0].received, (Traffic{1, 8}));
}

TEST(Statistics, CutsCallsAtTheEdgesOfTheSelectedRange) {
  const Statistics statistics = statistics_of(late_sender(), {.time = {8ms, 10500us}});
  EXPECT_EQ(statistics.ranks[1].totals.parts, (Parts{.late_peer = 2ms, .own_work = 500us}));
  EXPECT_EQ(statistics.traffic.messages, 0U);
}

TEST(Statistics, CountsOnlyMessagesBetweenSelectedRanks) {
  const Statistics statistics = statistics_of(late_sender(), {.ranks = {{Rank(0), Rank(2)}}});
  EXPECT_EQ(statistics.ranks.size(), 2U);
  EXPECT_EQ(statistics.traffic, (Traffic{2, 12}));
}

TEST(Statistics, FoldedPollsKeepTheirCountAndOnlyTheirOwnTime) {
  TraceBuilder builder(1);
  builder.thread(0, 0).polls(1000, 2ms, 10ms).call("MPI_Test", 11ms);
  builder.thread(0, 1).polls(500, 1ms, 10ms);
  const CallTotals totals = statistics_of(builder.finish()).functions.front().totals;
  EXPECT_EQ(totals.count, 1501U);
  EXPECT_EQ(totals.time(), 4ms);
  EXPECT_EQ(totals.longest, 1ms);
}

/// Two receives complete in a barrier and one between calls; the sends are blocking.
Trace completions(Timing timing) {
  TraceBuilder builder(2, timing);
  std::vector<synthetic::Handle> requests;
  for (const Time time : {1ms, 2ms, 5ms}) {
    builder[0].send({.peer = 1}, builder[0].now() + 10us);
    requests.push_back(builder[1].irecv({.peer = 0}, time));
  }
  builder[0].barrier(3ms);
  builder[1].barrier(3ms).until(6ms).wait(requests, 7ms);
  return builder.finish();
}

TEST(Statistics, BooksARequestToTheCallInWhichItReallyCompleted) {
  const Trace trace = completions(Timing::exact);
  const Statistics statistics = statistics_of(trace);
  ASSERT_EQ(statistics.completions.size(), 2U);
  EXPECT_EQ(name_of(trace, statistics.completions[0].region), "MPI_Barrier");
  EXPECT_EQ(statistics.completions[0].receives, 2U);
  EXPECT_FALSE(statistics.completions[1].region.valid());
  EXPECT_EQ(statistics.completions[1].total(), 1U);
  EXPECT_EQ(statistics.completions_unknown, 0U);
}

TEST(Statistics, BooksNoRequestToAWaitThatOnlyReportedIt) {
  const Statistics statistics = statistics_of(completions(Timing::reported));
  EXPECT_TRUE(statistics.completions.empty());
  EXPECT_EQ(statistics.completions_unknown, 3U);
}

}  // namespace
}  // namespace landfall::analysis
