#include "model/calls.hpp"

#include <algorithm>

namespace landfall::model {

const Fold* Calls::fold_of(CallId id) const {
  const auto found =
      std::lower_bound(folds.begin(), folds.end(), id,
                       [](const Fold& fold, CallId call) { return fold.call < call; });
  return found != folds.end() && found->call == id ? &*found : nullptr;
}

IdRange<CallId> Calls::overlapping(IdRange<CallId> thread_calls, TimeRange range) const {
  const auto last = thread_calls.last.index();
  const auto first = std::lower_bound(leave.begin() + thread_calls.first.index(),
                                      leave.begin() + last, range.begin) -
                     leave.begin();
  const auto end =
      std::upper_bound(enter.begin() + first, enter.begin() + last, range.end) - enter.begin();
  return {CallId(static_cast<std::size_t>(first)), CallId(static_cast<std::size_t>(end))};
}

CallId Calls::running_at(IdRange<CallId> thread_calls, Time time) const {
  const IdRange<CallId> found = overlapping(thread_calls, {time, time});
  return found.empty() ? CallId() : found.first;
}

}  // namespace landfall::model
