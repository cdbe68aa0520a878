#pragma once

#include <filesystem>
#include <string>

namespace landfall::cli {

/// Starts a background process that warns if this one, which is about to exec `program`, ends
/// without any job having recorded into `output`. The tracer cannot report that it was never
/// loaded. The helper is not the program's child, and ends once recording begins. Returns false,
/// and starts nothing, if the kernel lacks pidfd_open.
bool watch_for_no_trace(const std::filesystem::path& output, const std::string& program);

}  // namespace landfall::cli
