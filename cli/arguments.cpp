// CLI11 is slow to compile, so this is the only translation unit that sees it. That is why the
// parts in cli/arguments/ are headers, and why the subcommands take plain structs.
#include "cli/arguments.hpp"

#include <CLI/CLI.hpp>
#include <algorithm>
#include <functional>
#include <iostream>
#include <map>

#include "cli/arguments/job_commands.hpp"
#include "cli/arguments/options.hpp"
#include "cli/arguments/output_commands.hpp"
#include "cli/arguments/report_commands.hpp"
#include "cli/arguments/usage_errors.hpp"
#include "cli/compare.hpp"
#include "cli/exit_status.hpp"
#include "cli/export.hpp"
#include "cli/index.hpp"
#include "cli/predict.hpp"
#include "cli/recover.hpp"
#include "cli/render.hpp"
#include "cli/run.hpp"
#include "cli/scale.hpp"
#include "cli/serve.hpp"
#include "cli/summary.hpp"
#include "cli/survey.hpp"
#include "cli/team.hpp"
#include "cli/terminal.hpp"
#include "cli/view.hpp"
#include "cli/watch.hpp"

namespace landfall::cli {
namespace {

struct AllOptions {
  RunOptions run;
  SummaryOptions summary;
  CompareOptions compare;
  ScaleOptions scale;
  PredictOptions predict;
  SurveyOptions survey;
  ViewOptions view;
  RenderOptions render;
  ExportOptions exported;
  IndexOptions index;
  RecoverOptions recover;
  WatchOptions watch;
  ParallelOptions parallel;
};

void describe(CLI::App& app) {
  app.name("landfall");
  app.description("Landfall traces MPI jobs and shows where their messages really complete.");
  app.set_version_flag("--version", "landfall " LANDFALL_VERSION, "Print the version and exit");
  app.require_subcommand(0, 1);
  app.get_formatter()->column_width(28);
  app.get_formatter()->label("REQUIRED", "");
  app.footer(
      "Examples:\n"
      "  mpirun -n 4 landfall run ./app     Trace a job into landfall-trace/\n"
      "  landfall summary landfall-trace    What is slow, why, and what to try\n"
      "  landfall view landfall-trace       The timeline\n"
      "  landfall summary --help            A subcommand's options\n\n"
      "Exit status: 0 done, 1 could not, 2 wrong usage, 3 a --fail- condition held or the job "
      "hangs.");
}

int run_chosen(const std::string& name, const AllOptions& options) {
  return work_as_team(options.parallel, [&](const Team& team) {
    const std::map<std::string, std::function<int()>> commands{
        {"run", [&] { return run(options.run); }},
        {"summary", [&] { return summary(options.summary, team); }},
        {"compare", [&] { return compare(options.compare, team); }},
        {"scale", [&] { return scale(options.scale); }},
        {"predict", [&] { return predict(options.predict, team); }},
        {"survey", [&] { return survey(options.survey); }},
        {"view", [&] { return view(options.view); }},
        {"render", [&] { return render(options.render); }},
        {"export", [&] { return export_trace(options.exported); }},
        {"index", [&] { return index_trace(options.index, team); }},
        {"serve", serve},
        {"recover", [&] { return recover(options.recover, team); }},
        {"watch", [&] { return watch(options.watch); }}};
    return commands.at(name)();
  });
}

}  // namespace

int run_command_line(int argc, char** argv) {
  CLI::App app;
  AllOptions options;
  describe(app);
  declare_run(app, options.run, {argv, static_cast<std::size_t>(argc)});
  declare_summary(app, options.summary, options.parallel);
  declare_compare(app, options.compare, options.parallel);
  declare_scale(app, options.scale);
  declare_predict(app, options.predict, options.parallel);
  declare_survey(app, options.survey);
  declare_view(app, options.view);
  declare_render(app, options.render);
  declare_export(app, options.exported);
  declare_index(app, options.index, options.parallel);
  declare_recover(app, options.recover, options.parallel);
  declare_watch(app, options.watch);
  add_command(app, "serve", "Answer for HOST:PATH on this host; ssh starts it",
              "  ssh HOST landfall serve    (which `landfall view HOST:PATH` runs)");
  for (const char* name : {"summary", "compare", "scale", "predict", "survey", "view", "render",
                           "export", "index", "watch"}) {
    add_debug_files(*app.get_subcommand(name));
  }

  const auto chosen = [&app] {
    return app.get_subcommands().empty() ? "" : app.get_subcommands().front()->get_name();
  };
  // Under --parallel every process parses the same line, so only the first prints help or errors.
  const bool keeps_quiet = std::count(argv, argv + argc, std::string_view(parallel_flag)) > 0 &&
                           is_later_process_of_a_job();
  try {
    app.parse(argc, argv);
  } catch (const CLI::Success& request) {
    return keeps_quiet ? exit_status::done : app.exit(request);
  } catch (const CLI::ParseError& error) {
    if (keeps_quiet) {
      return exit_status::done;
    }
    tell(explain(app, error));
    tell("try `landfall " + (chosen().empty() ? "" : chosen() + " ") + "--help`");
    return exit_status::wrong_usage;
  }
  if (chosen().empty()) {
    std::cerr << app.help();
    return exit_status::wrong_usage;
  }
  return run_chosen(chosen(), options);
}

}  // namespace landfall::cli
