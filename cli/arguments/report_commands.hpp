// The options and help of summary, compare, scale, predict and survey.
#pragma once

#include <CLI/CLI.hpp>
#include <algorithm>
#include <string>
#include <vector>

#include "cli/arguments/options.hpp"
#include "cli/compare.hpp"
#include "cli/predict.hpp"
#include "cli/scale.hpp"
#include "cli/summary.hpp"
#include "cli/survey.hpp"
#include "cli/values.hpp"

namespace landfall::cli {

inline void declare_summary(CLI::App& app, SummaryOptions& options, ParallelOptions& parallel) {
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

inline void declare_compare(CLI::App& app, CompareOptions& options, ParallelOptions& parallel) {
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

inline void declare_scale(CLI::App& app, ScaleOptions& options) {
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

inline void declare_predict(CLI::App& app, PredictOptions& options, ParallelOptions& parallel) {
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

inline void declare_survey(CLI::App& app, SurveyOptions& options) {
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

}  // namespace landfall::cli
