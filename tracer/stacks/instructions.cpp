#include "tracer/stacks/instructions.hpp"

#include <algorithm>
#include <array>

namespace landfall::tracer {

#ifdef __x86_64__

namespace {

/// `count` bytes as one number.
std::uint32_t code_at(std::uintptr_t address, int count, CheckedMemory& memory) {
  std::uint32_t value = 0;
  for (int index = 0; index < count; ++index) {
    value |= std::uint32_t{memory.read<std::uint8_t>(address + index)} << 8 * index;
  }
  return value;
}

/// What an instruction refers to by the distance in its last four bytes.
std::uintptr_t relative_to(std::uintptr_t end, CheckedMemory& memory) {
  return end + static_cast<std::uintptr_t>(static_cast<std::int32_t>(code_at(end - 4, 4, memory)));
}

/// The length of the instruction `ff /2`, from its operand's byte and the one after that.
int length_of_indirect_call(unsigned operand, unsigned index) {
  const unsigned mode = operand >> 6;
  const bool has_index = mode != 3 && (operand & 7) == 4;
  const bool has_no_base = mode == 0 && ((has_index ? index : operand) & 7) == 5;
  return (has_index ? 3 : 2) + (mode == 1 ? 1 : mode == 2 || has_no_base ? 4 : 0);
}

}  // namespace

CallInstruction call_before(std::uintptr_t return_address, CheckedMemory& memory) {
  const auto back = [&](int distance) { return code_at(return_address - distance, 1, memory); };
  const auto is_indirect_call = [&](int length) {
    return back(length) == 0xff && (back(length - 1) >> 3 & 7) == 2 &&
           length_of_indirect_call(back(length - 1), length > 2 ? back(length - 2) : 0) == length;
  };
  return {std::ranges::any_of(std::array{2, 3, 4, 6, 7}, is_indirect_call),
          back(5) == 0xe8 ? relative_to(return_address, memory) : 0};
}

std::uintptr_t target_of_stub(std::uintptr_t address, CheckedMemory& memory) {
  constexpr std::uint32_t endbr64 = 0xfa1e0ff3;
  constexpr std::uint32_t bnd = 0xf2;
  constexpr std::uint32_t jump_through_table = 0x25ff;
  address += code_at(address, 4, memory) == endbr64 ? 4 : 0;
  address += code_at(address, 1, memory) == bnd ? 1 : 0;
  return code_at(address, 2, memory) == jump_through_table
             ? memory.read<std::uintptr_t>(relative_to(address + 6, memory))
             : 0;
}

bool follows_system_call(std::uintptr_t address, CheckedMemory& memory) {
  constexpr std::uint32_t system_call = 0x050f;
  return code_at(address - 2, 2, memory) == system_call;
}

#else

CallInstruction call_before(std::uintptr_t /*return_address*/, CheckedMemory& /*memory*/) {
  return {.may_be_indirect = true};
}

std::uintptr_t target_of_stub(std::uintptr_t /*address*/, CheckedMemory& /*memory*/) {
  return 0;
}

bool follows_system_call(std::uintptr_t address, CheckedMemory& memory) {
  constexpr std::uint32_t svc_of_aarch64 = 0xd4000001;
  return memory.read<std::uint32_t>(address - 4) == svc_of_aarch64;
}

#endif

}  // namespace landfall::tracer
