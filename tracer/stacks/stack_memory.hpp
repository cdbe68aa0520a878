// Says whether an address can be read, before the unwinder follows a pointer to it. So a damaged
// stack raises no fault, and the tracer needs no handler for one.
#pragma once

#include <cstdint>

#include "tracer/stacks/frame_rule.hpp"

namespace landfall::tracer {

/// How far the calling thread's own stack can grow below `address`. Zero on any other stack, such
/// as a fiber's or one for signals, and where its bounds are not known. It never allocates.
std::uintptr_t stack_room_below(std::uintptr_t address);
/// Asks the C library for those bounds, which allocates. A thread with a ThreadSlot does not need
/// this.
void learn_thread_stack();

/// The calling thread's present stack, from one of its frames upwards. On the thread's own stack,
/// checking an address costs a comparison. A fiber's stack has no known end, so each page costs two
/// system calls.
class StackMemory {
 public:
  explicit StackMemory(std::uintptr_t bottom);

  /// Its slot is null unless it is on the stack.
  [[gnu::no_sanitize_address]] StackWord word_at(std::uintptr_t address) {
    const auto* slot = reinterpret_cast<const std::uintptr_t*>(address);
    return has_word_at(address) ? StackWord{slot, *slot} : StackWord{};
  }

  bool has_word_at(std::uintptr_t address) {
    return address % sizeof address == 0 && address >= bottom_ &&
           (address < known_end_ || (!is_end_final_ && has_page_of(address)));
  }

 private:
  bool has_page_of(std::uintptr_t address);

  std::uintptr_t bottom_;
  std::uintptr_t known_end_ = 0;  ///< All from the bottom up to here can be read.
  std::uintptr_t last_page_ = 0;  ///< The last page above that which was found readable.
  bool is_end_final_ = false;
};

}  // namespace landfall::tracer
