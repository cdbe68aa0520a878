#include "formats/journal/job/rendezvous.hpp"

#include <gmock/gmock.h>
#include <rapidcheck/gtest.h>

#include <deque>
#include <numeric>
#include <random>
#include <thread>

#include "formats/journal/system/scratch_folder.hpp"
#include "tracer/finalize/binomial_tree.hpp"

namespace landfall {
namespace {

namespace fs = std::filesystem;
using formats::journal::Rendezvous;
using formats::journal::ScratchFolder;
using Stage = Rendezvous::Stage;
using std::chrono::microseconds;

/// Each rank is a thread, and arrives after a delay of its own. So does `disturb`.
std::vector<Stage> meet(unsigned seed, void (*disturb)(const fs::path&)) {
  constexpr std::uint32_t size = 4;
  const ScratchFolder folder(fs::temp_directory_path());
  Rendezvous::prepare(folder.path());
  std::deque<Rendezvous> ranks;
  for (std::uint32_t rank = 0; rank < size; ++rank) {
    ranks.emplace_back(folder.path(), rank, size);
  }
  std::mt19937 random(seed);
  std::vector<Stage> stages(size);
  std::atomic<std::uint32_t> arrived;
  std::vector<std::jthread> threads;
  for (std::uint32_t rank = 0; rank < size; ++rank) {
    threads.emplace_back([&, rank, delay = microseconds(random() % 2000)] {
      std::this_thread::sleep_for(delay);
      ++arrived;
      stages[rank] = ranks[rank].meet([] {});
      EXPECT_TRUE(stages[rank] != Stage::all_arrived || arrived == size);
    });
  }
  std::this_thread::sleep_for(microseconds(random() % 3000));
  disturb(folder.path());
  threads.clear();
  return stages;
}

void expect_all_or_none(const std::vector<Stage>& stages) {
  EXPECT_THAT(std::ranges::count(stages, Stage::all_arrived), testing::AnyOf(0, stages.size()));
}

TEST(Rendezvous, EndsForAllRanksOnceTheLastHasArrived) {
  for (unsigned seed = 0; seed < 20; ++seed) {
    EXPECT_THAT(meet(seed, [](const fs::path&) {}), testing::Each(Stage::all_arrived));
  }
}

TEST(Rendezvous, ThatIsCalledOffAtAnyMomentSucceedsForAllOrNone) {
  for (unsigned seed = 0; seed < 50; ++seed) {
    expect_all_or_none(meet(seed, Rendezvous::call_off));
  }
}

TEST(Rendezvous, WhoseTokensAreRemovedAtAnyMomentSucceedsForAllOrNone) {
  for (unsigned seed = 0; seed < 8; ++seed) {
    expect_all_or_none(meet(seed, Rendezvous::remove_tokens));
  }
}

/// Appends the subtree of `own` in the order in which a gather would; returns its depth.
int walk(const std::vector<int>& ranks, int own, std::vector<int>& order) {
  const tracer::BinomialTree tree(ranks, own);
  RC_ASSERT(tree.children().size() <= std::size_t{std::bit_width(ranks.size() - 1)});
  order.push_back(own);
  int depth = 0;
  for (const int child : tree.children()) {
    RC_ASSERT(tracer::BinomialTree(ranks, child).parent() == own);
    depth = std::max(depth, 1 + walk(ranks, child, order));
  }
  return depth;
}

RC_GTEST_PROP(BinomialTree, ReachesEveryRankInOrderWithLogarithmicPeersAndDepth, ()) {
  std::vector<int> ranks(*rc::gen::inRange<std::size_t>(1, 300));
  std::iota(ranks.begin(), ranks.end(), 5);
  std::vector<int> order;
  RC_ASSERT(walk(ranks, ranks.front(), order) <=
            static_cast<int>(std::bit_width(ranks.size() - 1)));
  RC_ASSERT(order == ranks);
}

}  // namespace
}  // namespace landfall
