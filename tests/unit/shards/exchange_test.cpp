#include <gmock/gmock.h>

#include <map>
#include <set>

#include "shards/questions.hpp"
#include "shards/sweep.hpp"
#include "shards/threads.hpp"

namespace landfall::shards {
namespace {

using namespace model;
using ::testing::ElementsAreArray;

/// Enough shards for a tree of reductions with two levels.
constexpr std::array<std::size_t, 4> shard_counts{1, 2, 3, 11};

/// Ranks without events, dealt to the shards in blocks.
Trace blocks_of(std::size_t ranks_per_shard, const Exchange& exchange) {
  Trace trace{.sharding = {.own = exchange.own()}};
  trace.ranks.resize(ranks_per_shard * exchange.size());
  for (const Rank rank : trace.ranks.ids()) {
    trace.sharding.of_rank.emplace_back(rank.index() / ranks_per_shard);
  }
  return trace;
}

struct Nested {
  std::map<std::string, std::vector<Rank>> lists;
  std::set<std::pair<int, std::string>> pairs;
  std::vector<std::optional<std::string>> names;
  std::variant<int, std::string> either;

  bool operator==(const Nested&) const = default;
};

TEST(Packing, KeepsNestedValuesAndNoticesMissingBytes) {
  const Nested value{{{"a", {Rank(1), Rank()}}, {"", {}}}, {{1, "x"}}, {std::nullopt, "y"}, "z"};
  const Bytes bytes = pack(value);
  EXPECT_EQ(unpack<Nested>(bytes), value);
  for (std::size_t size = 0; size < bytes.size(); ++size) {
    EXPECT_THROW(unpack<Nested>(bytes.substr(0, size)), OutOfStep);
  }
}

TEST(Exchange, ReducesInTheOrderOfTheShards) {
  for (const std::size_t count : shard_counts) {
    run_on_threads(count, [&](const Exchange& exchange) {
      const std::string letter(1, static_cast<char>('a' + exchange.own().index()));
      EXPECT_EQ(exchange.sum(letter), std::string("abcdefghijk").substr(0, count));
      EXPECT_EQ(exchange.broadcast(exchange.own(), ShardId(count - 1)), ShardId(count - 1));
      EXPECT_TRUE(exchange.any(exchange.own() == ShardId(count - 1)));
      EXPECT_FALSE(exchange.any(false));
    });
  }
}

TEST(Exchange, StreamsMoreThanOneRoundHoldsInOrder) {
  run_on_threads(3, [](const Exchange& exchange) {
    const auto items_of = [&](ShardId shard) { return shard.index() * std::size_t{2000}; };
    using Item = std::array<std::size_t, 128>;
    PerShard<std::size_t> sent(3);
    PerShard<std::size_t> taken(3);
    exchange.stream<Item>(
        [&](ShardId to) {
          return sent[to] < items_of(exchange.own()) ? std::optional(Item{sent[to]++})
                                                     : std::nullopt;
        },
        [&](ShardId from, const Item& item) { ASSERT_EQ(item[0], taken[from]++); });
    for (const ShardId from : exchange.shards()) {
      EXPECT_EQ(taken[from], from == exchange.own() ? 0 : items_of(from));
    }
    EXPECT_GE(exchange.usage().rounds, 3);
    EXPECT_GE(exchange.usage().bytes_sent, 2 * items_of(exchange.own()) * sizeof(Item));
  });
}

TEST(Exchange, QuestionsAreAnsweredWhereTheirRankIs) {
  for (const std::size_t count : shard_counts) {
    run_on_threads(count, [](const Exchange& exchange) {
      const Trace trace = blocks_of(2, exchange);
      // The first shard's questions take several batches, and the second has none.
      const std::size_t many = exchange.own() == ShardId(0) ? 600 : exchange.own().index() - 1;
      std::vector<Addressed<std::string>> questions;
      std::vector<std::size_t> expected;
      for (std::size_t at = 0; at < many; ++at) {
        questions.emplace_back(Rank(at * 7 % trace.ranks.size()), std::string(10'000 + at, '?'));
        expected.push_back((10'000 + at) * questions.back().first.index());
      }
      const auto answer = [&](Rank rank, const std::string& question) {
        EXPECT_TRUE(trace.is_local(rank));
        return question.size() * rank.index();
      };
      EXPECT_THAT(ask(exchange, trace, questions, answer), ElementsAreArray(expected));
    });
  }
}

TEST(Sweep, PassesEveryShardInEitherDirectionWithinOneRound) {
  for (const std::size_t count : shard_counts) {
    run_on_threads(count, [&](const Exchange& exchange) {
      // A pipeline in which every rank adds one: forwards from its start, backwards from its end.
      const Trace trace = blocks_of(4, exchange);
      const Rank last(trace.ranks.size() - 1);
      for (const bool forwards : {true, false}) {
        Column<Rank, std::size_t> depth(trace.ranks.size());
        Sweep<std::size_t> sweep(exchange, trace);
        if (const Rank start = forwards ? Rank(0) : last; trace.is_local(start)) {
          sweep.send(start, 0);
        }
        const std::uint64_t before = exchange.usage().rounds;
        sweep.run([&](Rank rank, std::size_t so_far) {
          depth[rank] = so_far + 1;
          if (rank != (forwards ? last : Rank(0))) {
            sweep.send(forwards ? rank.next() : rank.previous(), depth[rank]);
          }
        });
        EXPECT_LE(exchange.usage().rounds - before, 1);
        share_by_rank(exchange, trace, depth);
        for (const Rank rank : trace.ranks.ids()) {
          EXPECT_EQ(depth[rank], forwards ? rank.index() + 1 : trace.ranks.size() - rank.index());
        }
      }
    });
  }
}

TEST(Threads, AShardThatFailsEndsTheOthersAndGivesItsCause) {
  const auto work = [](const Exchange& exchange) {
    exchange.any(true);
    if (exchange.own() == ShardId(2)) {
      throw std::length_error("too long");
    }
    while (exchange.any(true)) {
    }
  };
  EXPECT_THROW(run_on_threads(4, work), std::length_error);
}

}  // namespace
}  // namespace landfall::shards
