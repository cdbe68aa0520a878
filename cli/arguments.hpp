// The command line: every subcommand's options, and its help.
#pragma once

namespace landfall::cli {

/// Runs the subcommand that the arguments name, and returns its exit status.
int run_command_line(int argc, char** argv);

}  // namespace landfall::cli
