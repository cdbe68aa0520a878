#include "cli/summary.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "cli/exit_status.hpp"
#include "cli/open_trace.hpp"
#include "cli/terminal.hpp"
#include "cli/values.hpp"

namespace landfall::cli {
namespace {

namespace findings = analysis::findings;

constexpr std::string_view any_kind = query::Summarise::any_kind;

void check_kinds(const std::vector<std::string>& names) {
  for (const std::string& name : names) {
    if (name != any_kind && !findings::kind_named(name)) {
      throw UsageError(fmt::format("--fail-on: \"{}\" is not a kind of finding; use {}, or {}",
                                   name, fmt::join(findings::kind_names, ", "), any_kind));
    }
  }
}

}  // namespace

int summary(const SummaryOptions& options, const Team& team) {
  check_kinds(options.fail_on);
  const std::string failure = print_answer(
      options.trace.source(team),
      query::Summarise{options.json, {.all = options.all}, options.fail_on}, options.output, team);
  if (!failure.empty()) {
    tell(failure);
  }
  return failure.empty() ? exit_status::done : exit_status::condition_held;
}

}  // namespace landfall::cli
