// The level-of-detail index: summaries of ever larger blocks of a sequence of time ranges.
//
// A walk takes a block whole once it is shorter than the grain, a pixel or two, so it visits a few
// nodes for each pixel however many items there are. The tree costs about 7 bytes an item.
//
// The items come from a Track, which is ordered by both begin and end:
//     std::size_t size() const;
//     model::TimeRange range(std::size_t item) const;
//     void add_time(std::size_t item, Totals& totals) const;
#pragma once

#include <algorithm>
#include <array>
#include <cmath>
#include <cstdint>
#include <functional>
#include <vector>

#include "model/rows.hpp"
#include "model/time.hpp"
#include "scene/theme.hpp"

namespace landfall::scene {

/// Nanoseconds for each slot of a palette.
using Totals = std::array<double, category_count>;

inline void add_to(Totals& totals, std::size_t slot, model::Duration time) {
  totals[slot] += static_cast<double>(time.count());
}

struct Block {
  static constexpr double whole = 65535;

  model::TimeRange range;
  /// Each slot's part of `range`, out of `whole`. Rounded up, so that none vanishes.
  std::array<std::uint16_t, category_count> shares{};
};

struct ItemRange {
  std::size_t first = 0;
  std::size_t last = 0;  ///< One past the end.

  std::size_t size() const { return last - first; }
};

class BlockTree {
 public:
  BlockTree() = default;

  template <class Track>
  explicit BlockTree(const Track& track) {
    if (track.size() <= items_in_block(0)) {
      return;
    }
    do {
      const std::size_t items = items_in_block(levels_.size());
      levels_.emplace_back((track.size() + items - 1) / items);
    } while (levels_.back().size() > 1);
    summarise(track, levels_.size() - 1, 0);
  }

  /// Covers, in order, every item that touches `range`: by `on_block(block, items)` where a block
  /// is no longer than `grain`, else by `on_item(item, its_range)`.
  template <class Track, class OnItem, class OnBlock>
  void walk(const Track& track, model::TimeRange range, model::Duration grain, OnItem on_item,
            OnBlock on_block) const {
    Walk<Track, OnItem, OnBlock> walk{*this, track, range, grain, on_item, on_block};
    if (levels_.empty()) {
      walk.items({0, track.size()});
    } else {
      walk.blocks(levels_.size() - 1, 0);
    }
  }

  /// The items that touch `range`.
  template <class Track>
  ItemRange overlapping(const Track& track, model::TimeRange range) const {
    const std::size_t first = count_while(
        track, [&](model::TimeRange item) { return item.end < range.begin; },
        [&](const Block& block) { return block.range.end < range.begin; });
    const std::size_t last = count_while(
        track, [&](model::TimeRange item) { return item.begin <= range.end; },
        [&](const Block& block) { return block.range.end <= range.end; });
    return {first, std::max(first, last)};
  }

  /// How much of `range` the items cover. It visits every item that touches `range`.
  template <class Track>
  model::Duration time_in(const Track& track, model::TimeRange range) const {
    const ItemRange items = overlapping(track, range);
    model::Duration time{};
    for (std::size_t item = items.first; item < items.last; ++item) {
      time += track.range(item).overlap(range);
    }
    return time;
  }

  /// The time of `items` in each slot. It adds up a few blocks of each level, so it is only as
  /// precise as a Block's shares.
  template <class Track>
  Totals totals(const Track& track, ItemRange items) const {
    Totals totals{};
    for (std::size_t item = items.first; item < items.last;) {
      std::size_t fitting = 0;
      while (fitting < levels_.size() && item % items_in_block(fitting) == 0 &&
             item + items_in_block(fitting) <= items.last) {
        ++fitting;
      }
      if (fitting == 0) {
        track.add_time(item++, totals);
        continue;
      }
      const Block& block = levels_[fitting - 1][item / items_in_block(fitting - 1)];
      const auto length = static_cast<double>(block.range.length().count());
      for (std::size_t slot = 0; slot < category_count; ++slot) {
        totals[slot] += length * block.shares[slot] / Block::whole;
      }
      item += items_in_block(fitting - 1);
    }
    return totals;
  }

  /// Whether the tree has the shape for this many items. A forged one with more blocks would refer
  /// to items that do not exist.
  bool fits(std::size_t items) const {
    for (std::size_t level = 0; level < levels_.size(); ++level) {
      if (items == 0 || (level > 0 && levels_[level - 1].size() == 1) ||
          levels_[level].size() != (items - 1) / items_in_block(level) + 1) {
        return false;
      }
    }
    return true;
  }

  void fields(auto& visit) { visit(levels_); }

 private:
  static constexpr std::size_t fan_out = 4;

  static constexpr std::size_t items_in_block(std::size_t level) {
    return std::size_t{8} << (2 * level);
  }

  static ItemRange items_of(std::size_t level, std::size_t block, std::size_t size) {
    const std::size_t items = items_in_block(level);
    return {block * items, std::min(size, (block + 1) * items)};
  }

  /// The end of the group of siblings that starts at `first`.
  std::size_t siblings_end(std::size_t level, std::size_t first) const {
    return std::min(first + fan_out, levels_[level].size());
  }

  template <class Track>
  [[gnu::flatten]] Totals summarise(const Track& track, std::size_t level, std::size_t index) {
    const ItemRange items = items_of(level, index, track.size());
    Totals totals{};
    if (level == 0) {
      for (std::size_t item = items.first; item < items.last; ++item) {
        track.add_time(item, totals);
      }
    } else {
      const std::size_t first = index * fan_out;
      for (std::size_t child = first; child < siblings_end(level - 1, first); ++child) {
        const Totals part = summarise(track, level - 1, child);
        std::transform(part.begin(), part.end(), totals.begin(), totals.begin(), std::plus());
      }
    }
    Block& block = levels_[level][index];
    block.range = {track.range(items.first).begin, track.range(items.last - 1).end};
    const double unit =
        Block::whole / std::max(1.0, static_cast<double>(block.range.length().count()));
    for (std::size_t slot = 0; slot < category_count; ++slot) {
      if (totals[slot] > 0) {
        const double share = std::min(std::ceil(totals[slot] * unit), Block::whole);
        block.shares[slot] = static_cast<std::uint16_t>(share);
      }
    }
    return totals;
  }

  /// How many leading items satisfy `holds`. `holds_throughout` lets whole blocks be skipped.
  template <class Track, class ItemTest, class BlockTest>
  std::size_t count_while(const Track& track, ItemTest holds, BlockTest holds_throughout) const {
    std::size_t block = 0;
    for (std::size_t level = levels_.size(); level-- > 0;) {
      block *= fan_out;
      const std::size_t last = siblings_end(level, block) - 1;
      while (block < last && holds_throughout(levels_[level][block])) {
        ++block;
      }
    }
    std::size_t item = block * items_in_block(0);
    while (item < track.size() && holds(track.range(item))) {
      ++item;
    }
    return item;
  }

  template <class Track, class OnItem, class OnBlock>
  struct Walk {
    const BlockTree& tree;
    const Track& track;
    model::TimeRange range;
    model::Duration grain;
    OnItem& on_item;
    OnBlock& on_block;

    void items(ItemRange among) {
      for (std::size_t item = among.first; item < among.last; ++item) {
        const model::TimeRange its_range = track.range(item);
        if (touches(its_range, range)) {
          on_item(item, its_range);
        }
      }
    }

    void blocks(std::size_t level, std::size_t first) {
      const std::size_t end = tree.siblings_end(level, first);
      for (std::size_t index = first; index < end; ++index) {
        const Block& block = tree.levels_[level][index];
        if (!touches(block.range, range)) {
          continue;
        }
        if (block.range.length() <= grain) {
          on_block(block, items_of(level, index, track.size()));
        } else if (level == 0) {
          items(items_of(0, index, track.size()));
        } else {
          blocks(level - 1, index * fan_out);
        }
      }
    }
  };

  model::Rows<model::Rows<Block>> levels_;  ///< Smallest blocks first. Empty for a few items.
};

}  // namespace landfall::scene
