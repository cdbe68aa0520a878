// Where a thread that stays outside MPI is, by its newest samples.
#pragma once

#include <optional>
#include <span>

#include "model/definitions.hpp"
#include "model/samples.hpp"

namespace landfall::analysis {

struct Whereabouts {
  // Of the newest sample.
  model::Time sampled{};
  model::PathId stack;  ///< Invalid where it is not known.
  model::Sample::Activity activity = model::Sample::Activity::program;
  /// For a thread that sleeps: since when all samples have found it asleep in this stack.
  std::optional<model::Time> asleep_since;
  /// The innermost function of the user's that all samples have been in for half of the time
  /// outside MPI or more, and for how long. Invalid if there is none.
  model::PathId under;
  model::Duration under_it{};
};

/// `samples` are those of one thread since it has left MPI. Empty if none of them tells.
std::optional<Whereabouts> find_whereabouts(const model::Definitions& definitions,
                                            std::span<const model::Sample> samples);

}  // namespace landfall::analysis
