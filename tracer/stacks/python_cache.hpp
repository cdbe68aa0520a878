// The sites of one thread's calls from Python. The native stack is the same for all of a script's
// lines, so it is only a part of the key, and the Python frames are the rest.
#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <unordered_map>
#include <vector>

#include "tracer/stacks/python.hpp"

namespace landfall::tracer {

class PythonCache {
 public:
  /// Reads the thread's innermost `depth` frames. `native_stack` is a StackCache's number.
  std::optional<std::uint32_t> find(const Python& python, std::uint32_t native_stack,
                                    std::size_t depth);
  /// Adds the site of the stack that `find` has just missed.
  void add(std::uint32_t site);
  bool is_full() const { return bytes_ > most_bytes; }

 private:
  static constexpr std::size_t most_bytes = std::size_t{2} << 20;

  /// A copy of what a code object held, with a number that no other has had.
  struct Code {
    std::uint64_t number = 0;
    std::string file;
    std::string name;
    std::string line_table;
    int first_line = 0;
  };

  std::uint64_t number_of(const Python& python, const void* code);

  std::unordered_map<const void*, Code> codes_;
  std::uint64_t code_count_ = 0;
  std::map<std::vector<std::uint64_t>, std::uint32_t> sites_;
  std::size_t bytes_ = 0;
  // Reused by each call.
  std::vector<Python::Frame> frames_;
  std::vector<std::uint64_t> key_;
};

}  // namespace landfall::tracer
