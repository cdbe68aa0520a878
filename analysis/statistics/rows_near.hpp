// The rows that statistics of a range of time must look at, so that a short range reads few.
#pragma once

#include <algorithm>
#include <functional>

#include "model/trace.hpp"

namespace landfall::analysis {

/// Gives a rank's first request that may still have been open when the range began. An index knows
/// that, while the columns would need a scan. If the function is empty, all requests are looked at.
using FirstOpenRequest = std::function<model::RequestId(model::Rank)>;

/// The number of rows, of those that are ordered by the entry of `calls`, that come before `time`.
template <class RowId>
RowId first_entered_from(const model::Process& process,
                         const model::Column<RowId, model::CallId>& calls, model::Time time) {
  const auto entry = [&](model::CallId call) { return process.calls.enter[call]; };
  return RowId(
      static_cast<std::size_t>(std::ranges::lower_bound(calls, time, {}, entry) - calls.begin()));
}

inline model::Time just_after(model::TimeRange range) {
  return range.end + model::Duration(range.end < model::never ? 1 : 0);
}

inline model::IdRange<model::RequestId> requests_near(const model::Trace& trace, model::Rank rank,
                                                      model::TimeRange range,
                                                      const FirstOpenRequest& first_open) {
  const model::Process& process = trace.ranks[rank];
  const auto last = first_entered_from(process, process.requests.posted_in, just_after(range));
  return {first_open ? std::min(first_open(rank), last) : model::RequestId(0), last};
}

inline model::IdRange<model::CollectiveId> collectives_near(const model::Process& process,
                                                            model::TimeRange range) {
  model::Time from = range.begin;
  for (const model::Thread& thread : process.threads) {
    if (const auto calls = process.calls.overlapping(thread.calls, range); !calls.empty()) {
      from = std::min(from, process.calls.enter[calls.first]);
    }
  }
  const auto last = first_entered_from(process, process.collectives.call, just_after(range));
  return {std::min(first_entered_from(process, process.collectives.call, from), last), last};
}

}  // namespace landfall::analysis
