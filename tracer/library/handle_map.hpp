// A map from MPI's handles, or code addresses, to values that never move. Finding takes no lock, so
// a completion callback may do it on any thread. Nothing is ever removed: libraries reuse their
// handles, so the map's size follows the most that were alive at once.
#pragma once

#include <atomic>
#include <cstdint>
#include <deque>
#include <mutex>
#include <vector>

#include "formats/hash.hpp"

namespace landfall::tracer {

template <class Value>
class HandleMap {
 public:
  HandleMap() { table_ = &tables_.emplace_back(first_bits); }

  Value* find(std::uint64_t key) const {
    const Table& table = *table_.load(std::memory_order_acquire);
    for (std::size_t index = table.home(key);; index = table.after(index)) {
      Entry* entry = table.slots[index].load(std::memory_order_acquire);
      if (entry == nullptr || entry->key == key) {
        return entry != nullptr ? &entry->value : nullptr;
      }
    }
  }

  /// Adds a default value if the key is new.
  Value& operator[](std::uint64_t key) {
    Value* value = find(key);
    return value != nullptr ? *value : add(key);
  }

 private:
  static constexpr unsigned first_bits = 8;

  struct Entry {
    explicit Entry(std::uint64_t own_key) : key(own_key) {}
    std::uint64_t key;
    Value value{};
  };

  struct Table {
    explicit Table(unsigned size_bits) : bits(size_bits), slots(std::size_t{1} << size_bits) {}

    std::size_t home(std::uint64_t key) const { return formats::fibonacci_hash(key, bits); }
    std::size_t after(std::size_t index) const { return (index + 1) & (slots.size() - 1); }

    void insert(Entry& entry) {
      std::size_t index = home(entry.key);
      while (slots[index].load(std::memory_order_relaxed) != nullptr) {
        index = after(index);
      }
      slots[index].store(&entry, std::memory_order_release);
    }

    unsigned bits;
    std::vector<std::atomic<Entry*>> slots;
  };

  [[gnu::noinline]] Value& add(std::uint64_t key) {
    const std::lock_guard lock(mutex_);
    if (Value* value = find(key)) {
      return *value;
    }
    if (2 * entries_.size() >= tables_.back().slots.size()) {
      Table& larger = tables_.emplace_back(tables_.back().bits + 1);
      for (Entry& entry : entries_) {
        larger.insert(entry);
      }
      table_.store(&larger, std::memory_order_release);
    }
    tables_.back().insert(entries_.emplace_back(key));
    return entries_.back().value;
  }

  std::atomic<const Table*> table_;
  std::mutex mutex_;
  std::deque<Entry> entries_;
  std::deque<Table> tables_;  ///< The outgrown ones stay, for a reader that is still in one.
};

}  // namespace landfall::tracer
