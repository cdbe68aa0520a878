// The few machine instructions that the tracer decodes. A signal handler may call all of this.
#pragma once

#include <cstdint>

#include "tracer/stacks/checked_memory.hpp"

namespace landfall::tracer {

/// The kinds of call that the bytes before an address could be. On a processor whose code the
/// tracer does not decode, an indirect call is always possible.
struct CallInstruction {
  bool may_be_indirect = false;
  std::uintptr_t target = 0;  ///< Zero unless they can be a direct call.

  bool is_possible() const { return may_be_indirect || target != 0; }
};

CallInstruction call_before(std::uintptr_t return_address, CheckedMemory& memory);
/// The target of the PLT stub at `address`; zero if there is no stub.
std::uintptr_t target_of_stub(std::uintptr_t address, CheckedMemory& memory);
/// Whether Arm's code between the start of a function and an address in it makes a frame record.
bool sets_frame_pointer(std::uintptr_t function, std::uintptr_t until, CheckedMemory& memory);
bool follows_system_call(std::uintptr_t address, CheckedMemory& memory);

}  // namespace landfall::tracer
