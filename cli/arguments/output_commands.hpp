// The options and help of view, render and export.
#pragma once

#include <CLI/CLI.hpp>
#include <array>
#include <string>
#include <string_view>

#include "cli/arguments/options.hpp"
#include "cli/export.hpp"
#include "cli/render.hpp"
#include "cli/values.hpp"
#include "cli/view.hpp"
#include "report/exports/picture_format.hpp"

namespace landfall::cli {

inline void declare_view(CLI::App& app, ViewOptions& options) {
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

inline void add_picture_choices(CLI::App& command, RenderOptions& options) {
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

inline void declare_render(CLI::App& app, RenderOptions& options) {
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

inline void declare_export(CLI::App& app, ExportOptions& options) {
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

}  // namespace landfall::cli
