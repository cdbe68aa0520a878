#include "formats/otf2/write/other_threads.hpp"

#include <algorithm>

#include "formats/otf2/names.hpp"

namespace landfall::formats::otf2::write {

std::string judge_other_threads(const journal::ThreadCensus& census,
                                std::span<const ThreadAtEnd> threads) {
  using journal::ThreadLevel;
  if (census.level == ThreadLevel::unknown) {
    return "";
  }
  if (census.level == ThreadLevel::one_at_a_time) {
    return other_threads::cannot_act;
  }
  journal::Tick last_move = 0;
  std::size_t living = 0;
  for (const ThreadAtEnd& thread : threads) {
    last_move = std::max(last_move, thread.last_move);
    living += thread.has_ended ? 0 : 1;
  }
  const journal::AwakeThreads awake = census.awake_since(last_move, living);
  bool may_act = awake.has_unrecorded();
  for (std::size_t index = 0; index < threads.size(); ++index) {
    const ThreadAtEnd& thread = threads[index];
    may_act = may_act || thread.goes_on ||
              (!thread.is_inside_call && !thread.has_ended && awake.has(index));
  }
  if (may_act) {
    return other_threads::may_act;
  }
  const bool is_sure = census.level == ThreadLevel::multiple || census.scanned_at > last_move;
  return is_sure ? other_threads::cannot_act : "";
}

}  // namespace landfall::formats::otf2::write
