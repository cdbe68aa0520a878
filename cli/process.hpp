// Starts other programs, found on the PATH, with no shell in between.
#pragma once

#include <string>
#include <vector>

namespace landfall::cli {

/// Replaces this process with the command. It returns only on failure, with the error number.
int become(std::vector<std::string> command);

/// What the command prints on stdout and stderr; nothing if it cannot be run.
std::string output_of(std::vector<std::string> command);

}  // namespace landfall::cli
