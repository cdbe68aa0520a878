// What mending a finding's cause would change in the run, in the terms of a replay.
#pragma once

#include <memory>
#include <vector>

#include "analysis/replay/what_if.hpp"
#include "model/ids.hpp"

namespace landfall::analysis::replay {

/// Time of one thread that a fix takes away. A negative share adds time.
struct Saving {
  model::TimeRange range;
  model::CallId call;     ///< Any of that thread.
  float outside_mpi = 0;  ///< The share saved of the time between calls.
  float own_work = 0;     ///< The share saved of what a call does once its peers have come.
  bool unblocks = false;  ///< The thread needs no peer's call that was entered within `range`.
  bool detaches = false;  ///< `call` needs no peer's call at all.
};

/// For local ranks, in any order. Those of one thread should not overlap.
using Savings = model::Column<model::Rank, std::vector<Saving>>;

struct Fix {
  WhatIf what_if;
  /// With WhatIf::balanced: ranks also change their roles, until all roles have equal work.
  bool across_roles = false;
  /// With WhatIf::balanced: a master serves whichever worker is ready, and so waits for none.
  bool reschedules_tasks = false;
  /// With WhatIf::ideal_network: files take no time either.
  bool ideal_files = false;
  std::vector<std::shared_ptr<const Savings>> savings;

  /// Packing leaves a fix out, since its savings are those of one shard.
  void fields(auto& /*visit*/) {}
  friend bool operator==(const Fix&, const Fix&) = default;

  static Fix of(Savings savings) {
    return {.savings = {std::make_shared<const Savings>(std::move(savings))}};
  }

  /// Both fixes at once. It takes only those of `more`'s what-ifs that a finding can have.
  Fix with(const Fix& more) const {
    Fix both = *this;
    both.what_if.balanced = what_if.balanced || more.what_if.balanced;
    both.what_if.buffered_sends = what_if.buffered_sends || more.what_if.buffered_sends;
    both.across_roles = across_roles || more.across_roles;
    both.reschedules_tasks = reschedules_tasks || more.reschedules_tasks;
    both.savings.insert(both.savings.end(), more.savings.begin(), more.savings.end());
    return both;
  }
};

}  // namespace landfall::analysis::replay
