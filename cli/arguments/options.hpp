// The kinds of option, and the options that several subcommands share.
#pragma once

#include <unistd.h>

#include <CLI/CLI.hpp>
#include <algorithm>
#include <cerrno>
#include <cstdlib>
#include <cstring>
#include <filesystem>
#include <span>
#include <string>
#include <vector>

#include "cli/team.hpp"
#include "cli/values.hpp"
#include "formats/journal/system/environment.hpp"
#include "formats/symbols/debug_files.hpp"
#include "model/wording.hpp"

namespace landfall::cli {

inline constexpr const char* trace_help =
    "An OTF2 anchor file, its folder, or the folder of a running or killed job";

inline constexpr const char* remote_trace_help =
    "An OTF2 anchor file, its folder, or a job's folder; HOST:PATH through ssh";

inline constexpr const char* run_help = "A trace, HOST:PATH, or a saved `landfall summary --json`";

inline constexpr const char* parallel_flag = "--parallel";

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

inline std::filesystem::path parse_path(const std::string& text) {
  if (text.empty()) {
    throw UsageError("the path is empty");
  }
  return text;
}

inline CLI::Option* add_path(CLI::App& command, const std::string& names, const std::string& type,
                             std::filesystem::path& path, const std::string& help) {
  return add_parsed(command, names, type, path, parse_path, help);
}

inline void add_output(CLI::App& command, std::filesystem::path& output) {
  add_path(command, "-o,--output", "FILE", output, "Write to FILE, not to the standard output");
}

inline void add_step_marker(CLI::App& command, std::string& marker) {
  add_parsed(command, "--step-at", "TEXT", marker, parse_marker,
             "The range, function or file:line that marks a step");
}

inline void add_selection(CLI::App& command, model::Selection& selection,
                          analysis::StepChoice& steps) {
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

inline void add_parallel(CLI::App& command, ParallelOptions& options) {
  CLI::Option* parallel = command.add_flag(
      parallel_flag, options.wanted, "Share the work among the processes that mpirun has started");
  command.add_option("--mpi", options.mpi, "With --parallel, use openmpi or mpich")
      ->type_name("NAME")
      ->check(CLI::IsMember({"openmpi", "mpich"}).description(""))
      ->needs(parallel);
  command.add_flag("--progress", options.progress, "Show progress even if no terminal is found");
}

/// The paths are added to LANDFALL_DEBUG_FILES, so that the viewer inherits them too.
inline void add_debug_files(CLI::App& command) {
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

inline CLI::App& add_command(CLI::App& app, const std::string& name, const std::string& purpose,
                             const std::string& examples) {
  return *app.add_subcommand(name, purpose)->footer("Examples:\n" + examples);
}

/// "a, b or c"
inline std::string one_of(std::span<const std::string_view> names) {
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

}  // namespace landfall::cli
