#include <exception>

#include "cli/arguments.hpp"
#include "cli/terminal.hpp"
#include "query/heap.hpp"

int main(int argc, char** argv) {
  landfall::query::tune_heap();
  try {
    return landfall::cli::run_command_line(argc, argv);
  } catch (...) {
    return landfall::cli::tell_failure(std::current_exception());
  }
}
