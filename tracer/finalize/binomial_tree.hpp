// One rank's place in a binomial tree of some ranks.
#pragma once

#include <algorithm>
#include <cstddef>
#include <span>
#include <vector>

namespace landfall::tracer {

class BinomialTree {
 public:
  BinomialTree() = default;

  /// `ranks` must be ascending and contain `own`. The first is the root, and each subtree is a
  /// contiguous part of them.
  BinomialTree(std::span<const int> ranks, int own) : own_(own) {
    const auto index = static_cast<std::size_t>(std::ranges::find(ranks, own) - ranks.begin());
    parent_ = ranks[index & (index - 1)];
    for (std::size_t step = 1; (index & step) == 0 && index + step < ranks.size(); step *= 2) {
      children_.push_back(ranks[index + step]);
    }
  }

  bool is_empty() const { return own_ < 0; }
  int own() const { return own_; }
  bool is_root() const { return parent_ == own_; }
  int parent() const { return parent_; }
  /// In ascending order, which is the order in which they become ready in a gather.
  const std::vector<int>& children() const { return children_; }
  /// The children in the order that takes the fewest rounds in a broadcast.
  std::vector<int> largest_first() const { return {children_.rbegin(), children_.rend()}; }

 private:
  int own_ = -1;
  int parent_ = -1;
  std::vector<int> children_;
};

}  // namespace landfall::tracer
