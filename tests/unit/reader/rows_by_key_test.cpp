#include "formats/otf2/read/events/rows_by_key.hpp"

#include <gtest/gtest.h>

#include <map>
#include <random>

namespace landfall::formats::otf2 {
namespace {

TEST(RowsByKey, BehavesAsAMapWhileItGrowsAndKeysComeBack) {
  std::mt19937_64 random(1);
  for (const std::uint64_t keys : {8, 100, 3000}) {
    RowsByKey table;
    std::map<RequestKey, model::RequestId> expected;
    for (std::size_t step = 0; step < 20'000; ++step) {
      const RequestKey key = random() % keys * 256;  // Some tools use addresses.
      const model::RequestId before = expected.contains(key) ? expected[key] : model::RequestId();
      ASSERT_EQ(table.find(key).row, before);
      if (before.valid() && random() % 2 == 0) {
        table.erase(table.find(key));
        expected.erase(key);
      } else {
        ASSERT_EQ(table.exchange(key, expected[key] = model::RequestId(step)), before);
      }
    }
    std::map<RequestKey, model::RequestId> found;
    for (const auto& [key, row] : table.entries()) {
      found.emplace(key, row);
    }
    EXPECT_EQ(found, expected);
  }
}

}  // namespace
}  // namespace landfall::formats::otf2
