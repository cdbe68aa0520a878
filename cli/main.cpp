#include <exception>
#include <string>

#include "cli/arguments.hpp"
#include "cli/terminal.hpp"
#include "query/heap.hpp"

// In C++20, each file instantiates its own copy of std::string's functions, and the linker keeps
// the first. Without this line, the whole program would use the unoptimised copies from
// arguments.cpp.
template class std::basic_string<char>;

int main(int argc, char** argv) {
  landfall::query::tune_heap();
  try {
    return landfall::cli::run_command_line(argc, argv);
  } catch (...) {
    return landfall::cli::tell_failure(std::current_exception());
  }
}
