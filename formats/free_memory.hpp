// How much memory this process can still take.
#pragma once

#include <cstddef>
#include <cstdint>

namespace landfall::formats {

/// The memory that each process may use, such as 8G. It overrides what the system reports.
inline constexpr const char* memory_variable = "LANDFALL_MEMORY";

/// The least that the host, the control groups and the process's own limits leave, in bytes. What
/// the host and the groups leave is divided among `processes`.
std::uint64_t free_memory(std::size_t processes);

}  // namespace landfall::formats
