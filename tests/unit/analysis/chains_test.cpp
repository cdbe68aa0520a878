#include "analysis/delays/chains.hpp"

#include "tests/support/random_run.hpp"
#include "tests/unit/analysis/scenario.hpp"

namespace landfall::analysis {
namespace {

using testing::ElementsAre;

/// Each rank receives from the one before, computes, and sends on. The last only receives.
Trace relay(const std::vector<Duration>& work) {
  TraceBuilder builder(work.size() + 1);
  const int last = static_cast<int>(work.size());
  Time arrival{};
  for (int rank = 0; rank <= last; ++rank) {
    ThreadBuilder& thread = builder[rank].line(1).call("MPI_Init", 1ms);
    if (rank > 0) {
      thread.line(2).recv({rank - 1}, arrival);
    }
    if (rank < last) {
      arrival = thread.compute(work[rank]).now() + 10us;
      thread.line(3).send({rank + 1}, arrival);
    }
    thread.line(4).call("MPI_Finalize", 1s);
  }
  return builder.finish();
}

WaitChain chain_from(const Trace& trace, CallRef call) {
  const Analysis analysis = analyse(trace);
  return WaitChains(trace, analysis).from(call);
}

std::vector<std::size_t> late_ranks(const WaitChain& chain) {
  std::vector<std::size_t> ranks;
  ranks.reserve(chain.links.size());
  for (const WaitChain::Link& link : chain.links) {
    ranks.push_back(link.late.rank.index());
  }
  return ranks;
}

TEST(WaitChain, GoesThroughTheRanksThatOnlyPassedADelayOn) {
  const WaitChain chain = chain_from(relay({100ms, 1ms, 1ms, 1ms}), {Rank(4), CallId(1)});
  EXPECT_THAT(late_ranks(chain), ElementsAre(3, 2, 1, 0));
  EXPECT_EQ(chain.origin.kind, Origin::Kind::computing);
  EXPECT_EQ(chain.excess, 100ms);
  EXPECT_EQ(chain.example, (TimeRange{1ms, 101ms}));
}

TEST(WaitChain, EndsAtARankThatAddedMoreThanItWaited) {
  const WaitChain chain = chain_from(relay({10ms, 1ms, 100ms, 1ms}), {Rank(4), CallId(1)});
  EXPECT_THAT(late_ranks(chain), ElementsAre(3, 2));
  EXPECT_EQ(chain.example.length(), 100ms);
}

TEST(WaitChain, OfACallThatDidNotWaitIsEmpty) {
  EXPECT_TRUE(chain_from(relay({100ms}), {Rank(0), CallId(1)}).links.empty());
}

TEST(WaitChain, NamesNoCauseWhereTheOtherSideNeverCame) {
  TraceBuilder builder(2);
  builder[0].call("MPI_Init", 1ms).recv({1}, never);
  builder[1].call("MPI_Init", 1ms).recv({0}, never);
  const WaitChain chain = chain_from(builder.kill(1s), {Rank(0), CallId(1)});
  ASSERT_EQ(chain.links.size(), 1);
  EXPECT_FALSE(chain.links.front().late.valid());
  EXPECT_EQ(chain.origin.kind, Origin::Kind::unexplained);
}

TEST(WaitChain, OfAnyWaitRunsBackInTimeFromEachLateRankToTheNext) {
  std::size_t longest = 0;
  for (std::uint32_t seed = 0; seed < 40; ++seed) {
    SCOPED_TRACE(seed);
    const Trace trace = trace_of({seed});
    const Analysis analysis = analyse(trace);
    const WaitChains chains(trace, analysis);
    for (const Rank rank : trace.ranks.ids()) {
      for (const WaitState& state : analysis.split.wait_states[rank]) {
        const WaitChain chain = chains.from({rank, state.call});
        EXPECT_TRUE(!chain.links.empty() || !is_wait_for_peer(state.reason));
        for (std::size_t at = 1; at < chain.links.size(); ++at) {
          EXPECT_EQ(chain.links[at].call.rank, chain.links[at - 1].late.rank);
          EXPECT_LE(chain.links[at].wait.end, chain.links[at - 1].wait.end);
        }
        EXPECT_EQ(chain.example.overlap(chain.interval), chain.example.length());
        longest = std::max(longest, chain.links.size());
      }
    }
  }
  EXPECT_THAT(longest, AllOf(testing::Gt(2), testing::Lt(1000)));
}

TEST(Instances, FollowTheWorstInOrderAndEachAtItsOwnTime) {
  constexpr int ranks = 40;
  TraceBuilder builder(ranks);
  Time end = 1ms;
  for (int rank = 0; rank < ranks; ++rank) {
    builder[rank].call("MPI_Init", end);
  }
  for (int round = 0; round < 30; ++round) {
    const Duration delay = 10ms + 1ms * (round * 7 % 30);
    builder[0].compute(delay);
    end += delay + 10us;
    for (int rank = 0; rank < ranks; ++rank) {
      builder[rank].line(5).barrier(end);
    }
  }
  const Finding finding = any_finding(builder.finish(), Kind::collective_imbalance);
  EXPECT_EQ(finding.worst.range.length(), 39ms);
  ASSERT_EQ(finding.next_worst.size(), 19);
  for (std::size_t at = 0; at < finding.next_worst.size(); ++at) {
    EXPECT_EQ(finding.next_worst[at].range.length(), 38ms - 1ms * at);
  }
}

}  // namespace
}  // namespace landfall::analysis
