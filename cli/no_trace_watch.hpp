#pragma once

#include <filesystem>
#include <string>

namespace landfall::cli {

/// Leaves a helper behind that tells the user if this process, soon to be `program`, ends before
/// any job has begun to record into `output`. The tracer cannot tell of a program that it was never
/// loaded into. The helper is not the program's child, and ends as soon as recording begins.
/// Returns false, and leaves none, where the kernel cannot watch a process.
bool watch_for_no_trace(const std::filesystem::path& output, const std::string& program);

}  // namespace landfall::cli
