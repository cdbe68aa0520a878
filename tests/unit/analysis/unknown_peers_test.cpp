// Calls whose peers are not on record, or whose order is in doubt, on one shard and on three.
#include "tests/unit/analysis/scenario.hpp"

namespace landfall::analysis {
namespace {

/// Of all calls of rank 0. Also expects that three shards give the same outputs.
Parts parts_of_rank_0(const Trace& trace) {
  kinds_of(trace);
  const Analysis analysis = analyse(trace);
  Parts sum;
  for (const CallId id : trace.ranks[Rank(0)].calls.ids()) {
    sum += analysis.split.parts_of(trace, {Rank(0), id});
  }
  return sum;
}

TEST(UnknownPeers, AWaitOfAnyKindForARankThatIsNotOnRecordIsUnknown) {
  const Message large{.peer = 1, .bytes = megabyte};
  const std::vector<std::function<void(ThreadBuilder&, CommunicatorId)>> waits{
      [&](ThreadBuilder& thread, CommunicatorId) { thread.recv(large, 100ms); },
      [&](ThreadBuilder& thread, CommunicatorId) { thread.send(large, 100ms); },
      [&](ThreadBuilder& thread, CommunicatorId) { thread.probe(large, 100ms); },
      [&](ThreadBuilder& thread, CommunicatorId) {
        thread.wait({thread.irecv(large, 100ms)}, 100ms);
      },
      [](ThreadBuilder& thread, CommunicatorId) { thread.barrier(100ms); },
      [](ThreadBuilder& thread, CommunicatorId) {
        thread.wait({thread.icollective("MPI_Iallreduce", 100ms)}, 100ms);
      },
      [&](ThreadBuilder& thread, CommunicatorId) {
        thread.collective("MPI_Neighbor_alltoall", 100ms);
        thread.ends(thread.begins(AccessKind::to_neighbour, large));
      },
      [](ThreadBuilder& thread, CommunicatorId window) {
        // The target is on record, but the holder of the lock may not be.
        thread.call("MPI_Win_lock", 100ms).begins(AccessKind::exclusive_lock, {0, 0, 0, window});
      },
      [](ThreadBuilder& thread, CommunicatorId window) {
        thread.call("MPI_Win_start", 100ms).begins(AccessKind::access_epoch, {1, 0, 0, window});
      }};
  const std::vector<std::function<void(Trace&)>> losses{
      [](Trace& trace) { deselect(trace, 1); },
      [](Trace& trace) { trace.ranks[Rank(1)].ending = Ending::missing; },
      [](Trace& trace) {
        trace.ranks[Rank(1)].ending = Ending::stopped;
        trace.ranks[Rank(1)].recorded.end = 1ms;
      },
      [](Trace& trace) {
        trace.ranks[Rank(1)].recording_off = {{1ms, 100ms}};
      }};
  for (std::size_t wait = 0; wait < waits.size(); ++wait) {
    for (const auto& lose : losses) {
      TraceBuilder builder(2);
      waits[wait](builder[0], builder.communicator({0, 1}, "", ContextKind::window));
      Trace trace = builder.finish();
      lose(trace);
      EXPECT_GE(parts_of_rank_0(trace).unknown, 100ms - posting_time) << wait;
    }
  }
}

TEST(UnknownPeers, TheWaitForAPeerThatIsOnRecordStaysKnown) {
  TraceBuilder builder(3);
  builder[0].barrier(100ms);
  builder[1].until(30ms).barrier(100ms);
  Trace trace = builder.finish();
  deselect(trace, 2);
  EXPECT_EQ(parts_of_rank_0(trace), (Parts{.late_peer = 30ms, .unknown = 70ms}));
}

TEST(UnknownPeers, ACollectiveWithAnotherJobIsUnknown) {
  TraceBuilder builder(1);
  const CommunicatorId to_children = builder.communicator({0});
  builder[0].collective("MPI_Barrier", 100ms, {.communicator = to_children});
  Trace trace = builder.finish();
  trace.definitions.communicators[to_children].other_group = trace.definitions.groups.add({});
  EXPECT_EQ(parts_of_rank_0(trace), Parts{.unknown = 100ms});
}

TEST(UnknownPeers, ANeighbourhoodCollectiveWaitsForItsDestinationAndNeedsNoOtherRank) {
  TraceBuilder builder(3);
  builder[0].collective("MPI_Neighbor_alltoall", 21ms);
  builder[0].ends(builder[0].begins(AccessKind::to_neighbour, {.peer = 1, .bytes = megabyte}));
  builder[1].until(20ms).collective("MPI_Neighbor_alltoall", 21ms);
  builder[1].ends(builder[1].begins(AccessKind::from_neighbour, {.peer = 0, .bytes = megabyte}));
  Trace trace = builder.finish();
  deselect(trace, 2);
  EXPECT_EQ(parts_of_rank_0(trace), (Parts{.late_peer = 20ms, .own_work = 1ms}));
}

TEST(UnknownPeers, ThreadsThatOvertakeEachOtherWaitForTheSendsThatTheyGot) {
  TraceBuilder builder(2);
  builder.thread(0, 0).recv({.peer = 1}, 21ms);
  builder.thread(0, 1).until(1ms).recv({.peer = 1}, 11ms);
  builder[1].until(10ms).send({.peer = 0}, 10ms).until(20ms).send({.peer = 0}, 20ms);
  EXPECT_EQ(parts_of_rank_0(builder.finish()), (Parts{.late_peer = 29ms, .own_work = 2ms}));
}

TEST(UnknownPeers, RanksThatShareAClockNeverReceiveBeforeTheSend) {
  TraceBuilder builder(2);
  builder[0].recv({.peer = 1}, 5ms);
  builder[1].until(10ms).send({.peer = 0}, 11ms);
  builder.process(0).clock = builder.process(1).clock = ClockId(0);
  const Trace trace = builder.finish();
  EXPECT_EQ(match(trace).counts, MessageCounts{.unpaired = 2});
  EXPECT_EQ(parts_of_rank_0(trace), Parts{.unknown = 5ms});
}

/// Rank 1 sends `sends` messages with tag 1 and one with tag 2. Rank 0 receives one of each.
Trace two_tags(int sends) {
  TraceBuilder builder(2);
  builder[0].until(2ms).recv({.peer = 1, .tag = 1}, 20ms).recv({.peer = 1, .tag = 2}, 21ms);
  builder[1].until(2ms);
  for (int index = 0; index <= sends; ++index) {
    builder[1].send({.peer = 0, .tag = index < sends ? 1 : 2}, builder[1].now() + 1ms);
  }
  return builder.finish();
}

TEST(UnknownPeers, OperationsWithoutACountUnpairOnlyTheChannelsThatAreOutOfBalance) {
  const std::vector<std::function<void(Trace&)>> losses{
      [](Trace& trace) {
        trace.ranks[Rank(0)].skipped = {{1ms, RequestKind::receive, world, Rank(), any_tag, 1}};
      },
      [](Trace& trace) {
        trace.uncounted[Rank(0)] = {0ms, 1ms};
      },
      [](Trace& trace) {
        trace.uncounted[Rank(0)] = trace.uncounted[Rank(1)] = {0ms, 1ms};
      }};
  for (const auto& lose : losses) {
    for (const int sends : {1, 2}) {
      Trace trace = two_tags(sends);
      lose(trace);
      EXPECT_EQ(match(trace).counts.matched, sends == 1 ? 2U : 1U);
      EXPECT_EQ(parts_of_rank_0(trace).unknown, sends == 1 ? 0ms : 18ms);
    }
  }
}

TEST(UnknownPeers, EqualTotalsProveNothingInAJobThatDidNotFinish) {
  Trace trace = two_tags(1);
  trace.uncounted[Rank(0)] = {0ms, 1ms};
  trace.ranks[Rank(1)].ending = Ending::killed;
  EXPECT_EQ(match(trace).counts.unpaired, 4U);
  trace.uncounted[Rank(0)] = {30ms, 31ms};
  EXPECT_EQ(match(trace).counts.matched, 2U);
}

TEST(UnknownPeers, AReceiveThatWasOpenThroughMuchOfAGapHasLostItsPlace) {
  for (const std::uint64_t dropped : {receives_ordered_in_a_gap - 1, receives_ordered_in_a_gap}) {
    Trace trace = two_tags(1);
    Process& receiver = trace.ranks[Rank(0)];
    receiver.dropped = {1ms, 10ms};
    receiver.skipped = {{5ms, RequestKind::receive, world, Rank(1), 1, dropped}};
    EXPECT_EQ(match(trace).counts.unpaired, dropped < receives_ordered_in_a_gap ? 0U : 2U);
  }
}

}  // namespace
}  // namespace landfall::analysis
