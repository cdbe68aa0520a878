// The source around a frame's line, or why it cannot be shown.
#include <fmt/format.h>

#include <fstream>

#include "model/wording.hpp"
#include "query/answers/answers.hpp"
#include "report/text/site_names.hpp"

namespace landfall::query {
namespace {

namespace fs = std::filesystem;

constexpr std::uint32_t lines_of_context = 200;
/// The path comes from the trace, so it may name anything. No source file is larger than this.
constexpr std::uintmax_t largest_source_file = 16 << 20;
constexpr std::size_t longest_source_line = 1000;

/// Empty if the site names a file and a line.
std::string why_no_line(const model::Site& site) {
  const std::string name = report::short_name(site);
  if (site.file.starts_with('<') && site.file.ends_with('>')) {
    return fmt::format("{} was run from {}, which is no file.", name, site.file);
  }
  if (!site.file.empty()) {
    return site.line > 0 ? "" : fmt::format("The trace has no line of {} for {}.", site.file, name);
  }
  if (site.kind == model::SiteKind::region) {
    return fmt::format("The tool that wrote the trace gave no source file for {}.", name);
  }
  return fmt::format(
      "There is no debug information for {}{}. Build it with -g, or install its debug package.",
      name, site.module.empty() || site.function.empty() ? "" : " in " + site.module);
}

/// The file at its recorded path. A tree that has moved is looked for in the current folder and
/// beside the trace, by the longest end of that path that exists there.
std::optional<fs::path> find_source(const fs::path& recorded, const Source& source) {
  std::error_code error;
  if (recorded.is_absolute() && fs::exists(recorded, error)) {
    return recorded;
  }
  fs::path trace = fs::weakly_canonical(source.path, error);
  trace = fs::is_directory(trace, error) ? trace : trace.parent_path();
  const fs::path whole = recorded.lexically_normal().relative_path();
  for (auto first = whole.begin(); first != whole.end(); ++first) {
    const fs::path end = std::accumulate(first, whole.end(), fs::path(), std::divides());
    for (const fs::path& folder : {fs::current_path(error), trace.parent_path(), trace}) {
      if (fs::is_regular_file(folder / end, error)) {
        return folder / end;
      }
    }
  }
  return std::nullopt;
}

/// Returns why there are no lines, or nothing.
std::string read_lines(const fs::path& path, std::uint32_t marked, SourceText& text) {
  std::error_code error;
  if (!fs::is_regular_file(path, error) || fs::file_size(path, error) > largest_source_file) {
    return fmt::format("{} is no source file.", path.string());
  }
  std::ifstream file(path);
  if (!file) {
    return fmt::format("{} cannot be read: {}.", path.string(),
                       std::generic_category().message(errno));
  }
  const std::uint32_t first = marked - std::min(marked - 1, lines_of_context);
  std::uint64_t count = 0;
  for (std::string line;
       count < std::uint64_t{marked} + lines_of_context && std::getline(file, line);) {
    if (++count >= first) {
      std::erase(line, '\r');
      text.lines.push_back(fmt::format("{:5}  {}", count, line.substr(0, longest_source_line)));
    }
  }
  if (count < marked) {
    text.lines.clear();
    return fmt::format("{} has only {}, so line {} is past its end. It is not the file that ran.",
                       path.string(), model::format_count(count, "line"), marked);
  }
  text.marked_line = marked - first;
  return "";
}

bool is_newer_than_the_run(const fs::path& path, const model::Run& run) {
  std::error_code error;
  const auto written = std::chrono::file_clock::to_sys(fs::last_write_time(path, error));
  return !error && run.started && std::chrono::floor<std::chrono::seconds>(written) > *run.started;
}

}  // namespace

SourceText answer(Study& study, const ReadSource& request, const model::Progress& /*progress*/) {
  if (!request.site.valid()) {
    return {.note = "The trace has no place in the program for this."};
  }
  const model::Site& site = study.trace().definitions.sites[request.site];
  SourceText text{report::frame_label(site), why_no_line(site)};
  if (!text.note.empty()) {
    return text;
  }
  const Source& source = study.source();
  const std::optional<fs::path> path = find_source(site.file, source);
  if (!path) {
    text.note = fmt::format("{} is not on {}, nor in the current folder or beside the trace.",
                            site.file, source.host.empty() ? "this host" : source.host);
    return text;
  }
  text.note = read_lines(*path, site.line, text);
  if (text.note.empty() && *path != site.file) {
    text.note = fmt::format("This is {}. The trace names {}.", path->string(), site.file);
  } else if (text.note.empty() && is_newer_than_the_run(*path, study.trace().run)) {
    text.note = "The file was written after the run began, so its lines may have moved.";
  }
  return text;
}

}  // namespace landfall::query
