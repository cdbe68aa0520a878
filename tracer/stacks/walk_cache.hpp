// The call paths that one thread has unwound, which it recognises again whatever the sizes of their
// frames. A variable-length array moves all inner frames, which makes each call a new stack to the
// StackCache. A search here walks the stack by the rules that were found the first time, at a few
// nanoseconds a frame.
#pragma once

#include <cstdint>
#include <deque>
#include <map>
#include <optional>

#include "tracer/stacks/stack_cache.hpp"

namespace landfall::tracer {

class WalkCache {
 public:
  /// `function` is compared by address. Null for a path that is not known.
  const StackCache::Known* find(const char* function, Caller caller) const;
  /// Adds the present stack, which `find` does not know.
  void add(const char* function, Caller caller, const StackMarks& marks, StackCache::Known known);
  void clear();

 private:
  /// Some 3 MB. A full cache is cleared.
  static constexpr std::size_t most_nodes = 12'000;

  /// A frame. Paths run from the MPI function outwards.
  struct Node {
    std::optional<FrameRule> rule;            ///< Nothing where a path ends.
    std::map<std::uintptr_t, Node*> callers;  ///< By their return addresses.
    StackCache::Known known;
  };

  Node& caller_of(Node& node, std::uintptr_t return_address);

  std::map<const char*, Node> functions_;
  std::deque<Node> nodes_;
};

}  // namespace landfall::tracer
