// Reads a thread's Python frames. All that the tracer knows of CPython's private
// layouts is here.
//
// mpi4py releases the GIL around MPI calls, so Python's frame API cannot be used, and taking the
// GIL would change the program. Reading the frames directly is safe: no other thread can change
// them, they keep their code objects alive, and those never change their names or line tables.
//
// A sample can interrupt the interpreter while a frame is half built, and is named later, when its
// code may be gone. So all that is read for samples goes through a CheckedMemory.
#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "tracer/stacks/checked_memory.hpp"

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

  /// A code object, with enough of its fields to tell it from a later one at its address.
  struct CodeIdentity {
    std::uintptr_t code = 0;
    std::uintptr_t file = 0;
    std::uintptr_t name = 0;
    std::uintptr_t line_table = 0;
    std::intptr_t first_line = 0;

    friend auto operator<=>(const CodeIdentity&, const CodeIdentity&) = default;
  };

  /// A Frame of a sample, whose code object may be freed before it is named.
  struct SampledFrame {
    CodeIdentity identity;
    std::intptr_t instruction = 0;
    std::uintptr_t stack_address = 0;
  };

  struct CodeCopy {
    std::string file;
    std::string name;
    int first_line = 0;
    std::vector<char> line_table;  ///< The whole object.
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

  /// The interpreter's record of the calling thread; zero if it has none.
  std::uintptr_t own_state() const;
  /// Whether a signal handler may call that, as it always may `read_sampled`. From 3.15 on it reads
  /// a thread-local variable, for which the loader can allocate.
  bool has_state_for_handlers() const { return version_ < "3.15"; }
  /// Fills `frames` from the innermost outwards, and returns how many it has filled.
  std::size_t read_sampled(std::uintptr_t state, CheckedMemory& memory,
                           std::span<SampledFrame> frames) const;
  /// Nothing if the code object has been freed.
  std::optional<CodeCopy> copy_of(const CodeIdentity& identity, CheckedMemory& memory) const;
  std::optional<std::uint32_t> line_of(const CodeCopy& code, int instruction) const;

  struct Layout;

 private:
  template <class Memory, class Frames>
  std::size_t read_frames(std::uintptr_t state, Memory& memory, std::size_t most,
                          std::size_t most_steps, Frames frames) const;
  CodeIdentity identity_of(std::uintptr_t code, CheckedMemory& memory) const;

  const Layout* layout_ = nullptr;
  std::string version_;
  const void* code_type_ = nullptr;
  int (*is_initialized_)() = nullptr;
  std::uintptr_t (*own_state_)() = nullptr;
  int (*line_at_)(const void*, int) = nullptr;
};

}  // namespace landfall::tracer
