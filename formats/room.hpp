// Decides, before a trace is loaded, whether there is memory for it, and what would fit instead.
#pragma once

#include <cstdint>
#include <functional>
#include <stdexcept>
#include <string>
#include <vector>

#include "model/selection.hpp"
#include "model/trace.hpp"
#include "shards/exchange.hpp"

namespace landfall::formats {

/// The memory that loading and analysing one rank's events in a range of time will take.
struct Demand {
  model::Rank rank;
  model::TimeRange time;  ///< Ends at Time::max() if its end is not known.
  std::uint64_t bytes = 0;
};

struct Shortage {
  std::uint64_t needed = 0;     ///< By all processes together.
  std::uint64_t available = 0;  ///< To the process that has least.
  std::uint64_t largest_rank = 0;
  std::size_t processes = 1;  ///< How many were to load the trace.
  /// How many would be needed with `available` each; zero if one rank alone is too large.
  std::size_t enough_processes = 0;
  /// Parts of the selection that one process has room for, with a margin.
  std::vector<model::Selection> fitting;
};

class TooLarge : public std::runtime_error {
 public:
  /// Advises `landfall SUBCOMMAND --parallel TRACES`, by default a summary of this trace.
  TooLarge(const std::string& trace, const Shortage& shortage,
           const std::string& subcommand = "summary", const std::vector<std::string>& traces = {});

  std::string trace;
  Shortage shortage;
};

/// Throws TooLarge on all shards if one lacks the memory for its part of `selection`. Collective.
/// `demands` covers this shard's selected ranks. It is called only if `at_most`, a cheap upper
/// bound, does not fit.
void require_room(const std::string& trace, const model::Selection& selection,
                  std::uint64_t at_most, const std::function<std::vector<Demand>()>& demands,
                  const shards::Exchange& exchange);

}  // namespace landfall::formats
