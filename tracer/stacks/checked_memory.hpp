// Reads this process's memory at addresses that may be wrong, and never faults. It takes no lock
// and allocates nothing, so a signal handler may use it.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <optional>

namespace landfall::tracer {

/// Asks the kernel, at the cost of one system call.
bool is_readable(std::uintptr_t address);

class CheckedMemory {
 public:
  /// For memory that only the calling thread could unmap. It remembers which pages were readable,
  /// so do not keep it once the program runs on.
  CheckedMemory() = default;
  /// For any memory, through a descriptor of /proc/self/mem. Each read is a system call, which
  /// fails for an invalid address.
  explicit CheckedMemory(int descriptor) : descriptor_(descriptor) {}

  /// Zero where the address is not readable, or not aligned.
  template <class T>
  [[gnu::no_sanitize_address]] T read(std::uintptr_t address) {
    T value{};
    if (address % sizeof(T) != 0) {
      return value;
    }
    if (descriptor_) {
      return copy(address, &value, sizeof value) ? value : T();
    }
    return has_page_of(address) ? *reinterpret_cast<const volatile T*>(address) : value;
  }

  /// Needs the descriptor. Returns false if any of the bytes is not readable.
  bool copy(std::uintptr_t address, void* to, std::size_t bytes) const;

 private:
  bool has_page_of(std::uintptr_t address) {
    constexpr std::uintptr_t smallest_page = 4096;
    const std::uintptr_t page = address / smallest_page;
    std::uintptr_t& known = readable_pages_[page % readable_pages_.size()];
    if (page == 0 || (page != known && !is_readable(address))) {
      return false;
    }
    known = page;
    return true;
  }

  std::optional<int> descriptor_;
  std::array<std::uintptr_t, 32> readable_pages_{};
};

}  // namespace landfall::tracer
