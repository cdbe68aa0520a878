#include "tracer/stacks/stack_cache.hpp"

#include <algorithm>
#include <utility>

namespace landfall::tracer {

void StackCache::add(const char* function, Caller caller, const std::vector<StackWord>& words,
                     Known known) {
  if (2 * (used_ + 1) > nodes_.size()) {
    grow();
  }
  // The words that `find` will have seen by the time that it gets to the new node.
  std::vector<StackWord> seen;
  Key key = first_key(function, caller);
  for (const Node* node = &node_at(key); node->is_used(); node = &node_at(key)) {
    const StackWord* changed = first_changed(node->words);
    if (changed == nullptr) {
      return;
    }
    key = key_after(changed);
    seen.insert(seen.end(), node->words.data(), changed);
    seen.push_back({changed->slot, key.value});
  }
  const auto unseen = std::ranges::mismatch(words, seen).in1;
  Node& node = nodes_[index_of(key)] = {key, {unseen, words.end()}, known};
  ++used_;
  bytes_ += node.words.size() * sizeof(StackWord);
}

void StackCache::grow() {
  bytes_ += nodes_.size() * sizeof(Node);
  --shift_;
  for (Node& node : std::exchange(nodes_, std::vector<Node>(2 * nodes_.size()))) {
    if (node.is_used()) {
      nodes_[index_of(node.key)] = std::move(node);
    }
  }
}

void StackCache::clear() {
  constexpr unsigned first_bits = 6;
  nodes_ = std::vector<Node>(std::size_t{1} << first_bits);
  shift_ = 64 - first_bits;
  used_ = bytes_ = 0;
}

}  // namespace landfall::tracer
