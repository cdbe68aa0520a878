// What is known of a request's three times, in the form in which it is drawn.
#pragma once

#include <algorithm>

#include "model/process.hpp"

namespace landfall::scene {

/// Whether the trace shows when the request really completed, exactly or between bounds.
inline bool completion_is_known(const model::Process& process, model::RequestId id) {
  const model::RequestTraits traits = process.requests.traits[id];
  return traits.timing != model::Timing::reported && traits.outcome != model::Outcome::cancelled &&
         process.requests.completed[id] != model::never;
}

/// From its posting to the last that is known of it: its report, or the end of the record.
inline model::TimeRange life_of(const model::Process& process, model::RequestId id) {
  const model::Time posted = process.posted(id);
  model::Time end = process.reported(id);
  if (end == model::never) {
    end = process.recorded.end;
  }
  if (completion_is_known(process, id)) {
    end = std::max(end, process.requests.completed[id]);
  }
  return {posted, std::max(posted, end)};
}

}  // namespace landfall::scene
