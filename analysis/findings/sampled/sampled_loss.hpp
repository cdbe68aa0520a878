// Turns time that samples show outside MPI into occurrences, and into the savings of a fix.
#pragma once

#include "analysis/code/stretch_samples.hpp"
#include "analysis/findings/tally.hpp"

namespace landfall::analysis::findings {

/// Each stretch of the rank's main thread loses the share that `share_of` picks among the samples
/// between the same two calls. An occurrence's time is what the stretch would save, times `cores`.
RankTallies tally_sampled_loss(const Context& context, model::Rank rank,
                               const SampleShare& share_of, double cores = 1);

/// Each stretch of the rank's main thread, with `part` of it as a loss of `cores` cores.
RankTallies tally_stretches(const Context& context, model::Rank rank, double part, double cores);

/// The few functions in which the main threads of `ranks` do most of what `wanted` picks.
/// Collective.
std::vector<IdleCores::Code> code_of_ranks(const Context& context,
                                           const std::vector<model::Rank>& ranks,
                                           const std::function<bool(const model::Sample&)>& wanted);

/// Whether that much sampled time on a rank is more than chance.
bool is_well_sampled(const Context& context, model::Duration time);

}  // namespace landfall::analysis::findings
