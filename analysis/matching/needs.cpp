#include "analysis/matching/needs.hpp"

#include <algorithm>

#include "analysis/matching/transport.hpp"

namespace landfall::analysis {

EagerLimit::EagerLimit(const model::Trace& trace) {
  for (const Transport::Limit& limit : Transport(trace).eager_limits()) {
    highest_ = std::max(highest_, limit.bytes);
  }
}

}  // namespace landfall::analysis
