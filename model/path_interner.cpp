#include "model/path_interner.hpp"

#include <fmt/format.h>

namespace landfall::model {
namespace {

/// The frame with the highest priority becomes Path::owner. Zero for one that never can.
int ownership_priority(const Site& site) {
  if (site.code != CodeKind::own) {
    return 0;
  }
  // A comprehension, a lambda or an outlined region is a part of the function that holds it.
  const bool is_a_part = (site.function.starts_with('<') && site.function != "<module>") ||
                         site.function.starts_with(".omp_");
  return site.function.empty() || is_a_part ? 1 : site.kind == SiteKind::python ? 3 : 2;
}

}  // namespace

SiteId PathInterner::site(const Site& site) {
  const std::uint64_t position = site.file.empty() ? site.offset : site.line;
  SiteId& id = sites_[fmt::format("{} {} {} {} {}{}{}", static_cast<int>(site.kind), position,
                                  site.function.size(), site.file.size(), site.function, site.file,
                                  site.module)];
  if (!id.valid()) {
    id = definitions_.sites.add(site);
    definitions_.sites[id].code = kind_of_code(site);
  }
  return id;
}

PathId PathInterner::path(PathId parent, SiteId site) {
  Column<PathId, Path>& paths = definitions_.paths;
  if (definitions_.sites[site].kind == SiteKind::cut) {
    parent = PathId();
  } else if (parent.valid() && paths[parent].depth >= deepest_path) {
    parent = path(PathId(), this->site({.kind = SiteKind::cut}));
  }
  PathId& id = paths_[(std::uint64_t{parent.index()} << 32U) | site.index()];
  if (!id.valid()) {
    const Path outer = parent.valid() ? paths[parent] : Path{.depth = 0};
    const Site& frame = definitions_.sites[site];
    const int rival =
        outer.owner.valid() ? ownership_priority(definitions_.innermost(outer.owner)) : 1;
    id = PathId(paths.size());
    paths.push_back({parent, site, outer.depth + 1,
                     ownership_priority(frame) >= rival ? id : outer.owner,
                     kind_of_stack(outer.is_in, frame.code)});
  }
  return id;
}

}  // namespace landfall::model
