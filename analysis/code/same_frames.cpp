#include "analysis/code/same_frames.hpp"

#include <map>
#include <tuple>
#include <unordered_map>

namespace landfall::analysis {

using namespace model;

Column<PathId, PathId> first_with_same_frames(const Definitions& definitions) {
  using Frame = std::tuple<std::uint64_t, std::string_view, std::string_view, std::string_view>;
  std::map<Frame, SiteId> sites;
  Column<SiteId, SiteId> same_site;
  for (const SiteId id : definitions.sites.ids()) {
    const Site& site = definitions.sites[id];
    const std::uint64_t position =
        site.function.empty() && site.file.empty() ? site.offset : site.line;
    same_site.push_back(
        sites.try_emplace({position, site.function, site.file, site.module}, id).first->second);
  }
  std::unordered_map<std::uint64_t, PathId> paths;
  Column<PathId, PathId> result;
  for (const PathId id : definitions.paths.ids()) {
    const Path& path = definitions.paths[id];
    const PathId parent = path.parent.valid() ? result[path.parent] : PathId();
    const std::uint64_t key = (std::uint64_t{parent.index()} << 32U) | same_site[path.site].index();
    result.push_back(definitions.sites[path.site].kind == SiteKind::binding && parent.valid()
                         ? parent
                         : paths.try_emplace(key, id).first->second);
  }
  return result;
}

}  // namespace landfall::analysis
