// Opens the trace that a subcommand was given, with progress and warnings on stderr.
#pragma once

#include <filesystem>
#include <memory>
#include <string>

#include "cli/team.hpp"
#include "query/session.hpp"
#include "query/study.hpp"

namespace landfall::cli {

/// The trace, or this process's shard of it, analysed to `depth`. `label` opens each warning.
std::unique_ptr<query::Study> open_study(const query::Source& source, query::Study::Needs needs,
                                         analysis::Depth depth, const Team& team = {},
                                         const std::string& label = "");

/// Prints the advice of Study::hint, unless it is empty.
void tell_hint(const std::string& hint, const Team& team = {});

/// Sends one request to a local or remote trace, and prints the warnings in the reply.
template <class Asked>
typename Asked::Reply ask_once(const query::Source& source, const Asked& request,
                               const std::string& label = "") {
  auto reply = query::open_session(source)->ask(request, ProgressLine().progress());
  for (const std::string& warning : reply.warnings) {
    warn(label + warning);
  }
  return reply;
}

/// Writes the answer to `output`, or to stdout if that is empty. Returns the message for a
/// --fail-on condition that holds, or an empty string.
std::string print_answer(const query::Source& source, const query::Summarise& request,
                         const std::filesystem::path& output, const Team& team);
std::string print_answer(const query::Source& source, const query::Predict& request,
                         const std::filesystem::path& output, const Team& team);

}  // namespace landfall::cli
