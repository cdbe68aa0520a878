#include "analysis/hangs/pulse.hpp"

#include "tests/unit/analysis/scenario.hpp"

namespace landfall::analysis {
namespace {

using State = RankPulse::State;

Pulse beside_a_blocked_rank(RankPulse other) {
  Pulse pulse;
  pulse.push_back({.state = State::blocked, .for_at_least = 100s});
  pulse.push_back(other);
  return pulse;
}

TEST(Pulse, AJobIsStuckForAsLongAsItsLastRank) {
  for (const State state : {State::polling, State::blocked, State::finalizing, State::ended}) {
    EXPECT_EQ(time_stuck(beside_a_blocked_rank({state, 70s}), 60s), 70s);
  }
  for (const State state : {State::unknown, State::moving, State::outside_mpi}) {
    EXPECT_FALSE(time_stuck(beside_a_blocked_rank({state, 70s}), 60s));
  }
}

TEST(Pulse, AJournalThatMayBeStaleProvesNothingOfItsLastMinute) {
  EXPECT_EQ(time_stuck(beside_a_blocked_rank({State::blocked, 70s, true}), 60s), 10s);
}

TEST(Pulse, RanksThatAllWriteTheirTraceAreNotStuck) {
  EXPECT_FALSE(time_stuck(Pulse(3, {State::finalizing, 100s}), 60s));
}

TEST(Pulse, OnlyARankThatIsFarLessInMpiIsAwaited) {
  EXPECT_EQ(awaited_rank(beside_a_blocked_rank({.state = State::moving, .share_in_mpi = 0.5})),
            Rank(1));
  EXPECT_FALSE(
      awaited_rank(beside_a_blocked_rank({.state = State::moving, .share_in_mpi = 0.9})).valid());
}

}  // namespace
}  // namespace landfall::analysis
