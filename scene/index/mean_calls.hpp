// The mean row of a few neighbouring ranks, at halving resolutions.
//
// A frame of thousands of ranks takes these in place of the ranks' own calls, wherever their
// columns are no wider than its grain. They cost about 3 bytes a call.
#pragma once

#include <array>
#include <span>

#include "model/rows.hpp"
#include "scene/theme.hpp"

namespace landfall::scene {

struct MeanCalls {
  /// Each group of this many consecutive processes in TraceIndex::order has one mean.
  static constexpr std::size_t processes = 8;
  /// After the slots of the Categories comes the share of the time that is on record.
  static constexpr std::size_t recorded = category_count;
  static constexpr std::size_t fewest_columns = 64;
  static constexpr float whole = 255;

  /// The number of columns at the finest level: a power of two, and the same in all means.
  std::size_t columns = 0;
  /// For each slot, its share of each column out of `whole`: the finest level, and then each
  /// coarser one. Empty for a slot that does not occur.
  std::array<model::Rows<std::uint8_t>, category_count + 1> shares;

  /// The shares at the level that has `count` columns.
  std::span<const std::uint8_t> level(std::size_t slot, std::size_t count) const {
    const std::span<const std::uint8_t> all = shares[slot];
    return all.empty() ? all : all.subspan(2 * (columns - count), count);
  }
  /// How many shares a slot that occurs has.
  std::size_t size() const { return 2 * columns - fewest_columns; }
};

}  // namespace landfall::scene
