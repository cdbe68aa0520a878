// What a rank's unfinished calls lack, as far as its own rows show it.
#pragma once

#include <vector>

#include "analysis/findings/deadlock/wait_graph.hpp"

namespace landfall::analysis::findings {

/// Tells whether all that a rank has posted is in the trace, as a row or in a count.
class PostingsShown {
 public:
  explicit PostingsShown(const model::Trace& trace) : trace_(trace) {
    for (const model::Rank rank : trace.ranks.ids()) {
      of_all_ = of_all_ && trace.coverage(rank).has_all_counts();
      has_all_rows_ = has_all_rows_ && trace.coverage(rank).has_no_gaps();
    }
  }

  bool of_all() const { return of_all_; }
  bool has_all_rows() const { return has_all_rows_; }
  /// An invalid rank stands for any.
  bool of(model::Rank rank) const {
    return rank.index() < trace_.ranks.size() ? trace_.coverage(rank).has_all_counts() : of_all_;
  }

 private:
  const model::Trace& trace_;
  bool of_all_ = true;
  bool has_all_rows_ = true;
};

inline bool has_waited(const BlockedCall& call) {
  return call.range.length() >= proof_of_blocking;
}

/// One for each thread of a rank of this shard that is in a call; none if a thread that has used
/// MPI is outside it, and may come back.
std::vector<BlockedCall> last_calls_of(const Context& context, const PostingsShown& shown,
                                       model::Rank rank);

}  // namespace landfall::analysis::findings
