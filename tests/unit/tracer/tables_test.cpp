#include <gtest/gtest.h>

#include <array>
#include <thread>
#include <vector>

#include "formats/journal/system/scratch_folder.hpp"
#include "formats/journal/write/thread_writer.hpp"
#include "tracer/library/request_table.hpp"

namespace landfall::tracer {
namespace {

namespace journal = formats::journal;

constexpr std::uint64_t thread_count = 4;

template <class Work>
void in_threads(Work work) {
  std::vector<std::jthread> threads;
  for (std::uint64_t thread = 0; thread < thread_count; ++thread) {
    threads.emplace_back(work, thread);
  }
}

TEST(HandleMap, KeepsEveryValueInPlaceWhileThreadsAddAndFind) {
  constexpr std::uint64_t keys = 5000;
  HandleMap<std::atomic<std::uint64_t>> map;
  const auto* first = &map[0];
  in_threads([&](std::uint64_t) {
    for (std::uint64_t key = 0; key < keys; ++key) {
      ++map[key * 64];
    }
  });
  EXPECT_EQ(map.find(0), first);
  EXPECT_EQ(map.find(1), nullptr);
  for (std::uint64_t key = 0; key < keys; ++key) {
    ASSERT_EQ(*map.find(key * 64), thread_count);
  }
}

class Requests : public testing::Test {
 protected:
  OpenRequest& post(std::uint64_t handle, std::uint64_t number, const void* variable = nullptr) {
    OpenRequest& request = table.acquire(handle);
    request.number = number;
    request.variable = variable;
    table.enqueue(request);
    return request;
  }

  journal::ScratchFolder folder{std::filesystem::temp_directory_path()};
  journal::StateWriter state{folder.path() / "state"};
  RequestTable table{state, true};
};

TEST_F(Requests, ThatShareAHandleLeaveByTheirVariableOrElseInOrder) {
  std::array<int, 3> variables{};
  for (std::size_t index = 0; index < variables.size(); ++index) {
    post(7, index + 1, &variables[index]);
  }
  EXPECT_EQ(table.take(7, &variables[2])->number, 3U);
  post(7, 4);
  OpenRequest* oldest = table.take(7, &table);
  EXPECT_EQ(oldest->number, 1U);
  table.put_back(*oldest);
  for (const std::uint64_t expected : {1U, 2U, 4U}) {
    EXPECT_EQ(table.take(7, &table)->number, expected);
  }
  EXPECT_EQ(table.take(7, &table), nullptr);
}

TEST_F(Requests, WithAHandleOfTheirOwnGiveWayWhenItComesUpAgain) {
  post(7, 1);
  EXPECT_EQ(table.take_abandoned(table.queue(7)), nullptr);
  post(8, 2).has_own_handle = true;
  EXPECT_EQ(table.take_abandoned(table.queue(8))->number, 2U);
}

TEST_F(Requests, PassBetweenThreadsWithNoneLostAndNoGrowth) {
  constexpr std::uint64_t rounds = 5000;
  constexpr std::uint64_t handles = 3;
  std::atomic<std::uint64_t> sum;
  in_threads([&](std::uint64_t thread) {
    for (std::uint64_t round = 1; round <= rounds; ++round) {
      const std::uint64_t handle = (thread + round) % handles;
      OpenRequest& posted = table.acquire(handle);
      posted.number = round;
      posted.queue->watched = posted.live;
      table.enqueue(posted);
      // As the completion callback does, from any thread and with no lock.
      if (journal::LiveRequest* live = table.find(handle)->watched) {
        live->completed.publish(round);
      }
      OpenRequest* taken = table.take(handle, nullptr);
      sum += taken->number;
      table.release(*taken);
    }
  });
  EXPECT_EQ(sum, thread_count * rounds * (rounds + 1) / 2);
  EXPECT_LE(std::filesystem::file_size(folder.path() / "state"), 65536U);
}

}  // namespace
}  // namespace landfall::tracer
