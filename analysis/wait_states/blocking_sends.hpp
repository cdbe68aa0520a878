// Which standard sends block until their receive is posted. That depends on the library's eager
// limit, so it is learnt from the sends that came before their receives.
#pragma once

#include <vector>

#include "analysis/matching/matching.hpp"
#include "analysis/matching/needs.hpp"

namespace landfall::analysis {

class BlockingSends {
 public:
  /// Collective.
  BlockingSends(const model::Trace& trace, const Matching& matching,
                const shards::Exchange& exchange);

  bool would_block(const model::Requests& requests, model::RequestId send) const;

 private:
  EagerLimit eager_limit_;
  /// Indexed by the bit width of the size: the sends that blocked, minus those that did not.
  std::vector<std::int64_t> votes_;
};

}  // namespace landfall::analysis
