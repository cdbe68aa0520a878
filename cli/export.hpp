// `landfall export`: a trace in a form for other programs, or for other people.
#pragma once

#include <cstdint>
#include <filesystem>

#include "cli/trace_options.hpp"

namespace landfall::cli {

enum class ExportFormat : std::uint8_t { csv, calls, accesses, folded, perfetto, html };

struct ExportOptions {
  TraceOptions trace;
  std::filesystem::path output;  ///< Empty for stdout.
  ExportFormat format = ExportFormat::csv;
};

int export_trace(const ExportOptions& options);

}  // namespace landfall::cli
