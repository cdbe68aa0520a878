#include "tracer/stacks/instructions.hpp"

#include <algorithm>
#include <array>

namespace landfall::tracer {

#if defined(__x86_64__)

namespace {

/// `count` bytes as one number.
std::uint32_t code_at(std::uintptr_t address, int count, CheckedMemory& memory) {
  std::uint32_t value = 0;
  for (int index = 0; index < count; ++index) {
    value |= std::uint32_t{memory.read<std::uint8_t>(address + index)} << 8 * index;
  }
  return value;
}

/// The address that an instruction gives relative to its end, in its last four bytes.
std::uintptr_t relative_to(std::uintptr_t end, CheckedMemory& memory) {
  return end + static_cast<std::uintptr_t>(static_cast<std::int32_t>(code_at(end - 4, 4, memory)));
}

/// The length of an indirect call (`ff /2`), from its ModR/M and SIB bytes.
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

#elif defined(__aarch64__)

namespace {

constexpr std::uintptr_t instruction_bytes = 4;

struct Encoding {
  std::uint32_t mask;
  std::uint32_t bits;

  bool matches(std::uint32_t instruction) const { return (instruction & mask) == bits; }
};

/// The signed number in `count` bits from bit `first` up.
std::int64_t signed_field(std::uint32_t instruction, int first, int count) {
  return static_cast<std::int32_t>(instruction << (32 - first - count)) >> (32 - count);
}

}  // namespace

CallInstruction call_before(std::uintptr_t return_address, CheckedMemory& memory) {
  constexpr Encoding bl{0xfc000000, 0x94000000};
  constexpr Encoding blr{0xfffffc1f, 0xd63f0000};
  constexpr Encoding authenticating_blr{0xfefff800, 0xd63f0800};
  const std::uintptr_t address = return_address - instruction_bytes;
  const auto call = memory.read<std::uint32_t>(address);
  const auto distance = static_cast<std::uintptr_t>(signed_field(call, 0, 26)) * instruction_bytes;
  return {blr.matches(call) || authenticating_blr.matches(call),
          bl.matches(call) ? address + distance : 0};
}

std::uintptr_t target_of_stub(std::uintptr_t address, CheckedMemory& memory) {
  constexpr std::uint32_t bti_c = 0xd503245f;
  constexpr Encoding adrp_x16{0x9f00001f, 0x90000010};
  constexpr Encoding ldr_x17_from_x16{0xffc003ff, 0xf9400211};
  constexpr int adrp_unit_bits = 12;  // Whatever the size of a page.
  address += memory.read<std::uint32_t>(address) == bti_c ? instruction_bytes : 0;
  const auto adrp = memory.read<std::uint32_t>(address);
  const auto ldr = memory.read<std::uint32_t>(address + instruction_bytes);
  if (!adrp_x16.matches(adrp) || !ldr_x17_from_x16.matches(ldr)) {
    return 0;
  }
  const auto units = static_cast<std::uintptr_t>(signed_field(adrp, 5, 19) * 4 + (adrp >> 29 & 3));
  const std::uintptr_t table = ((address >> adrp_unit_bits) + units) << adrp_unit_bits;
  return memory.read<std::uintptr_t>(table + (ldr >> 10 & 0xfff) * sizeof(std::uintptr_t));
}

bool follows_system_call(std::uintptr_t address, CheckedMemory& memory) {
  constexpr std::uint32_t svc = 0xd4000001;
  return memory.read<std::uint32_t>(address - instruction_bytes) == svc;
}

bool sets_frame_pointer(std::uintptr_t function, std::uintptr_t until, CheckedMemory& memory) {
  constexpr Encoding add_x29_from_sp{0xffc003ff, 0x910003fd};
  // Compilers put early exits before the prologue.
  constexpr std::uintptr_t longest_start = 256 * instruction_bytes;
  const std::uintptr_t end = std::min(until, function + longest_start);
  for (std::uintptr_t address = function; address < end; address += instruction_bytes) {
    if (add_x29_from_sp.matches(memory.read<std::uint32_t>(address))) {
      return true;
    }
  }
  return false;
}

#else

CallInstruction call_before(std::uintptr_t /*return_address*/, CheckedMemory& /*memory*/) {
  return {.may_be_indirect = true};
}

std::uintptr_t target_of_stub(std::uintptr_t /*address*/, CheckedMemory& /*memory*/) {
  return 0;
}

bool follows_system_call(std::uintptr_t /*address*/, CheckedMemory& /*memory*/) {
  return false;
}

#endif

#ifndef __aarch64__
bool sets_frame_pointer(std::uintptr_t /*function*/, std::uintptr_t /*until*/,
                        CheckedMemory& /*memory*/) {
  return false;
}
#endif

}  // namespace landfall::tracer
