#include <exception>
#include <new>

#include "cli/arguments.hpp"
#include "cli/exit_status.hpp"
#include "cli/terminal.hpp"
#include "cli/values.hpp"

int main(int argc, char** argv) {
  using namespace landfall::cli;
  try {
    return run_command_line(argc, argv);
  } catch (const UsageError& error) {
    tell(error.what());
    return exit_status::wrong_usage;
  } catch (const std::bad_alloc&) {
    tell("out of memory; --begin, --end and --ranks load only a part of a trace");
  } catch (const std::exception& error) {
    tell(error.what());
  }
  return exit_status::failed;
}
