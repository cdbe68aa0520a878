// What the window makes of two runs, from their outlines alone.
#pragma once

#include <optional>
#include <string>

#include "query/outline.hpp"

namespace landfall::viewer {

/// "B takes 12% more time than A: 1.12 s against 1 s from Init to Finalize."
std::string verdict_on_lengths(const query::Outline& a, const query::Outline& b);

/// The step of `a` that shows best how the runs differ: a typical one where all steps have changed,
/// and one of the few where only those have. Nothing if the steps together take about as long.
std::optional<std::size_t> step_of_the_change(const scene::StepList& a, const scene::StepList& b);

}  // namespace landfall::viewer
