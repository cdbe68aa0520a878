#include "report/text/site_names.hpp"

#include <algorithm>
#include <span>

#include "model/function_names.hpp"

namespace landfall::report {
namespace {

using namespace model;
using analysis::CallSite;
using analysis::TellingFrames;

using Labeller = std::string (*)(const Site&);

/// An invalid site stands for frames that are left out.
std::string joined_labels(const Definitions& definitions, std::span<const SiteId> sites,
                          Labeller label) {
  std::string text;
  for (const SiteId site : sites) {
    text += text.empty() ? "" : " > ";
    text += site.valid() ? label(definitions.sites[site]) : "...";
  }
  return text;
}

bool makes_the_call(const Definitions& definitions, PathId path, SiteId site) {
  const std::vector<SiteId> frames = definitions.frames(path);
  return frames.empty() || frames.back() == site;
}

/// The frames that name the place, preceded by as many of their named callers as fit on a line.
std::vector<SiteId> with_outer_frames(const Definitions& definitions, PathId path,
                                      const std::vector<SiteId>& telling) {
  constexpr std::size_t most_frames = 4;
  std::vector<SiteId> outer = definitions.frames(path);
  outer.erase(std::find(outer.begin(), outer.end(), telling.front()), outer.end());
  std::erase_if(outer, [&](SiteId id) { return !analysis::is_readable(definitions.sites[id]); });
  if (const std::size_t room = most_frames - telling.size(); outer.size() > room) {
    outer.erase(outer.begin() + 1, outer.end() - static_cast<std::ptrdiff_t>(room - 1));
    outer.insert(outer.begin() + 1, SiteId());
  }
  outer.insert(outer.end(), telling.begin(), telling.end());
  return outer;
}

std::string place_of(const Definitions& definitions, PathId path, std::vector<SiteId> sites,
                     SiteDetail detail) {
  if (detail == SiteDetail::full) {
    sites = with_outer_frames(definitions, path, sites);
  }
  const bool stands_alone = detail != SiteDetail::named && sites.size() == 1 &&
                            makes_the_call(definitions, path, sites.front());
  return joined_labels(definitions, sites, stands_alone ? brief_label : frame_label);
}

std::string call_at(const Definitions& definitions, CallSite call, SiteId innermost,
                    const std::string& place) {
  const Site& site = definitions.sites[innermost];
  const char* relation = !makes_the_call(definitions, call.path, innermost) ? " under "
                         : site.file.empty() && !site.function.empty()      ? " in "
                                                                            : " at ";
  return definitions.regions[call.region].name + relation + place;
}

}  // namespace

std::string short_name(const Site& site) {
  return site.function.empty() ? site.place() : short_function_name(site.function);
}

std::string brief_label(const Site& site) {
  return site.file.empty() ? short_name(site) : site.place();
}

std::string frame_label(const Site& site) {
  return site.file.empty() || site.function.empty() ? short_name(site)
                                                    : short_name(site) + " (" + site.place() + ")";
}

std::string place_name(const TellingFrames& frames, PathId path, SiteDetail detail) {
  const std::vector<SiteId> sites = frames.of(path);
  return sites.empty() ? "" : place_of(frames.definitions(), path, sites, detail);
}

std::string stack_name(const Definitions& definitions, PathId path, Extent extent) {
  // Together they exceed the depth of ordinary programs, and fill about a dozen lines.
  constexpr std::ptrdiff_t outer_frames = 8;
  constexpr std::ptrdiff_t inner_frames = 32;
  const std::vector<SiteId> all = definitions.frames(path);
  std::vector<SiteId> shown;
  if (definitions.is_cut(path)) {
    shown.emplace_back();
  }
  std::copy_if(all.begin(), all.end(), std::back_inserter(shown),
               [&](SiteId id) { return analysis::is_readable(definitions.sites[id]); });
  if (shown.empty() || !shown.back().valid()) {
    shown = all;
  }
  if (extent == Extent::bounded && std::ssize(shown) > outer_frames + inner_frames) {
    shown.insert(shown.erase(shown.begin() + outer_frames, shown.end() - inner_frames), SiteId());
  }
  return joined_labels(definitions, shown, frame_label);
}

std::string describe(const TellingFrames& frames, CallSite site, SiteDetail detail) {
  const Definitions& definitions = frames.definitions();
  const std::vector<SiteId> sites = frames.of(site.path);
  return sites.empty() ? definitions.regions[site.region].name
                       : call_at(definitions, site, sites.back(),
                                 place_of(definitions, site.path, sites, detail));
}

std::vector<std::string> shorter_descriptions(const TellingFrames& frames, CallSite site) {
  const Definitions& definitions = frames.definitions();
  std::vector<std::string> descriptions;
  for (std::vector<SiteId> sites = frames.of(site.path); !sites.empty(); sites.pop_back()) {
    descriptions.push_back(
        call_at(definitions, site, sites.back(), joined_labels(definitions, sites, brief_label)));
  }
  return descriptions;
}

}  // namespace landfall::report
