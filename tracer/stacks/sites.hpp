// Numbers a rank's sites, and defines them in the journal. A site is an MPI or file function with
// the call path that led to it. Threads come here only for a stack that they have not seen before.
#pragma once

#include <atomic>
#include <cstdint>
#include <map>
#include <mutex>
#include <optional>
#include <string>
#include <tuple>
#include <unordered_map>
#include <utility>
#include <vector>

#include "formats/hash.hpp"
#include "formats/journal/write/definitions_writer.hpp"
#include "tracer/stacks/call_path.hpp"

namespace landfall::tracer {

/// Stands for all code that lies in no module.
inline formats::journal::Module generated_code() {
  return {.path = "generated code"};
}

class Sites {
 public:
  struct Defined {
    std::uint32_t site = 0;
    StackMarks marks;  ///< As in CallPath.
    bool is_in_python = false;
  };

  /// Paths are to have `depth` frames.
  Sites(formats::journal::DefinitionsWriter& definitions, std::uint32_t depth);

  /// Unwinds the stack, so `caller` has to be on it. `function` is compared by address.
  Defined define(const char* function, Caller caller);
  /// The same for a file call. File calls have their own limits on entries and on time, so that a
  /// program's start-up is not slowed down and does not use up the entries for MPI calls. Empty
  /// past those limits. In what may be a signal handler, the site is that of `without_path`.
  std::optional<Defined> define_file_call(const char* function, Caller caller);
  /// The site, with no call path, of a file call whose stack is not unwound. This and the next
  /// three never call malloc.
  std::uint32_t without_path(const char* function) { return site_without_path(function, false); }
  /// The same if that site is defined already, and otherwise journal::no_number. It needs very
  /// little stack.
  std::uint32_t known_without_path(const char* function);
  bool has_no_path(std::uint32_t site);
  std::uint32_t under_import(const char* function) { return site_without_path(function, true); }
  /// Call it after a library was unloaded, since a later one of the same name may be a different
  /// file.
  void forget_unloaded();

  const Python& python() const { return python_; }
  const InterpreterCode& interpreter() const { return interpreter_; }
  /// The most frames that any path has had beyond its immediate caller.
  std::size_t outer_frames() const { return depth_ > 1 ? depth_ + spare_frames : 0; }

 private:
  /// Frames beyond the depth, to make up for bindings that only conversion can recognise, by their
  /// symbols. It then cuts the path to its depth.
  static constexpr std::size_t spare_frames = 2;

  struct Code {
    std::uint32_t module = 0;
    std::uint64_t offset = 0;

    friend auto operator<=>(const Code&, const Code&) = default;
  };

  struct FrameHash {
    std::size_t operator()(const formats::journal::Frame& frame) const noexcept {
      return formats::fibonacci_hash(std::uint64_t{frame.caller} << 32 ^ frame.position, 32);
    }
  };

  /// Takes the loader's lock, so call it without `mutex_`: a program may make a file call while it
  /// holds the loader's lock.
  void list_modules_if_changed();
  Defined define_path(const char* function, CallPath path);
  std::uint32_t site_without_path(const char* function, bool is_under_import);
  Code code_before(std::uintptr_t return_address);
  std::uint32_t number_of(const LoadedModule* module);
  std::uint32_t number_of(const formats::journal::Module& file);
  std::uint32_t number_of(const CallPath::Frame& frame, std::uint32_t caller);
  /// Shortens new paths once there are too many.
  void keep_within_bounds();
  void warn(const char* topic, const std::string& sentence);

  formats::journal::DefinitionsWriter& definitions_;
  const std::uint32_t depth_;
  const Python python_;
  const InterpreterCode interpreter_{python_};

  std::mutex mutex_;
  std::size_t outer_frames_left_ = outer_frames();
  LoadedCode loaded_;
  std::map<const LoadedModule*, std::uint32_t> numbers_of_loaded_;
  std::atomic<std::uint64_t> module_changes_ = 0;
  std::map<std::pair<std::string, std::string>, std::uint32_t> module_numbers_;
  std::map<formats::journal::Module, std::uint32_t> file_numbers_;
  std::map<formats::journal::PythonFunction, std::uint32_t> python_functions_;
  std::unordered_map<formats::journal::Frame, std::uint32_t, FrameHash> frames_;
  std::map<std::tuple<const char*, Code, std::uint32_t>, std::uint32_t> sites_;
  std::size_t entries_of_file_calls_ = 0;
  std::int64_t began_ns_;
  std::int64_t spent_on_file_calls_ns_ = 0;

  std::mutex without_path_mutex_;
  std::map<std::pair<const char*, bool>, std::uint32_t> sites_without_path_;
};

}  // namespace landfall::tracer
