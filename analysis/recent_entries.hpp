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

  [[gnu::always_inline]] typename Map::mapped_type& operator[](const typename Map::key_type& key) {
    Slot& slot = recent_[scrambled(Hash()(key)) >> (64 - bits)];
    if (slot.key != key || slot.value == nullptr) [[unlikely]] {
      fill(slot, key);
    }
    return *slot.value;
  }

 private:
  static constexpr int bits = 9;

  struct Slot {
    typename Map::key_type key{};
    typename Map::mapped_type* value = nullptr;
  };

  /// The key is copied, so that the caller's can stay in registers.
  [[gnu::noinline]] void fill(Slot& slot, typename Map::key_type key) { slot = {key, &map_[key]}; }

  Map& map_;
  std::array<Slot, std::size_t{1} << bits> recent_{};
};

}  // namespace landfall::analysis
