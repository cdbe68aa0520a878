#include "viewer/core/document.hpp"

#include "analysis/steps/narrowing.hpp"
#include "formats/load.hpp"
#include "report/text/steps.hpp"

namespace landfall::viewer {

Document::Document(Source from, model::Trace loaded, const model::Progress& progress,
                   std::optional<analysis::Steps> steps)
    : source(std::move(from)),
      trace(std::move(loaded)),
      analysis(analysis::analyse(trace, progress, {}, std::move(steps))),
      statistics(
          analysis::gather_statistics(trace, analysis.matching, analysis.split, {}, progress)),
      index(trace, analysis, progress) {}

std::string Document::name() const {
  const std::filesystem::path path = source.path.lexically_normal();
  const bool is_nameless = !path.has_filename() || path.filename() == "traces.otf2";
  return (is_nameless && path.has_parent_path() ? path.parent_path() : path).filename();
}

const analysis::WaitChains& Document::chains() const {
  std::call_once(has_chains_,
                 [this] { chains_ = std::make_unique<analysis::WaitChains>(trace, analysis); });
  return *chains_;
}

DocumentPtr open_document(const Source& source, const model::Progress& progress) {
  const auto load = [&](const model::Selection& selection) {
    return formats::load_trace(source.path, selection, progress);
  };
  try {
    auto [trace, steps] = analysis::load_steps(load, source.selection, source.steps, progress);
    return std::make_shared<Document>(source, std::move(trace), progress, std::move(steps));
  } catch (const analysis::NoSuchSteps& error) {
    throw std::runtime_error(report::explain(error, source.steps, source.path));
  }
}

}  // namespace landfall::viewer
