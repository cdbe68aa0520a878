#include "model/definitions.hpp"

#include <fmt/format.h>

#include <algorithm>

namespace landfall::model {
namespace {

std::string_view base_name(std::string_view path) {
  return path.substr(path.rfind('/') + 1);
}

}  // namespace

std::string Site::place() const {
  if (!file.empty()) {
    return fmt::format("{}:{}", base_name(file), line);
  }
  return module.empty() && offset == 0 ? "" : fmt::format("{}+{:#x}", base_name(module), offset);
}

bool Site::is_in_system_header() const {
  return file.starts_with("/usr/include/") || file.find("/include/c++/") != std::string::npos ||
         file.find("/lib/gcc/") != std::string::npos;
}

std::string Site::label() const {
  const std::string where = place();
  return function.empty() || where.empty() ? function + where
                                           : fmt::format("{} ({})", function, where);
}

SiteId Definitions::caller(PathId path) const {
  if (!path.valid()) {
    return {};
  }
  const SiteId site = paths[path].site;
  const SiteKind kind = sites[site].kind;
  return kind == SiteKind::region || kind == SiteKind::cut ? SiteId() : site;
}

std::vector<SiteId> Definitions::frames(PathId path) const {
  std::vector<SiteId> result;
  for (; path.valid(); path = paths[path].parent) {
    const SiteId site = paths[path].site;
    if (sites[site].kind != SiteKind::binding && sites[site].kind != SiteKind::cut) {
      result.push_back(site);
    }
  }
  std::reverse(result.begin(), result.end());
  return result;
}

bool Definitions::is_cut(PathId path) const {
  while (path.valid() && paths[path].parent.valid()) {
    path = paths[path].parent;
  }
  return path.valid() && sites[paths[path].site].kind == SiteKind::cut;
}

bool Definitions::is_in_python(PathId path) const {
  return std::ranges::any_of(frames(path),
                             [this](SiteId id) { return sites[id].kind == SiteKind::python; });
}

PathId Definitions::common_path(PathId a, PathId b) const {
  while (a != b && a.valid() && b.valid()) {
    PathId& later = a > b ? a : b;
    later = paths[later].parent;
  }
  return a == b ? a : PathId();
}

std::vector<Rank> Definitions::members_of(CommunicatorId id) const {
  std::vector<Rank> members;
  for (const GroupId group : {communicators[id].group, communicators[id].other_group}) {
    if (group.valid()) {
      members.insert(members.end(), groups[group].begin(), groups[group].end());
    }
  }
  return members;
}

bool Definitions::has_windows() const {
  return std::ranges::any_of(
      communicators, [](const Communicator& one) { return one.kind == ContextKind::window; });
}

std::string Definitions::communicator_label(CommunicatorId id) const {
  if (!id.valid()) {
    return "an unknown communicator";
  }
  const std::string& name = communicators[id].name;
  if (communicators[id].kind == ContextKind::file) {
    return "file " + name;
  }
  return name.empty() ? fmt::format("communicator {}", id.index()) : name;
}

}  // namespace landfall::model
