// The newest samples of a running rank, with their names, without reading its calls.
#pragma once

#include <chrono>
#include <vector>

#include "formats/journal/job/job_folder.hpp"
#include "model/definitions.hpp"
#include "model/samples.hpp"

namespace landfall::formats::recovery {

struct NewestSamples {
  model::Definitions definitions;
  std::vector<model::Sample> samples;  ///< Their times count from the rank's entry to MPI_Init.
};

/// The samples of the rank's first thread in the last `length` of its recording. Empty if there are
/// none, or if they cannot be read.
NewestSamples read_newest_samples(const journal::JobFolder& job, model::Rank rank,
                                  model::Duration length);

}  // namespace landfall::formats::recovery
