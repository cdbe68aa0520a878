// Tells the Python interpreter's native code from the program's own.
//
// A program that links libpython statically has both in one file. The linker keeps each library's
// code together, and the interpreter exports some 1,500 functions for its extension modules. So
// code between two of those is the interpreter's, and any other counts as the program's.
#pragma once

#include <cstdint>
#include <map>

#include "tracer/stacks/python.hpp"

namespace landfall::tracer {

class InterpreterCode {
 public:
  /// Empty unless the interpreter's frames can be read.
  explicit InterpreterCode(const Python& python);

  bool contains(std::uintptr_t address) const;
  /// Whether its file is also the program's.
  bool is_linked_in() const { return is_linked_in_; }

 private:
  /// Whether the code from each of these addresses up to the next is the interpreter's.
  std::map<std::uintptr_t, bool> borders_;
  bool is_linked_in_ = false;
};

}  // namespace landfall::tracer
