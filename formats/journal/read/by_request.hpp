// A map from one thread's open requests to values.
#pragma once

#include <unordered_map>
#include <utility>
#include <vector>

#include "formats/journal/layout/records.hpp"

namespace landfall::formats::journal {

/// Requests are numbered in order and mostly end soon, so nearly all are found in a ring.
template <class Value>
class ByRequest {
 public:
  /// Adds the request and returns its value, which is stale until the caller overwrites it.
  Value& add(RequestNumber request) {
    Entry& entry = ring_[request % ring_size];
    if (entry.first != 0) [[unlikely]] {
      older_.insert(entry);
    }
    entry.first = request;
    return entry.second;
  }

  /// Removes the request, and returns its value or null. The pointer is valid until the next
  /// change.
  const Value* take(RequestNumber request) {
    if (Entry& entry = ring_[request % ring_size]; entry.first == request) [[likely]] {
      entry.first = 0;
      return &entry.second;
    }
    taken_ = older_.extract(request);
    return taken_ ? &taken_.mapped() : nullptr;
  }

  std::size_t at_most() const { return ring_size + older_.size(); }

  /// Removes those for which `is_over(RequestNumber, const Value&)` holds.
  template <class IsOver>
  void erase_if(IsOver is_over) {
    for (Entry& entry : ring_) {
      entry.first = entry.first != 0 && is_over(entry.first, entry.second) ? 0 : entry.first;
    }
    std::erase_if(older_, [&](const auto& entry) { return is_over(entry.first, entry.second); });
  }

 private:
  using Entry = std::pair<RequestNumber, Value>;
  static constexpr std::size_t ring_size = 256;

  std::vector<Entry> ring_ = std::vector<Entry>(ring_size);
  std::unordered_map<RequestNumber, Value> older_;
  typename std::unordered_map<RequestNumber, Value>::node_type taken_;
};

}  // namespace landfall::formats::journal
