// An Operation as the tracer carries it: in whole words, which stay in registers. Reading back a
// word that was just stored field by field stalls the CPU.
#pragma once

#include <bit>
#include <cstdint>

#include "formats/journal/layout/records.hpp"

namespace landfall::formats::journal {

/// Pass it by value. One that is made with no arguments stands for no operation.
struct PackedOperation {
  std::uint64_t head = 0;      ///< Type, kind, mode, collective and communicator.
  std::uint64_t envelope = 0;  ///< Peer and tag.
  std::uint64_t bytes = 0;
  std::uint64_t bytes_received = 0;

  static PackedOperation of(const Operation& operation) {
    return std::bit_cast<PackedOperation>(operation);
  }

  /// A send, receive or probe.
  static PackedOperation transfer(Kind kind, SendMode mode, std::uint32_t communicator,
                                  std::int32_t peer, std::int32_t tag, std::uint64_t bytes) {
    const auto first = static_cast<std::uint32_t>(RecordType::described) |
                       static_cast<std::uint32_t>(kind) << 8 |
                       static_cast<std::uint32_t>(mode) << 16;
    return {word(first, communicator), word(peer, tag), bytes};
  }

  static PackedOperation access(AccessOp op, std::uint32_t context, std::int32_t peer = any,
                                std::uint64_t bytes = 0, std::uint8_t flags = 0) {
    PackedOperation operation =
        transfer(Kind::access, static_cast<SendMode>(flags), context, peer, any, bytes);
    operation.head |= static_cast<std::uint64_t>(op) << 24;
    return operation;
  }

  explicit operator bool() const { return head != 0; }
  Operation unpacked() const { return std::bit_cast<Operation>(*this); }

  Kind kind() const { return static_cast<Kind>(head >> 8); }
  std::uint32_t communicator() const { return static_cast<std::uint32_t>(head >> 32); }
  std::int32_t peer() const { return static_cast<std::int32_t>(envelope); }
  std::int32_t tag() const { return static_cast<std::int32_t>(envelope >> 32); }

 private:
  static_assert(std::endian::native == std::endian::little);

  static std::uint64_t word(auto low, auto high) {
    return static_cast<std::uint32_t>(low) | std::uint64_t{static_cast<std::uint32_t>(high)} << 32;
  }
};

}  // namespace landfall::formats::journal
