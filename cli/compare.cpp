#include "cli/compare.hpp"

#include <fmt/core.h>

#include "cli/destination.hpp"
#include "cli/exit_status.hpp"
#include "cli/open_trace.hpp"
#include "cli/terminal.hpp"
#include "cli/trace_options.hpp"
#include "formats/room.hpp"
#include "query/answers/commands.hpp"
#include "report/json/json.hpp"

namespace landfall::cli {
namespace {

struct SlowdownCheck {
  int status = exit_status::done;
  std::string reason;
};

/// An incomplete run's time is a lower bound, so a job that crashed early never passes as faster.
SlowdownCheck check_slowdown(const CompareOptions& options, const model::Trace& a,
                             const model::Trace& b, std::optional<double> slowdown) {
  if (!options.fail_if_slower_percent) {
    return {};
  }
  const auto cannot_tell = [](const std::filesystem::path& trace, std::string_view why) {
    return SlowdownCheck{exit_status::failed,
                         fmt::format("cannot tell, since {} {}", trace.string(), why)};
  };
  if (!slowdown) {
    return cannot_tell(options.trace_a, "has no time between Init and Finalize");
  }
  const double percent = *slowdown * 100;
  const bool slower = percent > *options.fail_if_slower_percent;
  if ((slower ? a : b).run.ending == model::RunEnding::incomplete) {
    return cannot_tell(slower ? options.trace_a : options.trace_b, "is incomplete");
  }
  if (!slower) {
    return {};
  }
  return {exit_status::condition_held,
          fmt::format("{} takes {:.1f}% more time than {}, over the limit of {:g}%",
                      options.trace_b.string(), percent, options.trace_a.string(),
                      *options.fail_if_slower_percent)};
}

/// One run's figures. Its events are gone again before the other run is read.
index::Figures figures_to_compare(const CompareOptions& options, const std::filesystem::path& name,
                                  const std::string& label, const Team& team) try {
  const query::Source source = TraceOptions{name, {.spans_gap = true}}.source(team);
  if (!source.host.empty()) {
    return query::unpack_figures(ask_once(source, query::GetFigures(), label));
  }
  const auto study =
      open_study(source, query::Study::Needs::figures, analysis::Depth::findings, team, label);
  ProgressLine line = team.progress_line();
  index::Figures figures = index::figures_of(study->run(team.progress(line)));
  line.erase();
  tell_hint(study->hint(), team);
  return figures;
} catch (formats::TooLarge& error) {
  error.shortage.fitting.clear();  // `compare` takes no selection.
  throw formats::TooLarge(error.trace, error.shortage, "compare",
                          {options.trace_a, options.trace_b});
}

}  // namespace

int compare(const CompareOptions& options, const Team& team) {
  const auto read_both = [&] {
    return std::array{figures_to_compare(options, options.trace_a, "A: ", team),
                      figures_to_compare(options, options.trace_b, "B: ", team)};
  };
  if (!team.is_speaker()) {
    read_both();
    return exit_status::done;
  }
  SlowdownCheck slowdown;
  write_result(options.output, [&](report::Output& output) {
    const auto [a, b] = read_both();
    const analysis::Comparison comparison = analysis::compare(a.run(), b.run());
    slowdown = check_slowdown(options, a.trace, b.trace, comparison.slowdown);
    if (options.json) {
      report::write_comparison_json(a.run(), options.trace_a, b.run(), options.trace_b, comparison,
                                    output,
                                    options.all ? report::Extent::all : report::Extent::bounded);
    } else {
      output.write(report::comparison_text(a.run(), options.trace_a, b.run(), options.trace_b,
                                           comparison, text_style_for(output, options.all)));
    }
  });
  if (slowdown.status != exit_status::done) {
    tell("--fail-if-slower: " + slowdown.reason);
  }
  return slowdown.status;
}

}  // namespace landfall::cli
