// What is taken to hold of any machine. These are the last resort, for where a run has nothing of
// its own to compare with.
#pragma once

#include <cstdint>

#include "model/time.hpp"

namespace landfall::analysis {

/// A call that moves nothing, or the few instructions between two calls, take no longer.
inline constexpr model::Duration longest_quick_call = std::chrono::microseconds(5);
/// A shorter delay is ordinary latency, of the network or of the call, and is never reported.
inline constexpr model::Duration longest_latency = std::chrono::microseconds(20);
/// A rank that stays outside MPI for this long had something else to do.
inline constexpr model::Duration shortest_absence = std::chrono::microseconds(100);

/// The least loss that can be a finding, however short the run: one hiccup of the operating system
/// costs as much. From `least_for_a_majority` ranks on, they may share it.
inline constexpr model::Duration least_time = std::chrono::milliseconds(1);
/// A smaller loss is what starting up costs any program.
inline constexpr model::Duration least_cost = std::chrono::milliseconds(20);
/// A busy machine interrupts any program. A loss in many short pieces counts from
/// `beyond_all_hiccups` in sum, and one in a single piece from `beyond_one_hiccup`.
inline constexpr model::Duration beyond_all_hiccups = std::chrono::milliseconds(50);
inline constexpr model::Duration beyond_one_hiccup = std::chrono::milliseconds(250);

/// A healthy rank on a shared machine can wait a tenth of its time for a CPU, but not this much.
inline constexpr double least_share_taken_by_others = 0.25;

/// Up to this size, an operation's time goes with the count and not with the bytes.
inline constexpr std::uint64_t small_bytes = 4096;

// In bytes a second.
inline constexpr double slow_network_rate = 100e6;        ///< Gigabit Ethernet.
inline constexpr double slow_file_rate = 100e6;           ///< One spinning disk.
inline constexpr double slowest_formatting_rate = 500e3;  ///< Of text that is written or parsed.
inline constexpr double busy_memory_rate = 500e6;  ///< Where all cores of a host copy at once.
inline constexpr double copying_rate = 3e9;        ///< One core's copy, which no remedy avoids.

}  // namespace landfall::analysis
