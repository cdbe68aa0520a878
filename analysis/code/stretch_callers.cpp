#include "analysis/code/stretch_callers.hpp"

#include <map>
#include <tuple>

namespace landfall::analysis {
namespace {

using namespace model;

class CallerFinder {
 public:
  CallerFinder(const Definitions& definitions, std::span<const StretchRow> stretches)
      : definitions_(definitions),
        has_begun_(definitions.paths.size()),
        has_ended_(definitions.paths.size()) {
    std::vector<bool> is_counted(definitions.paths.size());
    for (const StretchRow& stretch : stretches) {
      mark_frames_left(stretch.from.path, stretch.to.path, has_ended_);
      mark_frames_left(stretch.to.path, stretch.from.path, has_begun_);
      for (PathId path : {stretch.from.path, stretch.to.path}) {
        for (; path.valid() && !is_counted[path.index()]; path = parent(path)) {
          is_counted[path.index()] = true;
          ++places_[invocation_of(path)];
          has_whole_paths_ |= parent(path).valid();
        }
      }
    }
  }

  PathId callers_between(PathId from, PathId to) const {
    from = without_bindings(from);
    to = without_bindings(to);
    PathId parting = definitions_.common_path(from, to);
    const PathId before = child_towards(parting, from);
    const PathId after = child_towards(parting, to);
    if (before.valid() && after.valid() && invocation_of(before) == invocation_of(after)) {
      if (position_of(before) < position_of(after)) {
        return before;
      }
      parting = before;
    }
    PathId path = parting;
    while (path.valid() && parent(path).valid() && (path == parting || may_have_been_left(path))) {
      path = parent(path);
    }
    // Of a trace that has only each call's caller, nothing says that the function is the outermost.
    return path.valid() && has_whole_paths_ && site(path).kind != SiteKind::cut ? path : PathId();
  }

 private:
  /// One function, as one path calls it. Each address without a symbol is a function of its own.
  using Invocation = std::tuple<PathId, std::string_view, std::string_view, SiteId>;

  PathId parent(PathId path) const { return definitions_.paths[path].parent; }
  const Site& site(PathId path) const { return definitions_.sites[definitions_.paths[path].site]; }

  Invocation invocation_of(PathId path) const {
    const Site& place = site(path);
    return {parent(path), place.function, place.module,
            place.function.empty() ? definitions_.paths[path].site : SiteId()};
  }

  /// Marks the frames of `path` whose functions are surely not running at `other`.
  void mark_frames_left(PathId path, PathId other, std::vector<bool>& marks) const {
    if (!path.valid() || !other.valid()) {
      return;
    }
    const PathId parting = definitions_.common_path(path, other);
    const PathId theirs = child_towards(parting, other);
    for (; path != parting; path = parent(path)) {
      if (parent(path) != parting || !theirs.valid() ||
          invocation_of(path) != invocation_of(theirs)) {
        marks[path.index()] = true;
      }
    }
  }

  /// Whether the function can have returned and been called again between two calls from `place`.
  bool may_have_been_left(PathId place) const {
    return places_.at(invocation_of(place)) == 1 ||
           (has_begun_[place.index()] && has_ended_[place.index()]);
  }

  std::pair<std::uint32_t, std::uint64_t> position_of(PathId path) const {
    return {site(path).line, site(path).offset};
  }

  PathId without_bindings(PathId path) const {
    while (path.valid() && site(path).kind == SiteKind::binding) {
      path = parent(path);
    }
    return path;
  }

  /// Invalid if `path` is `ancestor`.
  PathId child_towards(PathId ancestor, PathId path) const {
    while (path.valid() && parent(path) != ancestor) {
      path = parent(path);
    }
    return path;
  }

  const Definitions& definitions_;
  std::map<Invocation, std::size_t> places_;  ///< From how many places in it MPI is reached.
  // By path: whether its function's first, or last, MPI call has ever been from that place.
  std::vector<bool> has_begun_;
  std::vector<bool> has_ended_;
  bool has_whole_paths_ = false;
};

}  // namespace

void find_callers(const Definitions& definitions, std::span<StretchRow> stretches) {
  const CallerFinder tree(definitions, stretches);
  for (StretchRow& stretch : stretches) {
    stretch.callers = tree.callers_between(stretch.from.path, stretch.to.path);
  }
}

}  // namespace landfall::analysis
