#include "cli/compare.hpp"

#include <fmt/core.h>

#include "cli/destination.hpp"
#include "cli/exit_status.hpp"
#include "cli/open_trace.hpp"
#include "cli/terminal.hpp"
#include "formats/room.hpp"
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

/// Both runs are in memory at once.
struct ComparedRuns {
  ComparedRuns(const CompareOptions& options, const Team& team) try
      : a(options.trace_a, {.spans_gap = true}, {}, team, "A: "),
        b(options.trace_b, {.spans_gap = true}, {}, team, "B: "),
        comparison(analysis::compare(a.run(), b.run())) {
  } catch (formats::TooLarge& error) {
    // Correct the advice: `compare` takes no selection, and each process must hold both runs.
    error.shortage.fitting.clear();
    error.shortage.enough_processes *= 2;
    throw formats::TooLarge(error.trace, error.shortage, "compare",
                            {options.trace_a, options.trace_b});
  }

  Study a;
  Study b;
  analysis::Comparison comparison;
};

}  // namespace

int compare(const CompareOptions& options, const Team& team) {
  if (!team.is_speaker()) {
    const ComparedRuns shard(options, team);
    return exit_status::done;
  }
  SlowdownCheck slowdown;
  write_result(options.output, [&](report::Output& output) {
    const auto [a, b, comparison] = ComparedRuns(options, team);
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
