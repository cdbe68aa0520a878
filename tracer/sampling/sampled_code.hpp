// Numbers the addresses at which samples fall. A sample is read some time after it was taken, so
// this also remembers which libraries have been unloaded, and when.
#pragma once

#include <cstdint>
#include <deque>
#include <mutex>
#include <optional>
#include <unordered_map>

#include "tracer/stacks/modules.hpp"
#include "tracer/stacks/sites.hpp"

namespace landfall::tracer {

class SampledCode {
 public:
  explicit SampledCode(Sites& sites) : sites_(sites) {}

  /// Call it before numbering samples, and on both sides of a dlclose.
  void look_at_modules();
  /// After `look_at_modules` and before a dlclose, which takes away the means to tell the file of a
  /// module without a build id.
  void note_file_of(std::uintptr_t bias);
  /// Sets the site of a sample in the program, or else makes it the tracer's.
  void identify(formats::journal::Sample& sample, std::uintptr_t address);

 private:
  struct MappedModule {
    LoadedModule module;
    bool is_tracer = false;
    formats::journal::Tick since = 0;  ///< The earliest time at which it may have been loaded.
    formats::journal::Tick until = 0;  ///< The latest such time.
    std::unordered_map<std::uintptr_t, std::uint32_t> sites;
    std::optional<formats::journal::Module> file;  ///< Asked for when it is first needed.
  };

  Sites& sites_;
  std::mutex mutex_;
  std::vector<MappedModule> loaded_;
  std::deque<MappedModule> unloaded_;
  std::uint64_t changes_ = 0;
  formats::journal::Tick looked_at_ = 0;
  formats::journal::Tick forgotten_until_ = 0;
  std::size_t addresses_ = 0;
  std::uint32_t generated_code_ = formats::journal::Sample::no_site;
};

}  // namespace landfall::tracer
