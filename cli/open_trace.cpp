#include "cli/open_trace.hpp"

#include "cli/destination.hpp"
#include "cli/terminal.hpp"
#include "query/answers/commands.hpp"

namespace landfall::cli {
namespace {

/// Streams the answer to `output`, since it may be too large to hold in memory.
template <class Asked>
void answer_here(const query::Source& source, const Asked& request, report::Output* output,
                 std::string& failure, const Team& team) {
  const auto study = open_study(source, needs_of(request), analysis::Depth::findings, team);
  if (study->is_idle()) {
    return;
  }
  ProgressLine line = team.progress_line();
  const auto on_step = [&line, shown = team.progress(line)](std::string_view stage, double done) {
    stage == query::ready_to_write ? line.erase() : shown.step(stage, done);
  };
  write_answer(*study, request, output, failure, {on_step});
  tell_hint(study->hint(), team);
}

template <class Asked>
std::string print_any_answer(const query::Source& source, Asked request,
                             const std::filesystem::path& path, const Team& team) {
  std::string failure;
  if (!team.is_root()) {
    answer_here(source, request, nullptr, failure, team);
    return failure;
  }
  write_result(path, [&](report::Output& output) {
    request.style = text_style_for(output, request.style.all);
    if (source.host.empty()) {
      answer_here(source, request, &output, failure, team);
      return;
    }
    const query::Printout printout = ask_once(source, request);
    tell_hint(printout.hint);
    failure = printout.failure;
    output.write(printout.text);
  });
  return failure;
}

}  // namespace

std::unique_ptr<query::Study> open_study(const query::Source& source, query::Study::Needs needs,
                                         analysis::Depth depth, const Team& team,
                                         const std::string& label) {
  ProgressLine line = team.progress_line();
  auto study = std::make_unique<query::Study>(source, needs, team.progress(line), team.exchange());
  line.erase();
  for (const std::string& warning : warnings_of(*study)) {
    team.warn(label + warning);
  }
  study->analyse(depth, team.progress(line));
  return study;
}

void tell_hint(const std::string& hint, const Team& team) {
  if (!hint.empty()) {
    team.tell(hint);
  }
}

std::string print_answer(const query::Source& source, const query::Summarise& request,
                         const std::filesystem::path& output, const Team& team) {
  return print_any_answer(source, request, output, team);
}

std::string print_answer(const query::Source& source, const query::Predict& request,
                         const std::filesystem::path& output, const Team& team) {
  return print_any_answer(source, request, output, team);
}

}  // namespace landfall::cli
