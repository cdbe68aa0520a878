#include "formats/journal/system/mapping.hpp"

#include <sys/mman.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <atomic>
#include <cerrno>
#include <string>

namespace landfall::formats::journal {

/// Like its addresses, it is never freed. So a signal handler can walk the list without a lock.
struct MappedRange {
  void* begin = nullptr;
  std::size_t bytes = 0;
  std::atomic<bool> is_shared;
  std::string fault_message;  ///< Made beforehand, since a handler cannot allocate.
  MappedRange* older = nullptr;
};

namespace {

constinit std::atomic<MappedRange*> newest_range;
constinit std::atomic<const char*> first_fault_message;

constexpr int plain_memory = MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE;

/// Returns false if the file stays mapped.
bool detach(MappedRange& range) {
  // Not through the C library, where MPI's hooks would take their locks inside a signal handler.
  if (range.is_shared.exchange(false) &&
      syscall(SYS_mmap, range.begin, range.bytes, PROT_READ | PROT_WRITE, plain_memory | MAP_FIXED,
              -1, 0L) == -1) {
    range.is_shared = true;
    return false;
  }
  return true;
}

MappedRange* range_with(const void* address) {
  for (MappedRange* range = newest_range; range != nullptr; range = range->older) {
    if (reinterpret_cast<std::uintptr_t>(address) - reinterpret_cast<std::uintptr_t>(range->begin) <
        range->bytes) {
      return range;
    }
  }
  return nullptr;
}

}  // namespace

Mapping::Mapping(const File& file, std::uint64_t offset, std::size_t bytes) {
  void* address = mmap(nullptr, bytes, PROT_READ | PROT_WRITE, MAP_SHARED, file.descriptor(),
                       static_cast<off_t>(offset));
  is_refused_ = address == MAP_FAILED;
  address =
      is_refused_ ? mmap(nullptr, bytes, PROT_READ | PROT_WRITE, plain_memory, -1, 0) : address;
  if (address == MAP_FAILED) {
    throw Error(file.path(), errno);
  }
  range_ = new MappedRange{address, bytes, !is_refused_,
                           "a store into " + file.path().filename().string() +
                               " failed, because the file was cut or removed, or because the disk "
                               "or the quota is full",
                           newest_range};
  while (!newest_range.compare_exchange_weak(range_->older, range_)) {
  }
}

Mapping& Mapping::operator=(Mapping&& other) noexcept {
  std::swap(range_, other.range_);
  std::swap(is_refused_, other.is_refused_);
  return *this;
}

Mapping::~Mapping() {
  if (range_ != nullptr) {
    detach(*range_);
  }
}

void* Mapping::data() const {
  return range_->begin;
}

std::size_t Mapping::size() const {
  return range_->bytes;
}

bool abandon_mappings(const void* address) {
  MappedRange* faulted = range_with(address);
  if (faulted == nullptr) {
    return false;
  }
  const char* none = nullptr;
  first_fault_message.compare_exchange_strong(none, faulted->fault_message.c_str());
  for (MappedRange* range = newest_range; range != nullptr; range = range->older) {
    detach(*range);
  }
  return detach(*faulted);
}

const char* why_mappings_were_abandoned() {
  return first_fault_message;
}

void check_mappings() {
  if (const char* reason = why_mappings_were_abandoned()) {
    throw Error(reason);
  }
}

}  // namespace landfall::formats::journal
