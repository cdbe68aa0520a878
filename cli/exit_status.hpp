// How `landfall` ends. `run` alone exits as the traced program does.
#pragma once

namespace landfall::cli::exit_status {

inline constexpr int done = 0;  ///< Perhaps with warnings.
inline constexpr int failed = 1;
inline constexpr int wrong_usage = 2;
/// A `--fail-` condition held, or the job hangs. The result is still written.
inline constexpr int condition_held = 3;

}  // namespace landfall::cli::exit_status
