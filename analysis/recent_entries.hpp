// A loop passes few call sites, so nearly every key that a pass looks up is among the recent ones.
#pragma once

#include <array>
#include <cstdint>
#include "analysis/effort.hpp"

namespace landfall::analysis {

/// A cache in front of a std::map or std::unordered_map. Erase nothing from the map while it lives.
template <class Map, class Hash = typename Map::hasher>
class RecentEntries {
 public:
  explicit RecentEntries(Map& map) : map_(map) {}

  typename Map::mapped_type& operator[](const typename Map::key_type& key) {
    auto*& entry = recent_[scrambled(Hash()(key)) >> (64 - bits)];
    if (entry == nullptr || entry->first != key) [[unlikely]] {
      entry = &*map_.try_emplace(key).first;
    }
    return entry->second;
  }

 private:
  static constexpr int bits = 9;

  Map& map_;
  std::array<typename Map::value_type*, std::size_t{1} << bits> recent_{};
};

}  // namespace landfall::analysis
