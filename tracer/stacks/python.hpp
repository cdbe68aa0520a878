// Reads the calling thread's own Python frames. All that the tracer knows of CPython's private
// layouts is here.
//
// mpi4py releases the GIL around MPI calls, so Python's frame API is closed to us, and taking the
// GIL would change the program. But no other thread can change this one's frames, and they keep
// their code objects, whose names and line tables never change, alive.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace landfall::tracer {

class Python {
 public:
  struct Frame {
    const void* code = nullptr;
    int instruction = 0;  ///< In bytes from the start of the code.
    /// An address within the native frame of the interpreter that runs it.
    std::uintptr_t stack_address = 0;
  };

  /// The parts of a code object that decide its frames' names and lines. The object's address is
  /// not enough to know it by, since Python soon reuses that of a freed one.
  struct CodeBytes {
    std::string_view file;
    std::string_view name;
    std::string_view line_table;
    int first_line = 0;
  };

  /// Looks for an interpreter in this process.
  Python();

  /// Whether there is one whose frames can be read.
  bool is_readable() const { return layout_ != nullptr; }
  /// Such as "3.10"; empty if there is none.
  const std::string& version() const { return version_; }
  static const char* readable_versions();
  /// An address in the module that holds the interpreter.
  std::uintptr_t address() const { return reinterpret_cast<std::uintptr_t>(own_state_); }

  /// Replaces `frames` with the innermost `most`, from there outwards.
  void read(std::vector<Frame>& frames, std::size_t most) const;
  CodeBytes bytes_of(const void* code) const;
  std::string file_of(const void* code) const;
  std::string name_of(const void* code) const;
  /// Nothing for a frame that is the interpreter's own.
  std::optional<std::uint32_t> line_of(const Frame& frame) const;

  struct Layout;

 private:
  const Layout* layout_ = nullptr;
  std::string version_;
  const void* code_type_ = nullptr;
  int (*is_initialized_)() = nullptr;
  const void* (*own_state_)() = nullptr;
  int (*line_at_)(const void*, int) = nullptr;
};

}  // namespace landfall::tracer
