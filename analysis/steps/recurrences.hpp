// The calls and functions that recur on a thread, which are the candidates for its main loop. The
// time from one entry of such code to the next is a round.
#pragma once

#include <cstdint>
#include <vector>

#include "analysis/steps/context_tree.hpp"

namespace landfall::analysis::steps {

/// Nodes of the tree that are entered equally often and in turn, as the parts of one loop's body
/// are.
struct Recurrence {
  std::vector<const Node*> nodes;  ///< By their first entry. None lies under another.
  std::size_t places = 0;          ///< Under them, and called in half of the rounds or more.
  model::PathId enclosing;         ///< The path of the innermost function that holds them all.
  model::TimeRange span;
  model::Duration filled{};  ///< The time that its ordinary rounds take.

  const Node& marker() const { return *nodes.front(); }
  std::uint32_t count() const { return marker().entries; }
};

/// The most frequent first.
std::vector<Recurrence> recurrences_of(const CallingContextTree& tree);

/// A fixed period of this many rounds is taken to count the program's steps.
inline constexpr std::uint32_t least_decisive_period = 10;

/// The commonest of `counts`, if nearly all of them equal it or, from `least_decisive_period` on,
/// are its multiples. Otherwise zero.
std::uint32_t fixed_period(const std::vector<std::uint32_t>& counts);

}  // namespace landfall::analysis::steps
