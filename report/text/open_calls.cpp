#include "report/text/open_calls.hpp"

#include "model/function_names.hpp"
#include "report/text/phrases.hpp"
#include "report/text/site_names.hpp"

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
    return fmt::format("outside MPI{}, after {}{}", time, function,
                       call.code ? "; " + whereabouts_text(trace.definitions, *call.code) : "");
  }
  return (call.state == OpenCall::State::polling ? "polling in " : "in ") + function + time;
}

}  // namespace

std::string whereabouts_text(const Definitions& definitions, const analysis::Whereabouts& code) {
  const PathId frame = analysis::charged_frame(definitions, code.stack);
  std::string text =
      code.activity == Sample::Activity::idle || code.activity == Sample::Activity::device
          ? std::string(phrase_for(code.activity))
      : code.asleep_since ? "asleep"
                          : "";
  if (code.asleep_since) {
    text += fmt::format(" since {}", format_duration(*code.asleep_since));
  }
  if (frame.valid()) {
    text += (text.empty() ? "in " : " in ") + frame_label(definitions.innermost(frame));
  }
  if (code.under.valid() && !code.asleep_since) {
    const std::string time = format_duration(code.under_it);
    text += code.under == frame ? ", and has been in that function for " + time
                                : fmt::format(", and has been under {} for {}",
                                              code_name(definitions.innermost(code.under)), time);
  }
  return text;
}

std::vector<Line> open_calls(const analysis::AnalysedRun& run, Extent stacks) {
  std::vector<Line> lines;
  for (const OpenCall& call : run.analysis.open_calls) {
    lines.push_back(
        {capitalised(format_ranks(call.ranks)) + ": " + position_text(run.trace, call),
         stack_name(run.trace.definitions,
                    call.code && call.code->stack.valid() ? call.code->stack : call.site.path,
                    stacks)});
  }
  return lines;
}

}  // namespace landfall::report
