// What happens once all detectors have run: which findings are symptoms of others, which are worth
// only a line, and in which order a user reads them.
#pragma once

#include <variant>
#include <vector>

#include "analysis/findings/context.hpp"

namespace landfall::analysis::findings {

/// Whether it reports only waiting for a peer, which is how any cause looks from another rank.
inline bool is_mere_waiting(const Finding& finding) {
  return finding.kind != Kind::serialisation && std::holds_alternative<Waiting>(finding.figures);
}

inline bool gains_enough(const Context& context, const Finding& finding) {
  return finding.gain >= context.threshold(least_share_gained);
}

/// Sets `caused_by` of the findings whose waiting another's fix would end. Collective.
void mark_symptoms(const Context& context, std::vector<Finding>& all);

/// Whether a cause gains too little, or is too much like noise, to be more than a remark.
bool is_too_minor(const Context& context, const Finding& finding);

/// In the order of Analysis::findings, with the remarks last. It drops the symptoms of remarks.
std::vector<Finding> in_order(std::vector<Finding> all);

}  // namespace landfall::analysis::findings
