// What `landfall run` and the tracer both read from the environment.
#pragma once

#include <cstdint>
#include <filesystem>
#include <optional>
#include <string>
#include <string_view>

namespace landfall::formats::journal {

inline constexpr const char* output_variable = "LANDFALL_OUTPUT";
/// The output folder when a computing centre traces jobs by default. `output_variable` overrides
/// it.
inline constexpr const char* site_output_variable = "LANDFALL_SITE_OUTPUT";
inline constexpr const char* journal_folder_variable = "LANDFALL_JOURNAL_DIR";
inline constexpr const char* max_size_variable = "LANDFALL_MAX_SIZE";
inline constexpr const char* disk_share_variable = "LANDFALL_DISK_SHARE";
inline constexpr const char* convert_variable = "LANDFALL_CONVERT";
inline constexpr const char* call_depth_variable = "LANDFALL_CALL_DEPTH";
inline constexpr const char* sample_rate_variable = "LANDFALL_SAMPLE_RATE";
inline constexpr const char* files_variable = "LANDFALL_FILES";
inline constexpr const char* ranges_variable = "LANDFALL_RANGES";
inline constexpr const char* clock_variable = "LANDFALL_CLOCK";
/// Set by `landfall run` when it will itself tell the user of a program that left no trace.
inline constexpr const char* watched_variable = "LANDFALL_WATCHED";

/// Empty if it is not set.
std::string variable(const char* name);

std::string host_name();
/// Of a file in /proc or /sys; empty if it cannot be read.
std::string first_line(const std::filesystem::path& file);

/// Whether a site traces this job, and its user has not asked for a trace.
bool is_traced_by_site();
/// Where the trace goes, as an absolute path.
std::filesystem::path output_folder();
/// The output folder's time of modification, which changes when a job begins to record there.
std::filesystem::file_time_type change_stamp(const std::filesystem::path& output);
/// Changes the stamp, so that `landfall run` does not repeat a warning that the tracer has given.
void renew_change_stamp(const std::filesystem::path& output);

/// The variable in which the launcher gave this process its rank; null if none did.
const char* rank_variable();

/// "500M", "1.5GiB", "65536". Units are powers of 1024.
std::optional<std::uint64_t> parse_size(std::string_view text);

/// In percent of the free space: the most that a job's journals and its archive take together.
inline constexpr std::uint32_t default_disk_share = 20;
/// With this share, the tracer pays no regard to the free space.
inline constexpr std::uint32_t whole_disk = 100;
/// "20" or "20%".
std::optional<std::uint32_t> parse_disk_share(std::string_view text);

/// A timer's interrupt takes up to 35 us in a virtual machine, and sampling should cost at most
/// 0.5%. A prime rate keeps out of step with the kernel's tick.
inline constexpr std::uint32_t default_sample_rate = 97;
inline constexpr std::uint32_t highest_sample_rate = 10'000;
/// In Hz, where zero turns sampling off.
std::optional<std::uint32_t> parse_sample_rate(std::string_view text);

}  // namespace landfall::formats::journal
