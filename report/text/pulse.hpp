// The line that `landfall watch` prints of a running job.
#pragma once

#include <string>

#include "model/pulse.hpp"

namespace landfall::report {

/// A state that has lasted less than this is an ordinary part of a step, and is not mentioned.
inline constexpr model::Duration time_worth_saying = std::chrono::seconds(1);

/// "1,200 calls/s, 43% in MPI; the others wait for rank 3, which is 12% in MPI"
std::string pulse_text(const model::Pulse& pulse);

}  // namespace landfall::report
