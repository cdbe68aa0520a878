#include "report/text/open_calls.hpp"

#include "report/text/phrases.hpp"

namespace landfall::report {
namespace {

using namespace model;
using analysis::OpenCall;

std::string position_text(const Trace& trace, const OpenCall& call) {
  // Under a millisecond, the time only shows how long the kill took.
  const std::string time = call.at_least >= std::chrono::milliseconds(1)
                               ? " for at least " + format_duration(call.at_least)
                               : "";
  const std::string& function = function_of(trace, call.site);
  if (call.state == OpenCall::State::outside) {
    return fmt::format("outside MPI{}, after {}", time, function);
  }
  return (call.state == OpenCall::State::polling ? "polling in " : "in ") + function + time;
}

}  // namespace

std::vector<Line> open_calls(const analysis::AnalysedRun& run, Extent stacks) {
  std::vector<Line> lines;
  for (const OpenCall& call : run.analysis.open_calls) {
    lines.push_back({capitalised(format_ranks(call.ranks)) + ": " + position_text(run.trace, call),
                     stack_name(run.trace.definitions, call.site.path, stacks)});
  }
  return lines;
}

}  // namespace landfall::report
