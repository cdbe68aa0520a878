// A table by OTF2 reference. Most tools number from zero, but EZTrace spreads its ids over 2^31.
#pragma once

#include <cstdint>
#include <unordered_map>
#include <utility>
#include <vector>

namespace landfall::formats::otf2 {

/// Gives a default-constructed T for a reference that was never set.
template <class T>
class RefMap {
 public:
  void set(std::uint32_t ref, T value) {
    // The vector grows with the number of entries, never with the size of an id.
    constexpr std::size_t slack = 1024;
    if (ref >= dense_.size() && ref < 2 * entries_ + slack && ref < lowest_sparse_) {
      dense_.resize(ref + std::size_t{1});
    }
    ++entries_;
    if (ref < dense_.size()) {
      dense_[ref] = std::move(value);
    } else {
      sparse_[ref] = std::move(value);
      lowest_sparse_ = ref < lowest_sparse_ ? ref : lowest_sparse_;
    }
  }

  [[gnu::always_inline]] const T& operator[](std::uint32_t ref) const {
    return ref < dense_.size() ? dense_[ref] : sparse_entry(ref);
  }

 private:
  [[gnu::noinline]] const T& sparse_entry(std::uint32_t ref) const {
    const auto found = sparse_.find(ref);
    return found == sparse_.end() ? absent_ : found->second;
  }

  std::vector<T> dense_;
  std::unordered_map<std::uint32_t, T> sparse_;
  std::uint32_t lowest_sparse_ = ~std::uint32_t{0};
  std::size_t entries_ = 0;
  T absent_{};
};

}  // namespace landfall::formats::otf2
