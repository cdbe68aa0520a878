#include "runs/load.hpp"

#include <fstream>
#include <string_view>
#include <system_error>
#include <utility>

#include "query/session.hpp"
#include "report/json/json.hpp"
#include "runs/read_summary.hpp"

namespace landfall::runs {
namespace {

LoadedRun with_summary(Document document) {
  return {read_summary(document), std::move(document)};
}

LoadedRun load_file(const std::filesystem::path& file, const Wanted& wanted) {
  return with_summary(Document::of_file(file, wanted));
}

LoadedRun load_source(const query::Source& source, const Wanted& wanted,
                      const model::Progress& progress) {
  if (source.host.empty() && is_saved_summary(source.path)) {
    return load_file(source.path, wanted);
  }
  query::Printout json = query::open_session(source)->ask(query::Summarise{true}, progress);
  LoadedRun run = with_summary(Document::of_text(std::move(json.text), source.name(), wanted));
  run.summary.warnings = std::move(json.warnings);
  return run;
}

}  // namespace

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
  return load_file(file, members_of_summary()).summary;
}

Summary load_summary(const query::Source& source, const model::Progress& progress) {
  return load_source(source, members_of_summary(), progress).summary;
}

LoadedRun load_in_detail(const query::Source& source, const model::Progress& progress) {
  return load_source(source, members_in_detail(), progress);
}

LoadedRun summarise_in_detail(const analysis::AnalysedRun& run, const std::string& name) {
  std::string json;
  report::Output output(&json);
  report::write_summary_json(run, name, {}, output);
  return with_summary(Document::of_text(std::move(json), name, members_in_detail()));
}

}  // namespace landfall::runs
