// The only file that sees CLI11, which is slow to compile. Subcommands take plain structs.
#include "cli/arguments.hpp"

#include <unistd.h>

#include <CLI/CLI.hpp>
#include <cerrno>
#include <cstdlib>
#include <cstring>
#include <functional>
#include <span>

#include "cli/compare.hpp"
#include "cli/exit_status.hpp"
#include "cli/export.hpp"
#include "cli/index.hpp"
#include "cli/misspelling.hpp"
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
#include "cli/values.hpp"
#include "cli/view.hpp"
#include "cli/watch.hpp"
#include "formats/journal/environment.hpp"
#include "formats/symbols/debug_files.hpp"
#include "model/wording.hpp"
#include "report/exports/picture_format.hpp"

namespace landfall::cli {
namespace {

constexpr const char* trace_help =
    "An OTF2 anchor file, its folder, or the folder of a running or killed job";

constexpr const char* remote_trace_help =
    "An OTF2 anchor file, its folder, or a job's folder; HOST:PATH through ssh";

constexpr const char* run_help = "A trace, HOST:PATH, or a saved `landfall summary --json`";

constexpr const char* parallel_flag = "--parallel";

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

/// An option whose text `parse` turns into `value`.
template <class Value, class Parse>
CLI::Option* add_parsed(CLI::App& command, const std::string& names, const std::string& type,
                        Value& value, Parse parse, const std::string& help) {
  const auto store = [&value, parse, names](const std::string& text) {
    try {
      value = parse(text);
    } catch (const UsageError& error) {
      throw CLI::ValidationError(names, error.what());
    }
  };
  return command.add_option_function<std::string>(names, store, help)->type_name(type);
}

/// Like add_parsed, for an option that may be repeated.
template <class Value, class Parse>
CLI::Option* add_each(CLI::App& command, const std::string& names, const std::string& type,
                      std::vector<Value>& values, Parse parse, const std::string& help) {
  const auto store = [&values, parse, names](const std::vector<std::string>& texts) {
    try {
      std::ranges::transform(texts, std::back_inserter(values), parse);
    } catch (const UsageError& error) {
      throw CLI::ValidationError(names, error.what());
    }
  };
  return command.add_option_function<std::vector<std::string>>(names, store, help)->type_name(type);
}

std::filesystem::path parse_path(const std::string& text) {
  if (text.empty()) {
    throw UsageError("the path is empty");
  }
  return text;
}

CLI::Option* add_path(CLI::App& command, const std::string& names, const std::string& type,
                      std::filesystem::path& path, const std::string& help) {
  return add_parsed(command, names, type, path, parse_path, help);
}

void add_output(CLI::App& command, std::filesystem::path& output) {
  add_path(command, "-o,--output", "FILE", output, "Write to FILE, not to the standard output");
}

void add_step_marker(CLI::App& command, std::string& marker) {
  add_parsed(command, "--step-at", "TEXT", marker, parse_marker,
             "The range, function or file:line that marks a step");
}

void add_selection(CLI::App& command, model::Selection& selection, analysis::StepChoice& steps) {
  add_parsed(command, "--begin", "TIME", selection.time.begin, parse_begin,
             "Leave out what comes before TIME (1.5s, 200ms)");
  add_parsed(command, "--end", "TIME", selection.time.end, parse_time,
             "Leave out what comes after TIME");
  add_parsed(command, "--ranks", "LIST", selection.ranks, parse_ranks, "Only these ranks (0-3,8)");
  add_parsed(command, "--steps", "RANGE", steps.range, parse_steps,
             "Only these steps of the main loop (31, 10-20)");
  add_step_marker(command, steps.marker);
  command.callback([&selection, &command] {
    selection.spans_gap = command.count("--begin") > 0;
    if (selection.time.end <= selection.time.begin) {
      const bool has_begin = selection.time.begin > model::Time::zero();
      throw CLI::ValidationError(
          "--end", "it must be later than " +
                       (has_begin ? "--begin, " + model::format_duration(selection.time.begin)
                                  : "0, at which every trace begins"));
    }
  });
}

void add_parallel(CLI::App& command, ParallelOptions& options) {
  CLI::Option* parallel = command.add_flag(
      parallel_flag, options.wanted, "Share the work among the processes that mpirun has started");
  command.add_option("--mpi", options.mpi, "With --parallel, use openmpi or mpich")
      ->type_name("NAME")
      ->check(CLI::IsMember({"openmpi", "mpich"}).description(""))
      ->needs(parallel);
  command.add_flag("--progress", options.progress, "Show progress even if no terminal is found");
}

/// The paths are added to LANDFALL_DEBUG_FILES, so that the viewer inherits them too.
void add_debug_files(CLI::App& command) {
  const auto add = [](const std::string& path) {
    if (access(path.c_str(), R_OK) != 0) {
      throw CLI::ValidationError("--debug-files", path + ": " + std::strerror(errno));
    }
    if (path.find(':') != std::string::npos) {
      throw CLI::ValidationError("--debug-files",
                                 path + " has a colon, which no path of debug files may have");
    }
    const char* name = formats::symbols::debug_files_variable;
    setenv(name, (formats::journal::variable(name) + ':' + path).c_str(), 1);
  };
  command
      .add_option_function<std::string>(
          "--debug-files", add, "Name stripped code from this file or folder; may be repeated")
      ->type_name("PATH")
      ->trigger_on_parse();
}

CLI::App& add_command(CLI::App& app, const std::string& name, const std::string& purpose,
                      const std::string& examples) {
  return *app.add_subcommand(name, purpose)->footer("Examples:\n" + examples);
}

void declare_run(CLI::App& app, RunOptions& options, std::span<char*> words) {
  CLI::App& command = add_command(app, "run", "Trace an MPI program",
                                  "  mpirun -n 4 landfall run ./app input.dat\n"
                                  "  landfall run -o slow mpirun -n 4 ./app input.dat\n"
                                  "  srun landfall run --journal-dir /tmp ./app");
  command.add_option("-o,--output", options.output, "The trace's folder (landfall-trace)")
      ->type_name("DIR");
  command.add_option("--mpi", options.mpi, "Use the tracer for openmpi or mpich")
      ->type_name("NAME");
  command.add_option("--journal-dir", options.journal_dir, "Keep journals here while the job runs")
      ->type_name("DIR");
  command
      .add_option("--max-size", options.max_size,
                  "Drop the middle of a rank's run beyond this size (2G)")
      ->type_name("SIZE");
  command
      .add_option("--disk-share", options.disk_share,
                  "The job's share of the free disk space (" +
                      std::to_string(formats::journal::default_disk_share) + ")")
      ->type_name("PERCENT");
  command.add_flag("--no-convert", options.leaves_journals,
                   "Leave the journals for `landfall recover`");
  command.add_flag("--no-files", options.leaves_out_files, "Record no file I/O outside MPI");
  command.add_flag("--no-ranges", options.leaves_out_ranges,
                   "Record no ranges of MPI_Pcontrol, NVTX, Kokkos or PETSc");
  command
      .add_option("--call-depth", options.call_depth,
                  "Frames in a call path; 1 for the caller (64)")
      ->type_name("N");
  command
      .add_option("--sample-rate", options.sample_rate,
                  "Samples a second outside MPI (" +
                      std::to_string(formats::journal::default_sample_rate) + "); 0 for none")
      ->type_name("HZ");
  const CLI::Option* program =
      command.add_option("COMMAND", options.command, "The program or its launcher, with arguments")
          ->type_name("")
          ->required();
  command.positionals_at_end();
  // CLI11 would split a word such as "[a,b]". So it only counts the program's words, which are then
  // taken from argv unchanged.
  command.callback([&options, &command, program, words] {
    const auto count =
        std::count(command.parse_order().begin(), command.parse_order().end(), program);
    options.command.assign(words.end() - count, words.end());
  });
}

void declare_summary(CLI::App& app, SummaryOptions& options, ParallelOptions& parallel) {
  CLI::App& command = add_command(app, "summary", "Print a run's findings and where its time went",
                                  "  landfall summary landfall-trace\n"
                                  "  landfall summary landfall-trace --json -o summary.json\n"
                                  "  landfall summary landfall-trace --begin 2s --ranks 0-3\n"
                                  "  landfall summary landfall-trace --fail-on stalled_progress\n"
                                  "  mpirun -n 64 landfall summary --parallel landfall-trace");
  add_path(command, "TRACE", "", options.trace.name, remote_trace_help)->required();
  command.add_flag("--json", options.json, "Write JSON");
  command.add_flag("--all", options.all,
                   "Print every finding with its evidence, and all tables, also in JSON");
  add_output(command, options.output);
  command.add_option("--fail-on", options.fail_on, "Exit with 3 on a finding of this kind, or any")
      ->type_name("KIND")
      ->delimiter(',')
      ->allow_extra_args(false);
  add_selection(command, options.trace.selection, options.trace.steps);
  add_parallel(command, parallel);
}

void declare_compare(CLI::App& app, CompareOptions& options, ParallelOptions& parallel) {
  CLI::App& command =
      add_command(app, "compare", "Print what changed from run A to run B",
                  "  landfall compare before after\n"
                  "  landfall compare before after --json --fail-if-slower 5\n"
                  "  landfall compare a1.json b1 --also-before a2.json --also-after b2");
  add_path(command, "TRACE_A", "", options.trace_a, run_help)->required();
  add_path(command, "TRACE_B", "", options.trace_b, "The run to hold against it")->required();
  add_each(command, "--also-before", "RUN", options.also_before, parse_path,
           "Another run like A, to show the spread; may be repeated")
      ->allow_extra_args(false);
  add_each(command, "--also-after", "RUN", options.also_after, parse_path,
           "Another run like B; may be repeated")
      ->allow_extra_args(false);
  command.add_flag("--json", options.json, "Write JSON");
  command.add_flag("--all", options.all, "Print every row, also in JSON");
  add_output(command, options.output);
  add_parsed(command, "--fail-if-slower", "PERCENT", options.fail_if_slower_percent, parse_percent,
             "Exit with 3 if B is slower by more, and with 1 if that is open");
  add_step_marker(command, options.step_marker);
  add_parallel(command, parallel);
}

void declare_scale(CLI::App& app, ScaleOptions& options) {
  CLI::App& command =
      add_command(app, "scale", "Print how a program scales, and predict other sizes",
                  "  landfall scale run-32 run-64 run-128\n"
                  "  landfall scale summaries/*.json --to 512 --to 1024\n"
                  "  landfall scale summaries/*.json --to 1024 -o scaling.html");
  add_each(command, "RUN", "", options.runs, parse_path, run_help)->required();
  add_each(command, "--to", "RANKS", options.to_ranks, parse_count_of_ranks,
           "Predict the time on this many ranks; may be repeated")
      ->delimiter(',')
      ->allow_extra_args(false);
  command
      .add_option("--problem", options.problem, "fixed or growing, if the runs leave it in doubt")
      ->type_name("KIND")
      ->check(CLI::IsMember({"fixed", "growing"}).description(""));
  add_parsed(command, "--efficiency", "PERCENT", options.least_efficiency_percent, parse_percent,
             "The least that counts as efficient (80)");
  command.add_flag("--json", options.json, "Write JSON");
  command.add_flag("--all", options.all, "Print every row");
  add_path(command, "-o,--output", "FILE", options.output,
           "Write to FILE; .json, .html, .svg or .png chooses the format");
}

void declare_predict(CLI::App& app, PredictOptions& options, ParallelOptions& parallel) {
  CLI::App& command = add_command(app, "predict", "Print how long a run would take after a change",
                                  "  landfall predict landfall-trace\n"
                                  "  landfall predict landfall-trace --balanced --faster solve=2\n"
                                  "  landfall predict landfall-trace --add-latency 20us --json");
  analysis::WhatIf& what_if = options.what_if;
  add_path(command, "TRACE", "", options.trace.name, remote_trace_help)->required();
  command.add_flag("--balanced", what_if.balanced, "The ranks of a role have equal work");
  command.add_flag("--ideal-network", what_if.ideal_network, "Transfers take no time");
  command.add_flag("--async-progress", what_if.async_progress,
                   "Transfers go on while their ranks compute");
  command.add_flag("--buffered-sends", what_if.buffered_sends, "No send waits for its receive");
  const auto one_more = [&what_if](const std::string& text) {
    std::vector<analysis::Speedup> all = what_if.faster;
    all.push_back(parse_speedup(text));
    return all;
  };
  add_parsed(command, "--faster", "FUNCTION=FACTOR", what_if.faster, one_more,
             "This function or range is so many times as fast; may be repeated")
      ->trigger_on_parse();
  add_parsed(command, "--add-latency", "TIME", what_if.added_latency, parse_latency,
             "Every message takes this much longer");
  command.add_flag("--json", options.json, "Write JSON");
  add_output(command, options.output);
  add_selection(command, options.trace.selection, options.trace.steps);
  add_parallel(command, parallel);
}

void declare_survey(CLI::App& app, SurveyOptions& options) {
  CLI::App& command = add_command(app, "survey", "Rank many jobs by what a fix would save",
                                  "  landfall survey summaries/\n"
                                  "  landfall survey runs/ old/*.json -o survey.html\n"
                                  "  landfall survey summaries/ --csv -o jobs.csv");
  const auto store = [&options](const std::vector<std::string>& paths) {
    if (std::ranges::count(paths, "") > 0) {
      throw CLI::ValidationError("PATH", "the path is empty");
    }
    options.paths.assign(paths.begin(), paths.end());
  };
  command
      .add_option_function<std::vector<std::string>>(
          "PATH", store, "Traces, saved summaries, and folders to search for both")
      ->type_name("")
      ->required();
  const auto add_format = [&](const std::string& name, SurveyFormat format, const char* help) {
    const auto choose = [&options, name, format] {
      if (options.format) {
        throw CLI::ValidationError(name, "a survey is written in one format at a time");
      }
      options.format = format;
    };
    command.add_flag_callback(name, choose, help);
  };
  add_format("--json", SurveyFormat::json, "Write JSON");
  add_format("--csv", SurveyFormat::csv, "Write a row of CSV for each job");
  add_format("--html", SurveyFormat::html, "Write one page");
  command.add_flag("--all", options.all, "List every job, and every file that is passed over");
  add_path(command, "-o,--output", "FILE", options.output,
           "Write to FILE; .json, .csv or .html chooses the format");
}

void declare_view(CLI::App& app, ViewOptions& options) {
  CLI::App& command = add_command(app, "view", "Open the timeline in a window",
                                  "  landfall view landfall-trace\n"
                                  "  landfall view before after\n"
                                  "  landfall view me@cluster:runs/landfall-trace");
  const auto store = [&options](const std::string& path) { options.traces.emplace_back(path); };
  command.add_option_function<std::string>("TRACE", store, remote_trace_help)->type_name("");
  command.add_option_function<std::string>("TRACE_B", store, "A second run, shown below the first")
      ->type_name("");
  command.add_flag("--follow", options.follows, "Keep up with a running job, and show its end");
  add_selection(command, options.selection, options.steps);
}

/// "a, b or c"
std::string one_of(std::span<const std::string_view> names) {
  return CLI::detail::join(names.first(names.size() - 1), ", ") + " or " +
         std::string(names.back());
}

/// Parses an enumerator from `names`, which are in its order and must outlive the parser.
template <class Enum>
auto parser_of(std::span<const std::string_view> names) {
  return [names](const std::string& text) {
    const auto name = std::ranges::find(names, text);
    if (name == names.end()) {
      throw UsageError("\"" + text + "\" is not " + one_of(names));
    }
    return static_cast<Enum>(name - names.begin());
  };
}

void add_picture_choices(CLI::App& command, RenderOptions& options) {
  static constexpr std::array<std::string_view, 2> units{"rank", "host"};
  static constexpr std::array<std::string_view, 3> traffic{"messages", "one-sided", "collectives"};
  static constexpr std::array<std::string_view, 3> foldings{"none", "host", "role"};
  static constexpr std::array<std::string_view, 2> colorings{"calls", "delays"};
  query::Render& request = options.request;
  add_each(command, "--show", "PARTS", request.parts, parser_of<query::Part>(query::part_names),
           "Any of " + one_of(query::part_names) + ", with commas")
      ->delimiter(',')
      ->allow_extra_args(false);
  const auto figure = parser_of<scene::Figure>(scene::figure_names);
  add_parsed(command, "--heat", "FIGURE", options.heat, figure,
             "Show the heat map of " + one_of(scene::figure_names));
  add_parsed(command, "--matrix", "FIGURE", options.matrix,
             parser_of<scene::LinkFigure>(scene::link_figure_names),
             "Show the matrix of " + one_of(scene::link_figure_names));
  add_parsed(command, "--traffic", "KIND", request.chart.traffic,
             parser_of<query::TrafficKind>(traffic), "Show the matrix of " + one_of(traffic));
  add_parsed(command, "--by", "UNIT", request.chart.unit, parser_of<scene::Unit>(units),
             "Give the charts a row for each " + one_of(units));
  scene::TimelineChoice& timeline = request.timeline;
  add_parsed(command, "--fold", "GROUPS", timeline.folding, parser_of<scene::Folding>(foldings),
             "Fold the timeline's rows: " + one_of(foldings));
  add_parsed(command, "--color", "BY", timeline.coloring, parser_of<scene::Coloring>(colorings),
             "Colour the timeline by " + one_of(colorings));
  add_parsed(command, "--sort", "FIGURE", timeline.sorted_by, figure,
             "Sort its rows by a figure of --heat, the highest first");
  add_parsed(command, "--top", "N", timeline.most_rows, parse_count_of_ranks,
             "Keep only the first N sorted rows")
      ->needs("--sort");
  add_parsed(command, "--pin", "LIST", timeline.pinned, parse_ranks,
             "Repeat these ranks above the others (0-3,8)");
}

void declare_render(CLI::App& app, RenderOptions& options) {
  CLI::App& command =
      add_command(app, "render", "Draw the timeline and its charts as PNG or SVG, with no display",
                  "  landfall render landfall-trace -o timeline.png\n"
                  "  landfall render landfall-trace --finding 1 --size 1200x500 -o finding.svg\n"
                  "  landfall render landfall-trace --matrix excess --by host -o links.png\n"
                  "  landfall render before after -o change.png");
  const auto parse_picture = [](const std::string& text) {
    try {
      report::picture_format_of(text);
    } catch (const std::invalid_argument& error) {
      throw UsageError(error.what());
    }
    return std::filesystem::path(text);
  };
  add_path(command, "TRACE", "", options.trace.name, remote_trace_help)->required();
  add_path(command, "TRACE_B", "", options.second, "A second run, drawn below the first");
  add_parsed(command, "-o,--output", "FILE", options.output, parse_picture, "FILE.png or FILE.svg")
      ->required();
  add_parsed(command, "--size", "WxH", options.size, parse_size, "In pixels, such as 1600x900");
  command
      .add_option("--finding", options.request.finding,
                  "Frame this finding: its number or its kind")
      ->type_name("FINDING");
  command
      .add_flag("--typical", options.request.is_typical,
                "Frame its typical instance, not its worst")
      ->needs("--finding");
  add_picture_choices(command, options);
  command.add_option("--theme", options.theme, "light or dark")
      ->type_name("THEME")
      ->check(CLI::IsMember({"light", "dark"}).description(""));
  add_selection(command, options.trace.selection, options.trace.steps);
}

void declare_export(CLI::App& app, ExportOptions& options) {
  CLI::App& command =
      add_command(app, "export", "Write CSV, folded stacks, a Perfetto trace, or a page to share",
                  "  landfall export landfall-trace --to csv -o messages.csv\n"
                  "  landfall export landfall-trace --to calls --steps 31 -o calls.csv\n"
                  "  landfall export landfall-trace --to samples --ranks 0 -o samples.csv\n"
                  "  landfall export landfall-trace --to folded -o stacks.txt\n"
                  "  landfall export landfall-trace --to perfetto --end 2s -o trace.json\n"
                  "  landfall export landfall-trace --to html -o report.html");
  add_path(command, "TRACE", "", options.trace.name, trace_help)->required();
  add_parsed(command, "--to", "FORMAT", options.format,
             parser_of<ExportFormat>(export_format_names), one_of(export_format_names))
      ->required();
  add_output(command, options.output);
  add_selection(command, options.trace.selection, options.trace.steps);
}

void declare_index(CLI::App& app, IndexOptions& options, ParallelOptions& parallel) {
  CLI::App& command = add_command(app, "index", "Analyse a trace once, so that it opens at once",
                                  "  landfall index landfall-trace\n"
                                  "  mpirun -n 64 landfall index --parallel landfall-trace");
  add_path(command, "TRACE", "", options.trace,
           "An OTF2 anchor file, its folder, or the folder of a job that has ended")
      ->required();
  add_parallel(command, parallel);
}

void declare_recover(CLI::App& app, RecoverOptions& options, ParallelOptions& parallel) {
  CLI::App& command = add_command(app, "recover", "Turn a killed job's journals into OTF2",
                                  "  landfall recover landfall-trace");
  add_path(command, "DIR", "", options.folder, "The job's output folder")->required();
  add_parallel(command, parallel);
}

void declare_watch(CLI::App& app, WatchOptions& options) {
  CLI::App& command =
      add_command(app, "watch", "Show how a running job is doing, and whether it hangs",
                  "  landfall watch landfall-trace\n"
                  "  landfall watch landfall-trace --hang-after 10min || scancel $SLURM_JOB_ID");
  const auto parse = [](const std::string& text) {
    const model::Time time = parse_time(text);
    if (time <= model::Time::zero()) {
      throw UsageError("it must be longer than 0");
    }
    return time;
  };
  add_path(command, "DIR", "", options.folder, "The job's output folder, which need not exist yet")
      ->required();
  add_parsed(command, "--hang-after", "TIME", options.hang_after, parse,
             "Exit with 3 once all ranks are stuck in MPI for this long");
  command.add_option("--pid", options.launcher, "End when this process does: the job's launcher")
      ->type_name("PID")
      ->check(CLI::PositiveNumber.description(""));
}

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

std::string guess(const std::string& word, const std::vector<std::string>& known) {
  const std::optional<std::string> meant = likely_meant(word, known);
  return meant ? "; did you mean " + *meant + "?" : "";
}

std::string explain_unknown_subcommand(const CLI::App& app, const std::string& word) {
  std::vector<std::string> names;
  for (const CLI::App* command : app.get_subcommands({})) {
    names.push_back(command->get_name());
  }
  const std::string hint = guess(word, names);
  return "\"" + word + "\" is not a subcommand" +
         (hint.empty() ? "; use one of " + CLI::detail::join(names, ", ") : hint);
}

std::string explain_unknown_option(const CLI::App& app, const CLI::App& command,
                                   const std::string& option) {
  std::vector<std::string> takers;
  for (const CLI::App* other : app.get_subcommands({})) {
    if (other->get_option_no_throw(option) != nullptr) {
      takers.push_back(other->get_name());
    }
  }
  std::vector<std::string> names;
  for (const CLI::Option* known : command.get_options()) {
    for (const std::string& name : known->get_lnames()) {
      names.push_back("--" + name);
    }
  }
  return command.get_name() + " has no option " + option +
         (takers.empty() ? guess(option, names)
                         : "; it belongs to " + CLI::detail::join(takers, ", "));
}

/// The message for a wrong command line. An unknown word is reported first, since it usually causes
/// whatever else CLI11 objects to.
std::string explain(const CLI::App& app, const CLI::ParseError& error) {
  const auto is_option = [](const std::string& word) {
    return word.starts_with('-') && word.find_first_not_of('-') != std::string::npos;
  };
  if (const std::vector<std::string> words = app.remaining(); !words.empty()) {
    return is_option(words.front()) ? words.front() + ": options come after the subcommand"
                                    : explain_unknown_subcommand(app, words.front());
  }
  for (const CLI::App* command : app.get_subcommands()) {
    const std::vector<std::string> words = command->remaining();
    if (const auto option = std::find_if(words.begin(), words.end(), is_option);
        option != words.end()) {
      return explain_unknown_option(app, *command, option->substr(0, option->find('=')));
    }
    if (!words.empty() && words.back() != "--") {
      return "\"" + words.back() + "\" is one argument too many for " + command->get_name();
    }
  }
  return error.what();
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
