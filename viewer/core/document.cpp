#include "viewer/core/document.hpp"

#include <filesystem>

namespace landfall::viewer {

Document::Document(Source from, std::shared_ptr<query::Session> its_session,
                   query::GetOutline request, const model::Progress& progress)
    : source(std::move(from)),
      session(std::move(its_session)),
      outline(session->ask(request, progress)) {}

std::string Document::name() const {
  const auto path = std::filesystem::path(source.path).lexically_normal();
  const bool is_nameless = !path.has_filename() || path.filename() == "traces.otf2";
  const auto folder = is_nameless && path.has_parent_path() ? path.parent_path() : path;
  return Source{.path = folder.filename(), .host = source.host}.name();
}

}  // namespace landfall::viewer
