// Short forms of the commonest records, in 32-bit words. They bring a call from about 64 bytes to
// 24, which matters because getting bytes into the page cache is most of what recording costs.
//
// Each stands for a record of records.hpp, given the records before it. The writer uses one
// wherever the values fit, and the reader's callers never see them.
#pragma once

#include <cstddef>
#include <cstdint>

#include "formats/journal/layout/packed_operation.hpp"

namespace landfall::formats::journal {

/// The low byte of a short form's first word. The other 24 bits are its `value`.
enum class ShortForm : std::uint8_t {
  padding = 0x80,  ///< Nothing; it keeps the next full record aligned.
  enter,           ///< Value: the site. Second word: ticks since the last Enter.
  returned,        ///< Value: the duration.
  remember,        ///< Keeps the last Operation in the slot `value`.
  operation,       ///< Value: a slot, and above it a RecordType for the Operation there.
  posted,          ///< The request after the last one posted.
  /// Value: kind (2 bits), outcome (2), and how many requests were posted after it.
  /// Second word: ticks from its completion to the last Return, or `unknown_completion`.
  reported,
  /// Value: the name, of a range that does not resume. Second word: ticks since the last Return.
  range_begins,
  range_ends,  ///< Second word: ticks since the last Return.
};

inline constexpr std::uint64_t value_limit = 1U << 24;
inline constexpr std::size_t operation_slots = 256;
inline constexpr std::uint32_t unknown_completion = 0xffffffff;

/// What the writer and the reader both keep track of.
struct StreamContext {
  Tick enter = 0;
  Tick returned = 0;
  RequestNumber posted = 0;
};

}  // namespace landfall::formats::journal
