#include "formats/journal/system/pooled_file.hpp"

#include <array>
#include <atomic>

namespace landfall::formats::journal {

PooledFile::PooledFile(PinnedPath path, File::Opener open)
    : path_(std::move(path)), open_(open), slot_(next_slot()) {}

PooledFile::Slot& PooledFile::next_slot() {
  // Never destroyed: the program may call MPI from static destructors.
  static auto& slots = *new std::array<Slot, descriptors>;
  static std::atomic<std::size_t> next;
  return slots[next++ % slots.size()];
}

const File& PooledFile::opened() const {
  if (slot_.user != this || slot_.file.is_lost()) {
    // Closing first leaves a descriptor free, even if the program has taken all others.
    slot_.user = nullptr;
    slot_.file = {};
    slot_.file = open_(path_.resolve());
    slot_.file.keep();
    slot_.user = this;
  }
  return slot_.file;
}

void PooledFile::close() const {
  const std::lock_guard lock(slot_.mutex);
  if (slot_.user == this) {
    slot_.user = nullptr;
    slot_.file = {};
  }
}

}  // namespace landfall::formats::journal
