#include "model/calls.hpp"

#include <algorithm>
#include <cmath>

namespace landfall::model {
namespace {

auto first_from(const Rows<Fold>& folds, CallId id) {
  return std::partition_point(folds.begin(), folds.end(),
                              [id](const Fold& fold) { return fold.call < id; });
}

}  // namespace

Duration Fold::inside_of(Duration part, Duration whole) const {
  return part >= whole ? inside
                       : Duration(std::llround(static_cast<double>(part.count()) * density(whole)));
}

const Fold* Calls::fold_of(CallId id) const {
  const auto found = first_from(folds, id);
  return found != folds.end() && found->call == id ? &*found : nullptr;
}

std::span<const Fold> Calls::folds_in(IdRange<CallId> calls) const {
  return {first_from(folds, calls.first), first_from(folds, calls.last)};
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
