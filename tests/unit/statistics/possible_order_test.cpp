#include "analysis/matching/possible_order.hpp"

#include <gtest/gtest.h>

#include <algorithm>
#include <numeric>
#include <random>

namespace landfall::analysis {
namespace {

using model::Duration;
using model::Time;

struct ThreadedChannel {
  std::vector<Posting> sends;
  std::vector<Posting> receives;
};

/// Each side's calls take their places in the true order, but are entered some time before that and
/// return some time after.
ThreadedChannel threaded_channel(unsigned seed, bool senders_overlap, bool receivers_overlap,
                                 std::uint64_t sizes) {
  std::mt19937 random(seed);
  const auto slack = [&](bool overlaps) {
    return Duration(overlaps && random() % 4 == 0 ? 1 + random() % 600 : 1);
  };
  ThreadedChannel channel;
  for (std::int64_t index = 0; index < 200; ++index) {
    const std::uint64_t bytes = sizes == 0 ? static_cast<std::uint64_t>(index) : random() % sizes;
    const Time sent(1000 + 100 * index);
    const Time taken = sent + Duration(10);
    channel.sends.push_back(
        {{sent - slack(senders_overlap), sent + slack(senders_overlap)}, model::never, bytes});
    const Time returned = taken + slack(receivers_overlap);
    channel.receives.push_back({{taken - slack(receivers_overlap), returned}, returned, bytes});
  }
  for (std::vector<Posting>* side : {&channel.sends, &channel.receives}) {
    std::ranges::stable_sort(*side, {}, [](const Posting& one) { return one.call.begin; });
    for (std::size_t at = 0; at < side->size(); ++at) {
      (*side)[at].place = at;
    }
  }
  return channel;
}

void expect_order_of_calls(const std::vector<Posting>& side, std::vector<std::uint32_t> order) {
  Time latest_entry{};
  for (const std::uint32_t at : order) {
    ASSERT_GE(side[at].call.end, latest_entry);
    latest_entry = std::max(latest_entry, side[at].call.begin);
  }
  std::ranges::sort(order);
  EXPECT_EQ(std::ranges::adjacent_find(order), order.end());
}

TEST(PossibleOrder, IsFoundWhereverThereIsOne) {
  struct Kind {
    bool senders_overlap;
    bool receivers_overlap;
    std::uint64_t sizes;  ///< Zero if each message has its own.
  };
  for (const Kind kind : {Kind{false, true, 1}, Kind{false, true, 3}, Kind{true, false, 3},
                          Kind{true, true, 1}, Kind{true, true, 0}}) {
    for (unsigned seed = 0; seed < 100; ++seed) {
      const auto [sends, receives] =
          threaded_channel(seed, kind.senders_overlap, kind.receivers_overlap, kind.sizes);
      const PossibleOrder order = find_possible_order(sends, receives, {});
      expect_order_of_calls(sends, order.sends);
      expect_order_of_calls(receives, order.receives);
      for (std::size_t at = 0; at < sends.size(); ++at) {
        ASSERT_EQ(sends[order.sends[at]].bytes, receives[order.receives[at]].bytes);
        ASSERT_LE(sends[order.sends[at]].call.begin, receives[order.receives[at]].met_by);
      }
    }
  }
}

TEST(PossibleOrder, KeepsSizesAndTimesWhereBothSidesOverlapAndSizesRepeat) {
  for (unsigned seed = 0; seed < 300; ++seed) {
    const auto [sends, receives] = threaded_channel(seed, true, true, 3);
    const PossibleOrder order = find_possible_order(sends, receives, {});
    EXPECT_TRUE(order.size_mismatches.empty()) << seed;
    for (std::size_t at = 0; at < sends.size(); ++at) {
      ASSERT_LE(sends[order.sends[at]].call.begin, receives[order.receives[at]].met_by) << seed;
    }
  }
}

TEST(PossibleOrder, LeavesTheReceiveThatNeverReturnedWithoutASend) {
  const std::vector<Posting> sends{{{Time(20), Time(21)}, model::never, 8, 0}};
  const std::vector<Posting> receives{{.call = {Time(0), Time(99)}, .place = 0},
                                      {{Time(10), Time(30)}, Time(30), 8, 1}};
  EXPECT_EQ(find_possible_order(sends, receives, {}).receives, (std::vector<std::uint32_t>{1, 0}));
}

TEST(PossibleOrder, GivesASynchronousSendAReceiveThatWasPostedBeforeItReturned) {
  const std::vector<Posting> sends{{{Time(0), Time(60)}, Time(60), 8, 0},
                                   {{Time(1), Time(20)}, Time(20), 8, 1}};
  const std::vector<Posting> receives{{{Time(10), Time(21)}, Time(21), 8, 0},
                                      {{Time(50), Time(61)}, Time(61), 8, 1}};
  EXPECT_EQ(find_possible_order(sends, receives, {}).sends, (std::vector<std::uint32_t>{1, 0}));
}

}  // namespace
}  // namespace landfall::analysis
