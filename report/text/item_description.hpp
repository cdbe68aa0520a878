// An item in words, for tooltips and the details of a selection. All of it is plain text.
#pragma once

#include <string>
#include <vector>

#include "scene/item.hpp"

namespace landfall::report {

struct Detail {
  std::string name;
  std::string value;
  scene::Item leads_to;
  bool in_brief = true;  ///< Whether a tooltip has it too.
  model::SiteId site;    ///< For a frame of a path.
};

struct Description {
  std::string title;  ///< Empty for nothing.
  std::vector<Detail> details;
  model::SiteId site;  ///< The source line to show, if there is one.
};

Description describe(const scene::TraceIndex& index, const scene::Item& item);

/// "MPI_Barrier (halo.c:58)"
std::string name_of(const scene::TraceIndex& index, model::CallRef call);
/// "inside MPI_Barrier (halo.c:58)", "outside MPI" or "unknown": where a request completed.
std::string place_of_completion(const scene::TraceIndex& index, model::RequestRef request);
/// How its record ends; empty for another tool's trace.
std::string_view ending_of(const model::Process& process);

}  // namespace landfall::report
