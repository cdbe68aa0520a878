// One open run: where to put questions about it, and what is known without asking. It never
// changes, so threads may share it.
#pragma once

#include <memory>
#include <string>

#include "query/session.hpp"

namespace landfall::viewer {

using query::Source;

struct Document {
  /// Reads the trace or its index, unless `session` has. Failures throw, naming the file and the
  /// cause.
  Document(Source from, std::shared_ptr<query::Session> its_session, query::GetOutline request,
           const model::Progress& progress = {});

  /// The trace's folder, or its file where that has a name of its own, after its host.
  std::string name() const;

  Source source;
  std::shared_ptr<query::Session> session;
  query::Outline outline;
};

using DocumentPtr = std::shared_ptr<const Document>;

}  // namespace landfall::viewer
