// The summary for a terminal, or for pasting into a mail.
#pragma once

#include <string>

#include "analysis/statistics/statistics.hpp"

namespace landfall::report {

struct TextStyle {
  std::size_t width = 100;  ///< In columns. Sentences wrap; numbers are never cut.
  bool bold = false;        ///< Mark headings with a terminal's escape codes.
  bool all = false;         ///< Every finding, table and row, not one screen of them.
};

/// `path` is the trace's, for the commands that show its findings.
std::string summary_text(const analysis::AnalysedRun& run, const std::string& path,
                         const TextStyle& style);

/// Of a job that hangs: its deadlock, if it has one, and where every rank is.
std::string hang_text(const analysis::AnalysedRun& run, const std::string& path,
                      const TextStyle& style);

}  // namespace landfall::report
