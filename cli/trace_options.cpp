#include "cli/trace_options.hpp"

#include <fmt/format.h>

#include "cli/values.hpp"
#include "formats/journal/system/environment.hpp"
#include "formats/symbols/debug_files.hpp"

namespace landfall::cli {

query::Source TraceOptions::source(const Team& team) const {
  query::Source source = query::Source::named(name, selection, steps);
  if (source.host.empty()) {
    return source;
  }
  if (!team.exchange().is_alone()) {
    throw UsageError("--parallel reads no trace on another host; run it on " + source.host);
  }
  if (!formats::journal::variable(formats::symbols::debug_files_variable).empty()) {
    warn(fmt::format("--debug-files does not reach {}; set {} there, as with LANDFALL_REMOTE",
                     source.host, formats::symbols::debug_files_variable));
  }
  return source;
}

query::Source TraceOptions::source_here(std::string_view subcommand) const {
  query::Source source = query::Source::named(name, selection, steps);
  if (!source.host.empty()) {
    throw std::runtime_error(
        fmt::format("{}: No such file or directory. If {} is a host, run `landfall {}` there",
                    name.string(), source.host, subcommand));
  }
  return source;
}

}  // namespace landfall::cli
