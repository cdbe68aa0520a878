// Books the time of single threads. rank_account.cpp puts those on the cores that their rank holds.
#pragma once

#include <algorithm>

#include "analysis/ledger/account.hpp"

namespace landfall::analysis::ledger {

/// Takes as much of `wanted` from `source` as it has, and returns that.
inline model::Duration take_from(model::Duration& source, model::Duration wanted) {
  const model::Duration taken =
      std::clamp(wanted, model::Duration::zero(), std::max(source, model::Duration::zero()));
  source -= taken;
  return taken;
}

/// What some threads did. Their sleep outside MPI is not yet in the account, since its heading
/// depends on what the rank's other threads did.
struct ThreadTimes {
  Account account;
  model::Duration naps{};  ///< Asleep between two polls.
  model::Duration other_sleep{};
  model::Duration on_cpu{};
  model::Duration process_on_cpu{};  ///< Of all the rank's threads, recorded or not.

  /// Takes up to `time` out of the sleep, the naps last, and returns how much that was.
  model::Duration take_sleep(model::Duration time) {
    const model::Duration taken = take_from(other_sleep, time);
    return taken + take_from(naps, time - taken);
  }
};

/// What decides the heading of a sampled stack.
struct StackHeadings {
  const model::Definitions& definitions;
  const FileWorks& file_works;
};

/// All of `span`, on a thread that calls MPI.
ThreadTimes book_thread(const model::Trace& trace, const StackHeadings& code,
                        const TimeSplit& split, model::Rank rank, const model::Thread& thread,
                        model::TimeRange span);

/// The time for which the process's workers ran, or waited for a CPU.
Account book_workers(const StackHeadings& code, const model::Process& process,
                     model::TimeRange working);

}  // namespace landfall::analysis::ledger
