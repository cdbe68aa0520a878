// The definitions that say where in the program a call was made or a sample was taken.
#pragma once

#include <cstdint>
#include <functional>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace landfall::formats::journal {

inline constexpr std::uint32_t no_number = 0xffffffff;
/// As the value of a `caller`, it means that the frames from here outwards were not recorded.
inline constexpr std::uint32_t unrecorded_frames = no_number - 1;

constexpr bool is_frame(std::uint32_t caller) {
  return caller < unrecorded_frames;
}

/// The most frames that a path is to have.
struct CallDepth {
  static constexpr char tag = 'D';
  static constexpr std::uint32_t usual = 64;
  static constexpr std::uint32_t most = 512;
  std::uint32_t frames = usual;

  /// Nothing unless it is a number from 1 to `most`.
  static std::optional<CallDepth> parse(std::string_view text);
  void fields(auto& visit) { visit(frames); }
};

/// A program or library. Its build id or, without one, its size and date show whether a file is the
/// one that ran.
struct Module {
  static constexpr char tag = 'M';
  std::string path;
  std::uint64_t size = 0;
  std::int64_t modified = 0;
  std::string build_id;  ///< Raw bytes.
  /// The nanoseconds of `modified`. Before version 3, they are not known.
  std::int32_t modified_ns = -1;
  /// Lets a process that has the file mapped recognise it after it was removed or renamed.
  std::uint64_t inode = 0;

  /// Without a size and a date if there is no such file.
  static Module at(const std::string& path, const std::string& build_id);
  /// False for generated code, and for the kernel's vDSO.
  bool is_file() const { return path.find('/') != std::string::npos; }
  bool has_size_and_date_of(int descriptor) const;

  void fields(auto& visit) { visit(path, size, modified, build_id, modified_ns, inode); }
  void fields_of_version_2(auto& visit) { visit(path, size, modified, build_id); }
  void fields_of_version_1(auto& visit) { visit(path, size, modified); }
  friend auto operator<=>(const Module&, const Module&) = default;
};

/// Opens a module's file, or a copy, when its path no longer leads to it. Returns the descriptor,
/// or -1. Without a build id to check, the result is taken on trust.
using OpenMapped = std::function<int(const Module&)>;

struct PythonFunction {
  static constexpr char tag = 'Y';
  std::string name;
  std::string file;

  void fields(auto& visit) { visit(name, file); }
  friend auto operator<=>(const PythonFunction&, const PythonFunction&) = default;
};

/// An outer frame of a call's path, or any frame of a sample's stack. Frames form a tree, in which
/// a caller comes before what it calls.
struct Frame {
  static constexpr char tag = 'F';
  enum class Kind : std::uint8_t {
    native,
    python,
    whole_function,  ///< Anywhere in the native function that begins at `position`.
  };

  std::uint32_t caller = no_number;  ///< None for the outermost.
  Kind kind = Kind::native;
  std::uint32_t source = 0;    ///< A Module, or a PythonFunction.
  std::uint64_t position = 0;  ///< An offset as in Site, or a line.

  bool is_python() const { return kind == Kind::python; }
  void fields(auto& visit) { visit(caller, kind, source, position); }
  friend auto operator<=>(const Frame&, const Frame&) = default;
};

/// An MPI or file function, and the place from which it is called. A sample's site has no function.
struct Site {
  static constexpr char tag = 'S';
  std::string function;
  std::uint32_t module = 0;
  std::uint64_t offset = 0;          ///< Within the instruction, as addr2line takes it.
  std::uint32_t caller = no_number;  ///< The Frame above that place.

  /// The site of a sample, whose whole stack is in Frames, with the innermost as its `caller`. A
  /// file call whose place is not known has this form too.
  static Site of_stack(std::uint32_t innermost) {
    return {.module = no_number, .caller = innermost};
  }
  bool is_stack() const { return module == no_number; }

  void fields(auto& visit) { visit(function, module, offset, caller); }
  void fields_of_version_1(auto& visit) { visit(function, module, offset); }
  friend auto operator<=>(const Site&, const Site&) = default;
};

struct Code {
  std::uint32_t depth = 1;
  std::vector<Module> modules;
  std::vector<PythonFunction> python_functions;
  std::vector<Frame> frames;
  std::vector<Site> sites;

  void fields(auto& visit) { visit(depth, modules, python_functions, frames, sites); }
};

}  // namespace landfall::formats::journal
