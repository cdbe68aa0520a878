// Decides whether a rank's other threads could still act, for a rank whose recording ends before
// MPI_Finalize.
#pragma once

#include <span>
#include <string>

#include "formats/journal/layout/thread_census.hpp"

namespace landfall::formats::otf2::write {

/// How the record of one thread ends.
struct ThreadAtEnd {
  journal::Tick last_move = 0;  ///< Its last entry to a call, or return from one.
  bool is_inside_call = false;
  bool has_ended = false;
  bool goes_on = false;  ///< It has records after the moment at which the job is shown.
};

/// Empty if the census cannot tell.
std::string judge_other_threads(const journal::ThreadCensus& census,
                                std::span<const ThreadAtEnd> threads);

}  // namespace landfall::formats::otf2::write
