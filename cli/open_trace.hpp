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

/// Tells the hint, if there is one: see Study::hint.
void tell_hint(const std::string& hint, const Team& team = {});

/// Puts one request to a trace, here or on its host, and passes the reply's warnings on.
template <class Asked>
typename Asked::Reply ask_once(const query::Source& source, const Asked& request,
                               const std::string& label = "") {
  auto reply = query::open_session(source)->ask(request, ProgressLine().progress());
  for (const std::string& warning : reply.warnings) {
    warn(label + warning);
  }
  return reply;
}

/// Writes the answer to `output`, or to stdout if that is empty, in a style that suits it. Returns
/// why a --fail-on condition holds.
std::string print_answer(const query::Source& source, const query::Summarise& request,
                         const std::filesystem::path& output, const Team& team);
std::string print_answer(const query::Source& source, const query::Predict& request,
                         const std::filesystem::path& output, const Team& team);

}  // namespace landfall::cli
