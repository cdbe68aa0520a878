// The little that the tracer reads of machine code. A signal handler may call all of it.
#pragma once

#include <cstdint>

#include "tracer/stacks/checked_memory.hpp"

namespace landfall::tracer {

/// What the bytes before an address can be. On a processor whose code the tracer does not read,
/// they can always be an indirect call.
struct CallInstruction {
  bool may_be_indirect = false;
  std::uintptr_t target = 0;  ///< Zero unless they can be a direct call.

  bool is_possible() const { return may_be_indirect || target != 0; }
};

CallInstruction call_before(std::uintptr_t return_address, CheckedMemory& memory);
/// Where the linker's stub at `address` leads; zero if there is none.
std::uintptr_t target_of_stub(std::uintptr_t address, CheckedMemory& memory);
/// Whether Arm's code between the start of a function and an address in it makes a frame record.
bool sets_frame_pointer(std::uintptr_t function, std::uintptr_t until, CheckedMemory& memory);
bool follows_system_call(std::uintptr_t address, CheckedMemory& memory);

}  // namespace landfall::tracer
