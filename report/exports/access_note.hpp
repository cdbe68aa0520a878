// The note on a one-sided or file access, in the CSV and Perfetto exports.
#pragma once

#include <string_view>

#include "model/trace.hpp"

namespace landfall::report {

/// Empty if there is nothing to add. No access has more than one.
inline std::string_view note_on(const model::Trace& trace, model::Rank rank,
                                const model::Access& access) {
  if (access.ended_in.valid() &&
      ends_at_origin_only(access, trace.region_of({rank, access.ended_in}).name)) {
    return "complete_at_origin";
  }
  return access.as_asked ? "bytes_asked_for" : access.unchecked ? "no_check" : "";
}

}  // namespace landfall::report
