#include "viewer/core/document.hpp"

#include "formats/load.hpp"

namespace landfall::viewer {

Document::Document(Source from, model::Trace loaded, const model::Progress& progress)
    : source(std::move(from)),
      trace(std::move(loaded)),
      analysis(analysis::analyse(trace, progress)),
      statistics(
          analysis::gather_statistics(trace, analysis.matching, analysis.split, {}, progress)),
      index(trace, analysis, progress) {}

std::string Document::name() const {
  const std::filesystem::path path = source.path.lexically_normal();
  const bool is_nameless = !path.has_filename() || path.filename() == "traces.otf2";
  return (is_nameless && path.has_parent_path() ? path.parent_path() : path).filename();
}

DocumentPtr open_document(const Source& source, const model::Progress& progress) {
  return std::make_shared<Document>(
      source, formats::load_trace(source.path, source.selection, progress), progress);
}

}  // namespace landfall::viewer
