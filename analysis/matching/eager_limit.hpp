// What can be assumed of any library's messages.
#pragma once

#include <cstdint>

namespace landfall::analysis {

/// Open MPI's largest default eager limit. Up to it, a message may leave within its send call,
/// with no help from the receiver.
inline constexpr std::uint64_t eager_bytes = 65536;

/// A standard send of this size or less needs no receive in any common library.
inline constexpr std::uint64_t always_eager_bytes = 256;

}  // namespace landfall::analysis
