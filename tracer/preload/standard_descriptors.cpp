#include "tracer/preload/standard_descriptors.hpp"

#include <fcntl.h>
#include <unistd.h>

#include <cstddef>

namespace landfall::tracer {

using formats::journal::FileIdentity;

StandardDescriptorsTaken::StandardDescriptorsTaken() {
  int descriptor = 0;
  while ((descriptor = ::open("/", O_PATH | O_CLOEXEC)) >= 0 && descriptor <= STDERR_FILENO) {
    placeholders_[static_cast<std::size_t>(descriptor)] = FileIdentity::of(descriptor);
  }
  if (descriptor >= 0) {
    ::close(descriptor);
  }
}

StandardDescriptorsTaken::~StandardDescriptorsTaken() {
  for (int descriptor = 0; descriptor <= STDERR_FILENO; ++descriptor) {
    const std::optional<FileIdentity>& own = placeholders_[static_cast<std::size_t>(descriptor)];
    if (own && FileIdentity::of(descriptor) == own) {
      ::close(descriptor);
    }
  }
}

}  // namespace landfall::tracer
