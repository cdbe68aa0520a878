#include "analysis/matching/matching.hpp"

#include <gtest/gtest.h>

#include <map>
#include <random>
#include <tuple>

#include "tests/support/trace_builder.hpp"

namespace landfall::analysis {
namespace {

using namespace model;
using namespace std::chrono_literals;
using synthetic::TraceBuilder;
using synthetic::world;

/// Matched, unmatched sends, unmatched receives, beyond the record.
using Tally = std::array<std::uint64_t, 4>;

Tally tally(const Trace& trace) {
  const MessageCounts counts = match(trace).counts;
  return {counts.matched, counts.unmatched_sends, counts.unmatched_receives,
          counts.beyond_the_record};
}

RequestId partner(const Trace& trace, std::size_t rank, std::size_t request) {
  return match(trace).partner[Rank(rank)][RequestId(request)];
}

/// Rank 0 sends at 0, 1, 2 ... ms, and rank 1 receives likewise.
Trace one_channel(int sends, int receives) {
  TraceBuilder builder(2);
  for (int index = 1; index <= sends; ++index) {
    builder[0].send({.peer = 1}, index * 1ms);
  }
  for (int index = 1; index <= receives; ++index) {
    builder[1].recv({.peer = 0}, index * 1ms);
  }
  return builder.finish();
}

RequestTraits& traits(Trace& trace, std::size_t rank, std::size_t request) {
  return trace.ranks[Rank(rank)].requests.traits[RequestId(request)];
}

TEST(Matching, PairsTheNthSendOfEachChannelWithItsNthReceive) {
  constexpr int ranks = 300;
  const std::array peers{0, 1, 255, 256, 299};
  const std::array tags{0, 1, 256, 70'000, std::numeric_limits<int>::max()};
  for (unsigned seed = 0; seed < 5; ++seed) {
    std::mt19937 random(seed);
    TraceBuilder builder(ranks);
    const std::array communicators{world, builder.communicator({299, 256, 255, 1, 0})};
    using Channel = std::tuple<int, int, int, CommunicatorId>;
    std::vector<Channel> channels(2000);
    for (Channel& channel : channels) {
      channel = Channel(peers[random() % 5], peers[random() % 5], tags[random() % 5],
                        communicators[random() % 2]);
    }
    // A message's size says which it is on its channel, and each side posts in its own order.
    std::map<Channel, std::uint64_t> sent;
    std::map<Channel, std::uint64_t> received;
    for (const Channel& channel : channels) {
      const auto [from, to, tag, communicator] = channel;
      builder[from].send({to, ++sent[channel], tag, communicator}, builder[from].now() + 1us);
    }
    std::shuffle(channels.begin(), channels.end(), random);
    for (const Channel& channel : channels) {
      const auto [from, to, tag, communicator] = channel;
      builder[to].recv({from, ++received[channel], tag, communicator}, builder[to].now() + 1ms);
    }

    const Trace trace = builder.finish();
    const Matching matching = match(trace);
    ASSERT_EQ(matching.counts.matched, channels.size());
    for (const Rank rank : trace.ranks.ids()) {
      for (const RequestId id : trace.ranks[rank].requests.ids()) {
        const RequestRef other = matching.partner_of(trace, {rank, id});
        const Request a = trace.ranks[rank].request(id);
        const Request b = trace.ranks[other.rank].request(other.id);
        ASSERT_EQ(std::tie(a.bytes, a.tag, a.communicator),
                  std::tie(b.bytes, b.tag, b.communicator));
        ASSERT_EQ(matching.partner_of(trace, other), (RequestRef{rank, id}));
      }
    }
  }
}

TEST(Matching, FollowsTheOrderOfPostingAcrossThreads) {
  TraceBuilder builder(2);
  builder[0].send({.peer = 1}, 1ms).send({.peer = 1}, 2ms);
  builder.thread(1, 0).until(5ms).recv({.peer = 0}, 6ms);
  builder.thread(1, 1).until(3ms).recv({.peer = 0}, 9ms);
  const Trace trace = builder.finish();
  EXPECT_EQ(trace.ranks[Rank(1)].posted(partner(trace, 0, 0)), 3ms);
}

TEST(Matching, CountsWhatAWholeRecordLeavesOverAsUnmatched) {
  EXPECT_EQ(tally(one_channel(3, 1)), (Tally{1, 2, 0, 0}));
  EXPECT_EQ(tally(one_channel(1, 3)), (Tally{1, 0, 2, 0}));
}

TEST(Matching, FindsNoFaultWhereThePeersRecordHasAGap) {
  const std::vector<std::function<void(Trace&)>> gaps{
      [](Trace& trace) { trace.ranks[Rank(1)].selected = false; },
      [](Trace& trace) { trace.ranks[Rank(1)].ending = Ending::stopped; },
      [](Trace& trace) { trace.ranks[Rank(1)].ending = Ending::missing; },
      [](Trace& trace) {
        trace.ranks[Rank(1)].recording_off.push_back({1ms, 2ms});
      },
      [](Trace& trace) { trace.loaded.begin = 1us; },
      [](Trace& trace) { trace.loaded.end = trace.duration - 1us; }};
  for (const auto& make_gap : gaps) {
    Trace trace = one_channel(2, 0);
    make_gap(trace);
    EXPECT_EQ(tally(trace), (Tally{0, 0, 0, 2}));
  }
}

TEST(Matching, StillFindsAFaultWhenOnlyTheSendersRecordStops) {
  Trace trace = one_channel(2, 0);
  trace.ranks[Rank(0)].ending = Ending::stopped;
  EXPECT_EQ(tally(trace), (Tally{0, 2, 0, 0}));
}

TEST(Matching, ARunningRankMayYetPostTheOtherSide) {
  for (const auto& [sends, receives] : {std::pair(3, 1), std::pair(1, 3)}) {
    Trace trace = one_channel(sends, receives);
    trace.ranks[Rank(0)].ending = trace.ranks[Rank(1)].ending = Ending::running;
    EXPECT_EQ(tally(trace), (Tally{1, 0, 0, 2}));
  }
}

TEST(Matching, ATruncatedMessageIsNeitherUnmatchedNorAGapThatExcusesOthers) {
  Trace trace = one_channel(6, 3);
  trace.ranks[Rank(1)].skipped = {{1ms, RequestKind::receive, world, Rank(0), 0, 1, true},
                                  {2ms, RequestKind::receive, world, Rank(0), 0, 1, true}};
  EXPECT_EQ(partner(trace, 1, 2), RequestId(4));
  EXPECT_EQ(tally(trace), (Tally{3, 1, 0, 0}));
  EXPECT_EQ(match(trace).counts.truncated, 2);
}

TEST(Matching, KeepsThePlacesOfSkippedOperations) {
  Trace trace = one_channel(5, 3);
  trace.ranks[Rank(1)].skipped = {{1ms, RequestKind::receive, world, Rank(0), 0, 2},
                                  {1ms, RequestKind::receive, world, Rank(0), 7, 9},
                                  {1ms, RequestKind::send, world, Rank(0), 0, 9}};
  EXPECT_EQ(partner(trace, 1, 0), RequestId(0));
  EXPECT_EQ(partner(trace, 1, 1), RequestId(3));
  EXPECT_EQ(tally(trace), (Tally{3, 0, 0, 2}));
}

TEST(Matching, GivesACancelledRequestNoPlace) {
  Trace trace = one_channel(1, 2);
  traits(trace, 1, 0).outcome = Outcome::cancelled;
  EXPECT_EQ(partner(trace, 0, 0), RequestId(1));
  EXPECT_EQ(tally(trace), (Tally{1, 0, 0, 0}));
}

TEST(Matching, TakesAFreedReceivesSizeFromItsSend) {
  Trace trace = one_channel(1, 1);
  traits(trace, 1, 0).outcome = Outcome::freed;
  trace.ranks[Rank(1)].requests.bytes[RequestId(0)] = 0;
  EXPECT_EQ(match(trace).counts.bytes, 8U);
}

TEST(Matching, DoesNotBlameTheSendThatAFreedWildcardReceiveMayHaveTaken) {
  Trace trace = one_channel(1, 1);
  traits(trace, 1, 0).outcome = Outcome::freed;
  trace.ranks[Rank(1)].requests.peer[RequestId(0)] = Rank();
  EXPECT_EQ(tally(trace), (Tally{0, 0, 0, 2}));
}

TEST(Matching, CountsAPendingReceiveAsAMessageOnlyOnceItHasCompleted) {
  TraceBuilder builder(2);
  builder[0].send({.peer = 1}, 1ms).send({.peer = 1}, 2ms);
  builder[1].irecv({.peer = 0}, 1ms);
  builder[1].irecv({.peer = 0}, never);
  builder[1].recv({.peer = 0, .tag = 5}, never);
  const Trace trace = builder.kill(10ms);
  EXPECT_EQ(partner(trace, 1, 1), RequestId(1));
  EXPECT_EQ(tally(trace), (Tally{1, 0, 1, 2}));
}

TEST(Matching, CountsMessagesThatRunBackwards) {
  TraceBuilder builder(2);
  builder[0].send({.peer = 1}, 1ms).until(5ms).send({.peer = 1}, 6ms);
  builder[1].recv({.peer = 0}, 1ms).recv({.peer = 0}, 4ms);
  EXPECT_EQ(match(builder.finish()).counts.received_before_sent, 1U);
}

std::vector<std::size_t> instance_sizes(const Trace& trace) {
  const Matching matching = match(trace);
  std::vector<std::size_t> sizes;
  for (const OperationId id : matching.operations()) {
    sizes.push_back(matching.members_of(id).size());
    for (const CollectiveRef member : matching.members_of(id)) {
      EXPECT_EQ(matching.operation[member.rank][member.id], id);
    }
  }
  return sizes;
}

TEST(Matching, GathersCollectivesByCommunicatorWhateverTheirOrderAcrossThem) {
  TraceBuilder builder(3);
  const synthetic::Operation pair{.communicator = builder.communicator({2, 0})};
  builder[0].collective("MPI_Bcast", 1ms, pair).barrier(2ms).barrier(never);
  builder[1].barrier(2ms);
  builder[2].barrier(2ms).collective("MPI_Bcast", 3ms, pair);
  EXPECT_EQ(instance_sizes(builder.kill(5ms)), (std::vector<std::size_t>{3, 1, 2}));
}

TEST(Matching, KeepsEachRanksSelfCommunicatorApart) {
  TraceBuilder builder(2);
  const CommunicatorId self = builder.communicator({0, 1});
  builder[0].collective("MPI_Barrier", 1ms, {.communicator = self});
  builder[1].collective("MPI_Barrier", 1ms, {.communicator = self});
  Trace trace = builder.finish();
  trace.definitions.communicators[self].group = GroupId();
  EXPECT_EQ(instance_sizes(trace), (std::vector<std::size_t>{1, 1}));
}

TEST(Matching, MakesNoInstancesForCollectivesThatEveryRankSkipped) {
  constexpr std::uint64_t many = 1ULL << 40U;
  TraceBuilder builder(2);
  builder[0].barrier(1ms).barrier(2ms).barrier(3ms);
  builder[1].barrier(1ms).barrier(3ms);
  Trace trace = builder.finish();
  trace.ranks[Rank(0)].skipped = {{1ms, RequestKind::collective, world, {}, 0, many}};
  trace.ranks[Rank(1)].skipped = {{1ms, RequestKind::collective, world, {}, 0, many + 1}};
  EXPECT_EQ(instance_sizes(trace), (std::vector<std::size_t>{2, 1, 2}));
}

}  // namespace
}  // namespace landfall::analysis
