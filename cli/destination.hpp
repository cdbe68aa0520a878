// Where a subcommand's result goes, and what happens when that is interrupted.
#pragma once

#include <filesystem>
#include <functional>

#include "report/exports/output.hpp"
#include "report/text/text.hpp"

namespace landfall::cli {

/// Opens `path`, or stdout if it is empty, before `write` does any long work. A failure or a
/// signal leaves no part of a file. A reader of stdout that has seen enough, like `head`, is no
/// failure.
void write_result(const std::filesystem::path& path,
                  const std::function<void(report::Output&)>& write);

/// Text for a terminal gets the terminal's width and bold headings.
report::TextStyle text_style_for(const report::Output& output, bool all);

}  // namespace landfall::cli
