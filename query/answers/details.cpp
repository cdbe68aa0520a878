// The details of an item or of a chain of waits, with the source where its file is at hand.
#include <fmt/format.h>

#include <fstream>

#include "query/answers/answers.hpp"
#include "report/text/code_description.hpp"

namespace landfall::query {
namespace {

constexpr std::uint32_t lines_of_context = 40;
/// The path comes from the trace, so it may name anything. No source file is larger than this.
constexpr std::uintmax_t largest_source_file = 16 << 20;
constexpr std::size_t longest_source_line = 1000;

void add_source(const model::Site& site, Details& details) {
  std::error_code error;
  if (site.line == 0 || std::filesystem::file_size(site.file, error) - 1 >= largest_source_file) {
    return;
  }
  const std::uint32_t first = site.line - std::min(site.line - 1, lines_of_context);
  std::ifstream file(site.file);
  std::string line;
  for (std::uint64_t number = 1;
       number <= std::uint64_t{site.line} + lines_of_context && std::getline(file, line);
       ++number) {
    if (number >= first) {
      std::erase(line, '\r');
      details.source.push_back(
          fmt::format("{:5}  {}", number, line.substr(0, longest_source_line)));
    }
  }
  details.marked_line = site.line - first;
  if (details.marked_line >= details.source.size()) {
    details.source.clear();
  }
}

}  // namespace

Details answer(Study& study, const Describe& request, const model::Progress& progress) {
  const scene::TraceIndex& index = study.drawing(progress);
  const report::Description description = std::visit(
      [&](const auto& subject) { return report::describe(index, subject); }, request.subject);
  Details details{description.title, {{"", ""}}};
  for (const report::Detail& detail : description.details) {
    const char* const link = scene::is_something(detail.leads_to) ? "  ›" : "";
    details.table.rows.push_back({{{detail.name}, {detail.value + link}}, detail.leads_to});
  }
  if (description.site.valid()) {
    add_source(index.trace().definitions.sites[description.site], details);
  }
  return details;
}

}  // namespace landfall::query
