// The values of options, from their text. Each function throws UsageError, saying what it expects.
#pragma once

#include <string>
#include <vector>

#include "analysis/replay/what_if.hpp"
#include "cli/render.hpp"
#include "model/ids.hpp"
#include "model/time.hpp"
#include "query/source.hpp"

namespace landfall::cli {

/// Ends the program with exit_status::wrong_usage, from wherever it is thrown.
using query::UsageError;

/// "1.5s", "200ms", "40us", "7ns", "2min"; a bare number is in seconds.
model::Time parse_time(const std::string& text);
/// Like parse_time, but refuses a time too large to represent instead of taking it as "for ever".
model::Time parse_begin(const std::string& text);
/// "0-3,8"
std::vector<model::IdRange<model::Rank>> parse_ranks(const std::string& text);
/// "1024"
std::size_t parse_count_of_ranks(const std::string& text);
/// "31", "10-20"
analysis::StepRange parse_steps(const std::string& text);
/// Any text that is not empty.
std::string parse_marker(const std::string& text);
/// "1600x900"
PictureSize parse_size(const std::string& text);
/// "5", "2.5%"
double parse_percent(const std::string& text);
/// "solve=2", "MPI_Allreduce=1.5"
analysis::Speedup parse_speedup(const std::string& text);
/// A time of at most a second.
model::Duration parse_latency(const std::string& text);

}  // namespace landfall::cli
