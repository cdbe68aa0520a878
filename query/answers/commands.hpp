// The work of the subcommands that can be given HOST:PATH.
#pragma once

#include "query/requests.hpp"
#include "query/study.hpp"
#include "report/exports/output.hpp"

namespace landfall::query {

// How much of a trace each request needs.

inline Study::Needs needs_of(const Summarise& /*request*/) {
  return Study::Needs::figures;
}
inline Study::Needs needs_of(const GetFigures& /*request*/) {
  return Study::Needs::figures;
}
inline Study::Needs needs_of(const Render& /*request*/) {
  return Study::Needs::events;
}
inline Study::Needs needs_of(const Predict& request) {
  return request.what_if == analysis::WhatIf() ? Study::Needs::figures : Study::Needs::events;
}

/// The trace's own warnings, followed by Study::notes.
std::vector<std::string> warnings_of(const Study& study);

/// write_answer reports this stage just before it writes, so that the caller can erase its progress
/// line.
inline constexpr std::string_view ready_to_write = "Writing";

// Both are collective, and write only on the shard that has an `output`. If `fail_on` holds,
// `failure` gets the message, before any write that may throw.
void write_answer(Study& study, const Summarise& request, report::Output* output,
                  std::string& failure, const model::Progress& progress);
void write_answer(Study& study, const Predict& request, report::Output* output,
                  std::string& failure, const model::Progress& progress);

template <class Asked>
requires std::is_same_v<typename Asked::Reply, Printout> Printout
answer(Study& study, const Asked& request, const model::Progress& progress) {
  Printout printout{.warnings = warnings_of(study)};
  report::Output output(&printout.text);
  write_answer(study, request, &output, printout.failure, progress);
  printout.hint = study.hint();
  return printout;
}

Picture answer(Study& study, const Render& request, const model::Progress& progress);
PackedFigures answer(Study& study, const GetFigures& request, const model::Progress& progress);
/// Throws if they are garbled.
index::Figures unpack_figures(const PackedFigures& packed);

}  // namespace landfall::query
