#include "runs/load.hpp"

#include <fstream>
#include <string_view>
#include <system_error>
#include <utility>

#include "query/session.hpp"
#include "runs/read_summary.hpp"

namespace landfall::runs {

bool is_saved_summary(const std::filesystem::path& path) {
  using namespace std::string_view_literals;
  std::error_code ignored;
  const std::filesystem::file_status status = std::filesystem::status(path, ignored);
  if (!is_regular_file(status)) {
    return is_fifo(status);
  }
  if (path.extension() == ".json") {
    return true;
  }
  std::string head(64, '\0');
  std::ifstream(path, std::ios::binary).read(head.data(), std::ssize(head));
  // Blanks, and the other bytes of a byte order mark or of a character in UTF-16.
  const std::size_t first = head.find_first_not_of(" \t\r\n\xef\xbb\xbf\xfe\xff\0"sv);
  return first != std::string::npos && head[first] == '{';
}

Summary load_saved_summary(const std::filesystem::path& file) {
  Summary summary = read_summary(Document::of_file(file, members_of_summary()));
  summary.is_saved = true;
  return summary;
}

Summary load_summary(const query::Source& source, const model::Progress& progress) {
  if (source.host.empty() && is_saved_summary(source.path)) {
    return load_saved_summary(source.path);
  }
  query::Printout json = query::open_session(source)->ask(query::Summarise{true}, progress);
  Summary summary =
      read_summary(Document::of_text(std::move(json.text), source.name(), members_of_summary()));
  summary.warnings = std::move(json.warnings);
  return summary;
}

}  // namespace landfall::runs
