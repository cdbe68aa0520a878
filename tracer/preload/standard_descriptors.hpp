// libotf2 opens its files on the lowest free descriptor. If the program has closed its stdout, what
// its other threads print would then end up in the archive.
#pragma once

#include <array>
#include <optional>

#include "formats/journal/system/file.hpp"

namespace landfall::tracer {

/// While this lives, no file is opened as 0, 1 or 2. Reading and writing those that were closed
/// still fails with EBADF.
class StandardDescriptorsTaken {
 public:
  StandardDescriptorsTaken();
  StandardDescriptorsTaken(const StandardDescriptorsTaken&) = delete;
  StandardDescriptorsTaken& operator=(const StandardDescriptorsTaken&) = delete;
  ~StandardDescriptorsTaken();

 private:
  std::array<std::optional<formats::journal::FileIdentity>, 3> placeholders_;
};

}  // namespace landfall::tracer
