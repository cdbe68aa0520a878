// Starts other programs, found on the PATH, with no shell in between.
#pragma once

#include <filesystem>
#include <string>
#include <vector>

namespace landfall::cli {

/// Replaces this process with the command. It returns only on failure, with the error number.
int exec_command(std::vector<std::string> command);

/// What the command prints on stdout and stderr; nothing if it cannot be run.
std::string output_of(std::vector<std::string> command);

/// The folders in /proc of this process's parent, its parent, and so on.
std::vector<std::filesystem::path> ancestor_processes();

}  // namespace landfall::cli
