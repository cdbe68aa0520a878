// `landfall export`: a trace in a form for other programs, or for other people.
#pragma once

#include <array>
#include <cstdint>
#include <filesystem>
#include <string_view>

#include "cli/trace_options.hpp"

namespace landfall::cli {

enum class ExportFormat : std::uint8_t {
  csv,
  calls,
  accesses,
  steps,
  samples,
  phases,
  files,
  file_calls,
  folded,
  perfetto,
  html
};

/// What --to takes, in the order of ExportFormat.
inline constexpr std::array<std::string_view, 11> export_format_names{
    "csv",   "calls",      "accesses", "steps",    "samples", "phases",
    "files", "file-calls", "folded",   "perfetto", "html"};

struct ExportOptions {
  TraceOptions trace;
  std::filesystem::path output;  ///< Empty for stdout.
  ExportFormat format = ExportFormat::csv;
};

int export_trace(const ExportOptions& options);

}  // namespace landfall::cli
