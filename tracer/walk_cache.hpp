// The call paths that one thread has unwound, so that it knows them again whatever the sizes of
// their frames. A stack array whose size follows the data moves all inner frames, which makes each
// call a new stack to the StackCache. A search here walks the stack by the rules that were found
// the first time, at a few nanoseconds a frame.
#pragma once

#include <cstdint>
#include <deque>
#include <map>
#include <optional>

#include "tracer/stack_cache.hpp"

namespace landfall::tracer {

class WalkCache {
 public:
  /// So many stacks of each path are left to the StackCache, which is quicker.
  static constexpr std::uint32_t stacks_per_path = 16;

  /// `function` is compared by address. Null unless the path has had that many stacks.
  const StackCache::Known* find(const char* function, Caller caller) const;
  /// For the present stack, which neither cache knows. Without words, the StackCache never will.
  void add(const char* function, Caller caller, const StackMarks& marks, StackCache::Known known);
  void clear();

 private:
  /// Some 2 MB. A cache that is full begins anew.
  static constexpr std::size_t most_nodes = 12'000;

  /// A frame. Paths run from the MPI function outwards.
  struct Node {
    std::optional<FrameRule> rule;            ///< Nothing where a path ends.
    std::map<std::uintptr_t, Node*> callers;  ///< By their return addresses.
    StackCache::Known known;
    std::uint32_t stacks = 0;
  };

  Node& caller_of(Node& node, std::uintptr_t return_address);

  std::map<const char*, Node> functions_;
  std::deque<Node> nodes_;
};

}  // namespace landfall::tracer
