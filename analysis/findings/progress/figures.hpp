// The figures of stalled_progress.
#pragma once

#include <cstdint>
#include <optional>
#include <vector>

#include "analysis/code/call_site.hpp"

namespace landfall::analysis::findings {

struct StalledProgress {
  std::uint64_t messages = 0;
  std::vector<model::Rank> absent_ranks;
  // The worst message.
  model::Rank waiting_rank;
  model::Rank absent_rank;
  bool sender_absent = false;
  std::uint64_t bytes = 0;
  model::Duration outside_mpi{};
  CallSite posted_in;
  CallSite released_by;
  /// For a buffered send only: the mean time of the calls at its site.
  std::optional<model::Duration> copy_per_call;
  bool only_first_messages = false;  ///< Later ones between the same ranks did not stall.
};

/// Both ranks computed while a message was posted, and it moved only once they waited for it.
struct UnusedOverlap {
  std::uint64_t waits = 0;
  // The worst one.
  model::Rank rank;
  model::Rank peer;
  std::uint64_t bytes = 0;
  model::Duration both_away{};
  model::Duration transfer{};
};

/// A stall of something other than a message.
struct StalledOperation {
  enum class Subject : std::uint8_t {
    target,     ///< A one-sided call waits for its target to enter MPI.
    member,     ///< A Wait for a nonblocking collective waits for a member to enter MPI.
    own_tests,  ///< A rank's nonblocking collective waits for that rank's next Test.
  };

  Subject subject = Subject::target;
  std::uint64_t stalls = 0;
  std::vector<model::Rank> absent_ranks;
  // The worst one.
  model::Rank waiting_rank;
  model::Rank absent_rank;
  model::Duration stood_still{};
  CallSite left_after;  ///< The absent rank's call before `released_by`, if it has one.
  model::Duration longest_absence{};  ///< From `left_after` to `released_by`.
  CallSite released_by;
  CallSite posted_in;       ///< For a collective: where the absent rank posted it.
  std::uint64_t tests = 0;  ///< The absent rank's polls from `posted_in` up to `released_by`.
};

}  // namespace landfall::analysis::findings
