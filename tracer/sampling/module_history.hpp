// Which module held an address at a time. A sample is named some time after it was taken, so this
// also remembers which libraries have been unloaded, and when. Any thread may use it.
#pragma once

#include <atomic>
#include <cstdint>
#include <deque>
#include <mutex>
#include <optional>

#include "formats/journal/layout/code.hpp"
#include "formats/journal/layout/records.hpp"
#include "tracer/stacks/call_path.hpp"

namespace landfall::tracer {

class ModuleHistory {
 public:
  using Tick = formats::journal::Tick;

  struct Match {
    formats::journal::Module file;
    std::uintptr_t bias = 0;
    FrameOwner owner = FrameOwner::program;
  };

  /// Call it before asking about new samples, and on both sides of a dlclose.
  void refresh();
  /// Call it after `refresh` and before a dlclose. Once it is unmapped, the file of a module
  /// without a build id can no longer be identified.
  void note_file_of(std::uintptr_t bias);

  /// The module that held the address at that time. Empty for generated code.
  std::optional<Match> module_at(std::uintptr_t address, Tick time);
  /// No module has been unloaded since this time.
  Tick last_unloading() const { return last_unloading_; }

 private:
  struct MappedModule {
    LoadedModule module;
    Tick since = 0;  ///< The earliest time at which it may have been loaded.
    Tick until = 0;  ///< The latest time at which it may still have been loaded.
    std::optional<formats::journal::Module> file;  ///< Asked for when it is first needed.
  };

  std::mutex mutex_;
  std::vector<MappedModule> loaded_;
  std::deque<MappedModule> unloaded_;
  std::uint64_t changes_ = 0;
  Tick refreshed_at_ = 0;
  std::atomic<Tick> last_unloading_ = 0;
};

}  // namespace landfall::tracer
