#include "analysis/code/telling_frames.hpp"

#include <algorithm>
#include <set>
#include <tuple>

#include "analysis/thresholds.hpp"
#include "model/function_names.hpp"

namespace landfall::analysis {
namespace {

using namespace model;

constexpr std::size_t most_frames = 3;

bool is_frame(const Site& site) {
  return site.kind != SiteKind::binding && site.kind != SiteKind::cut;
}

bool holds(const std::string& text, std::string_view part) {
  return text.find(part) != std::string::npos;
}

bool is_users(const Site& site) {
  return !site.file.empty() && site.code == CodeKind::own && is_readable(site);
}

}  // namespace

bool is_glue(const Site& site) {
  return !is_frame(site) || site.code == CodeKind::openmp || site.function.starts_with("__pyx_") ||
         site.function.starts_with("__Pyx_") || site.function.starts_with("std::") ||
         holds(site.file, "/include/c++/") || site.file.starts_with("<frozen ");
}

bool is_readable(const Site& site) {
  return !is_glue(site) && !(site.function.empty() && site.file.empty());
}

SiteId users_frame(const Definitions& definitions, PathId path) {
  SiteId native;
  for (; path.valid(); path = definitions.paths[path].parent) {
    const SiteId id = definitions.paths[path].site;
    const Site& site = definitions.sites[id];
    if (site.kind == SiteKind::python && is_users(site)) {
      return id;
    }
    if (!native.valid() && is_users(site)) {
      native = id;
    }
  }
  return native;
}

TellingFrames::TellingFrames(const Definitions& definitions) : definitions_(definitions) {
  std::map<std::tuple<std::uint64_t, std::string, std::string_view>, Label> known;
  for (const Site& site : definitions.sites) {
    const bool by_address = site.function.empty() && site.file.empty();
    const auto entry =
        known.try_emplace({by_address ? site.offset : site.line, short_function_name(site.function),
                           by_address ? site.module : site.file},
                          static_cast<Label>(known.size()));
    labels_.push_back(entry.first->second);
  }
  for (const PathId path : definitions.paths.ids()) {
    all_.outer.push_back(path);
  }
}

TellingFrames::Ending& TellingFrames::divided(Ending& ending) const {
  for (const PathId id : std::exchange(ending.outer, {})) {
    const Path& path = definitions_.paths[id];
    if (is_frame(definitions_.sites[path.site])) {
      Ending& longer = ending.longer[labels_[path.site]];
      if (path.parent.valid()) {
        longer.outer.push_back(path.parent);
      }
    }
  }
  return ending;
}

std::vector<TellingFrames::Frame> TellingFrames::frames_from_inside(PathId path) const {
  std::vector<SiteId> sites = definitions_.frames(path);
  std::ranges::reverse(sites);
  std::vector<Frame> frames;
  const std::lock_guard lock(mutex_);
  Ending* ending = &all_;
  for (const SiteId site : sites) {
    frames.push_back({site});
    // Once only one path is left in the trie, no frame further out tells it from another.
    if (ending != nullptr && (ending->outer.size() > 1 || !ending->longer.empty())) {
      std::map<Label, Ending>& longer = divided(*ending).longer;
      frames.back().rivals = longer.size();
      const auto next = longer.find(labels_[site]);
      ending = next != longer.end() ? &next->second : nullptr;
    }
  }
  return frames;
}

std::vector<SiteId> TellingFrames::of(PathId path) const {
  const std::vector<Frame> frames = frames_from_inside(path);
  if (frames.empty()) {
    const SiteId binding = definitions_.caller(path);
    return binding.valid() ? std::vector{binding} : std::vector<SiteId>();
  }
  const auto readable = [&](std::size_t at) {
    return is_readable(definitions_.sites[frames[at].site]);
  };

  // Positions count from the inside. If a frame tells paths apart but is not readable, its nearest
  // readable caller is shown instead.
  std::vector<std::size_t> telling;
  std::size_t callers = 1;
  std::size_t nameless = 0;
  bool tells = true;
  for (std::size_t at = 0; at < frames.size(); ++at) {
    tells = tells || frames[at].rivals > 1;
    callers += telling.empty() ? 0 : frames[at].rivals - 1;
    nameless = frames[at].rivals > 1 && !readable(at) ? at : nameless;
    if (tells && readable(at)) {
      telling.push_back(at);
      tells = false;
    }
  }
  if (telling.empty()) {
    telling.push_back(0);
  }
  // A function that calls MPI for several others is their wrapper, and says nothing about them.
  const bool in_wrapper = callers >= least_for_a_pattern;
  if (telling.size() == 1 && nameless > telling.front() &&
      (in_wrapper || !readable(telling.front()))) {
    telling.push_back(nameless);
  } else if (telling.size() > 1 && in_wrapper) {
    telling.erase(telling.begin());
  }

  std::set<std::size_t, std::greater<>> chosen;
  const auto choose = [&](std::size_t at) {
    const bool repeats = std::any_of(chosen.begin(), chosen.end(), [&](std::size_t other) {
      return labels_[frames[other].site] == labels_[frames[at].site];
    });
    if (!repeats && chosen.size() < most_frames) {
      chosen.insert(at);
    }
  };
  // The user's last line comes first, with the function by which it enters a library.
  const SiteId users = users_frame(definitions_, path);
  std::size_t entry = frames.size();
  for (std::size_t at = 0; users.valid() && at < frames.size(); ++at) {
    if (frames[at].site == users) {
      if (at >= telling.front()) {
        choose(at);
        choose(entry < at && entry >= telling.front() ? entry : at);
      }
      break;
    }
    entry = readable(at) ? at : entry;
  }
  std::for_each(telling.rbegin(), telling.rend(), choose);

  std::vector<SiteId> sites;
  sites.reserve(chosen.size());
  for (const std::size_t at : chosen) {
    sites.push_back(frames[at].site);
  }
  return sites;
}

}  // namespace landfall::analysis
