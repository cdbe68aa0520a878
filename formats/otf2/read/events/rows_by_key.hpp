// The rows of a thread's open requests, by their keys. Nearly every other event adds or removes
// one, so this is an open-addressed table: std::unordered_map would take a twentieth of the
// reading.
#pragma once

#include <cstdint>
#include <utility>
#include <vector>

#include "formats/hash.hpp"
#include "model/ids.hpp"

namespace landfall::formats::otf2 {

/// An OTF2 request id. Other tools use one again as soon as it is free.
using RequestKey = std::uint64_t;

class RowsByKey {
 public:
  struct Entry {
    RequestKey key = 0;
    model::RequestId row;  ///< Invalid in a free slot.
  };

  /// Its entry, or else the free slot where it would go.
  Entry& find(RequestKey key) {
    std::size_t slot = home_of(key);
    while (slots_[slot].row.valid() && slots_[slot].key != key) {
      slot = after(slot);
    }
    return slots_[slot];
  }

  /// Returns the row that the key had before; invalid if it had none.
  model::RequestId exchange(RequestKey key, model::RequestId row) {
    Entry& entry = find(key);
    entry.key = key;
    const model::RequestId before = std::exchange(entry.row, row);
    if (!before.valid() && 2 * ++size_ > slots_.size()) {
      grow();
    }
    return before;
  }

  /// Later entries move into the gap, so that no search ends there too soon.
  void erase(Entry& entry) {
    auto gap = static_cast<std::size_t>(&entry - slots_.data());
    for (std::size_t slot = after(gap); slots_[slot].row.valid(); slot = after(slot)) {
      if (((slot - home_of(slots_[slot].key)) & mask()) >= ((slot - gap) & mask())) {
        slots_[std::exchange(gap, slot)] = slots_[slot];
      }
    }
    slots_[gap] = {};
    --size_;
  }

  /// In no order.
  std::vector<Entry> entries() const {
    std::vector<Entry> used = slots_;
    std::erase_if(used, [](const Entry& entry) { return !entry.row.valid(); });
    return used;
  }

 private:
  std::size_t mask() const { return slots_.size() - 1; }
  std::size_t after(std::size_t slot) const { return (slot + 1) & mask(); }
  std::size_t home_of(RequestKey key) const { return fibonacci_hash(key, bits_); }

  [[gnu::noinline]] void grow() {
    for (const Entry& entry :
         std::exchange(slots_, std::vector<Entry>(std::size_t{1} << ++bits_))) {
      if (entry.row.valid()) {
        find(entry.key) = entry;
      }
    }
  }

  unsigned bits_ = 6;
  std::vector<Entry> slots_ = std::vector<Entry>(std::size_t{1} << bits_);
  std::size_t size_ = 0;
};

}  // namespace landfall::formats::otf2
