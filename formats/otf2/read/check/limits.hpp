// What the reader accepts. Each limit lies far above real use, and keeps a garbled count from
// exhausting memory.
#pragma once

#include <cstdint>
#include <stdexcept>
#include <string>
#include <string_view>

#include "model/wording.hpp"

namespace landfall::formats::otf2 {

struct Limit {
  std::uint64_t most;
  std::string_view things;
};

namespace limit {

/// A rank costs about a kilobyte before its first event.
inline constexpr Limit ranks{1'000'000, "ranks"};
inline constexpr Limit locations{4'000'000, "threads and other locations"};
inline constexpr Limit definitions{20'000'000, "definitions"};
/// Each depth is a row of the timeline.
inline constexpr Limit nesting{10'000, "regions nested in one another"};
/// Rows have 32-bit ids.
inline constexpr Limit events{4'000'000'000, "events in one process"};

}  // namespace limit

/// Ends the whole reading, unlike damage, which ends only that of one file.
struct PastLimit : std::runtime_error {
  using std::runtime_error::runtime_error;
};

inline void enforce(Limit limit, std::uint64_t count, const std::string& file) {
  if (count > limit.most) {
    throw PastLimit(file + ": has more than " + model::format_count(limit.most) + " " +
                    std::string(limit.things) + ", which is Landfall's limit");
  }
}

}  // namespace landfall::formats::otf2
