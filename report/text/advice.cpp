#include "report/text/advice.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cctype>

#include "analysis/assumptions.hpp"
#include "analysis/ledger/phases.hpp"
#include "analysis/rates.hpp"
#include "analysis/thresholds.hpp"
#include "model/wording.hpp"
#include "report/text/phrases.hpp"

namespace landfall::report {
namespace {

using namespace model;
using namespace analysis;

/// The cost of a short collective is partly waiting and partly moving data, so that neither heading
/// of the ledger shows its size.
std::string on_frequent_collectives(const AnalysedRun& run) {
  constexpr std::uint64_t least_calls_on_a_rank = 1000;
  for (const FunctionRow& row : run.statistics.functions) {
    const Region& region = run.trace.definitions.regions[row.region];
    const double part = share(row.totals.time(), run.analysis.account.of_ranks());
    if (region.role != CallRole::collective || part < large_share ||
        row.totals.count / least_calls_on_a_rank < run.statistics.ranks.size()) {
      continue;
    }
    if (const Seconds each = Seconds(row.totals.time()) / static_cast<double>(row.totals.count);
        each < shortest_absence) {
      return fmt::format(
          "The ranks meet very often: {} of {} take {} of their time, at {} each. Look for an "
          "option of the program that divides the work more coarsely, or use fewer ranks. That can "
          "also shorten the computing between the calls.",
          format_count(row.totals.count, "call"), region.name, format_percent(part),
          format_duration(each));
    }
  }
  return "";
}

/// "PCSetUp", "set_up_solver", "AMG setup"
bool names_a_set_up(std::string name) {
  std::erase_if(name, [](unsigned char letter) { return std::isalpha(letter) == 0; });
  std::ranges::transform(name, name.begin(), [](unsigned char letter) {
    return static_cast<char>(std::tolower(letter));
  });
  return name.find("setup") != std::string::npos;
}

std::string on_repeated_set_up(const AnalysedRun& run) {
  const std::optional<Steps>& steps = run.analysis.steps;
  if (!steps || run.statistics.ranges.empty() || run.statistics.ranks.empty()) {
    return "";
  }
  const ledger::Phases phases = ledger::find_phases(run);
  for (const RangeRow& row : run.statistics.ranges) {
    const std::string& name = run.trace.definitions.regions[row.region].name;
    const auto phase = std::ranges::find(phases.list, name, &ledger::Phase::name);
    const std::uint64_t entries = row.count / run.statistics.ranks.size();
    if (phase != phases.list.end() && share(phase->time, phases.whole) >= large_share &&
        entries >= steps->count && names_a_set_up(name)) {
      return fmt::format(
          "{} takes {} of the time, and a rank enters it {} in a run of {}. If what it sets up "
          "stays the same from step to step, set it up once and keep it.",
          name, format_percent(share(phase->time, phases.whole)), format_count(entries, "time"),
          format_count(steps->count, "step"));
    }
  }
  return "";
}

}  // namespace

std::string advice_without_findings(const AnalysedRun& run) {
  std::vector<std::string> sentences{on_repeated_set_up(run), on_frequent_collectives(run)};
  std::erase(sentences, "");
  return joined(sentences, " ");
}

}  // namespace landfall::report
