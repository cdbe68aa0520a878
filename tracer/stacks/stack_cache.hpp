// The stacks that one thread has unwound. It recognises them again by comparing a few of their
// words.
//
// Stacks with the same first frame form a tree. Each node holds the words that were not yet
// compared on the way to it. A word that differs, together with the value found there, is the key
// of the next node. So a search reads each word about once, however many stacks there are.
#pragma once

#include <cstdint>
#include <vector>

#include "formats/hash.hpp"
#include "tracer/stacks/stack.hpp"

namespace landfall::tracer {

class StackCache {
 public:
  /// Enough for some 6,000 stacks of 30 frames. A full cache is cleared.
  static constexpr std::size_t most_bytes = std::size_t{4} << 20;

  struct Known {
    std::uint32_t number = 0;
    /// Python's frames are not among the words, so for a stack in Python `number` is a key for the
    /// PythonCache. For any other stack it is the site.
    bool is_in_python = false;
  };

  StackCache() { clear(); }

  /// `function` is compared by address. Null for a stack that is not known.
  [[gnu::always_inline]] const Known* find(const char* function, Caller caller) const {
    const Node* node = &node_at(first_key(function, caller));
    while (node->is_used()) {
      const StackWord* changed = first_changed(node->words);
      if (changed == nullptr) [[likely]] {
        return &node->known;
      }
      node = &node_at(key_after(changed));
    }
    return nullptr;
  }

  /// Adds the present stack, which `find` does not know.
  void add(const char* function, Caller caller, const std::vector<StackWord>& words, Known known);
  bool is_full() const { return bytes_ > most_bytes; }
  void clear();

 private:
  struct Key {
    const void* origin = nullptr;  ///< The MPI function, or the word that has changed.
    std::uintptr_t value = 0;
    std::uintptr_t stack_pointer = 0;

    friend bool operator==(const Key&, const Key&) = default;
  };

  struct alignas(64) Node {
    Key key;
    std::vector<StackWord> words;
    Known known;

    bool is_used() const { return key.origin != nullptr; }
  };

  static Key first_key(const char* function, Caller caller) {
    return {function, caller.return_address, caller.stack_pointer};
  }

  [[gnu::no_sanitize_address]] static Key key_after(const StackWord* changed) {
    return {changed, *changed->slot, 0};
  }

  [[gnu::no_sanitize_address]] static const StackWord* first_changed(
      const std::vector<StackWord>& words) {
    const StackWord* const end = words.data() + words.size();
#pragma GCC unroll 4
    for (const StackWord* word = words.data(); word != end; ++word) {
      if (*word->slot != word->value) [[unlikely]] {
        return word;
      }
    }
    return nullptr;
  }

  /// Where the key is, or would go.
  std::size_t index_of(Key key) const {
    const std::uint64_t mixed = (reinterpret_cast<std::uintptr_t>(key.origin) << 20) + key.value +
                                (key.stack_pointer << 36);
    std::size_t index = formats::fibonacci_hash(mixed, 64 - shift_);
    while (nodes_[index].key != key && nodes_[index].is_used())
      [[unlikely]] {
        index = (index + 1) & (nodes_.size() - 1);
      }
    return index;
  }

  const Node& node_at(Key key) const {
    return nodes_[index_of(key)];
  }
  void grow();

  std::vector<Node> nodes_;  ///< A hash table, at most half full.
  unsigned shift_ = 0;       ///< 64 less the bits of an index, which saves `find` a subtraction.
  std::size_t used_ = 0;
  std::size_t bytes_ = 0;
};

}  // namespace landfall::tracer
