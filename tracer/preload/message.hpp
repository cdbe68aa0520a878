// The tracer's lines in the job's output.
#pragma once

#include <string>

namespace landfall::tracer {

/// Prints one line on the stderr that the process was started with, in one piece, and leaves the
/// program's streams alone. If the program has closed or replaced that, it prints nothing.
void tell_user(const std::string& text);

}  // namespace landfall::tracer
