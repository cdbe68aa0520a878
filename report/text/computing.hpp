// What is said of the time outside MPI: by function, by rank, and by stretch between two calls.
#pragma once

#include <string>

#include "analysis/code/time_tree.hpp"
#include "report/text/report.hpp"

namespace landfall::report {

/// "PCG::solve", "libblas.so.3 (no symbol)", "load (asleep)", "(in the kernel)"
std::string occupation_name(const model::Trace& trace, const analysis::Occupation& occupation);
/// Like occupation_name, but a node may also be an MPI function or "(worker threads)".
std::string node_name(const model::Trace& trace, const analysis::TimeNode& node);
/// To follow "was" or a time: "in PCG::solve", "asleep in load".
std::string occupation_phrase(const model::Trace& trace, const analysis::Occupation& occupation);
/// "61% in PCG::solve, 20% asleep". Empty where there are too few samples to say.
std::string main_occupations(const model::Trace& trace, const analysis::Profile& profile);

/// How the time divides, and what kept samples from being taken.
std::vector<Line> computing_overview(const analysis::AnalysedRun& run);
/// Only the line on what kept samples from being taken, if anything did.
std::vector<Line> sampling_lines(const model::Trace& trace);

// Each is empty where there are too few samples, and leaves out what is under a thousandth.
Table occupations(const analysis::AnalysedRun& run, std::size_t most_rows);
Table occupations_by_rank(const analysis::AnalysedRun& run, std::size_t most_rows);
Table critical_occupations(const analysis::AnalysedRun& run, std::size_t most_rows);
/// This one needs no samples.
Table stretches(const analysis::AnalysedRun& run, std::size_t most_rows);

/// Means per rank, the largest change first.
Table occupation_changes(const analysis::AnalysedRun& a, const analysis::AnalysedRun& b,
                         const analysis::Comparison& comparison, std::size_t most_rows);

}  // namespace landfall::report
