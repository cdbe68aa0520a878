#include "formats/otf2/read/definitions/contexts.hpp"

#include <map>
#include <string_view>
#include <unordered_map>
#include <vector>

namespace landfall::formats::otf2 {
namespace {

using namespace model;

/// What the properties of one of Landfall's contexts say.
struct Description {
  OTF2_StringRef function = OTF2_UNDEFINED_STRING;
  OTF2_StringRef module = OTF2_UNDEFINED_STRING;
  std::uint64_t offset = 0;
  SiteKind kind = SiteKind::native;
};

using Descriptions = std::unordered_map<OTF2_CallingContextRef, Description>;

SiteKind kind_named(std::string_view name) {
  static const std::map<std::string_view, SiteKind> kinds{{frame_kind::inlined, SiteKind::inlined},
                                                          {frame_kind::python, SiteKind::python},
                                                          {frame_kind::binding, SiteKind::binding},
                                                          {frame_kind::cut, SiteKind::cut}};
  const SiteKind* kind = find_in(kinds, name);
  return kind != nullptr ? *kind : SiteKind::native;
}

Descriptions describe(const GlobalDefinitions& all) {
  Descriptions described;
  for (const GlobalDefinitions::Property& property : all.calling_context_properties) {
    const std::string& name = all.strings[property.name];
    const bool is_string = property.type == OTF2_TYPE_STRING;
    if (name == site_property::function && is_string) {
      described[property.owner].function = property.value.stringRef;
    } else if (name == site_property::module && is_string) {
      described[property.owner].module = property.value.stringRef;
    } else if (name == site_property::frame_kind && is_string) {
      described[property.owner].kind = kind_named(all.strings[property.value.stringRef]);
    } else if (name == site_property::offset && property.type == OTF2_TYPE_UINT64) {
      described[property.owner].offset = property.value.uint64;
    }
  }
  return described;
}

Site site_at(const GlobalDefinitions& all, OTF2_SourceCodeLocationRef ref) {
  const GlobalDefinitions::SourceLine* line = find_in(all.source_lines, ref);
  return line != nullptr ? Site{.file = all.text(line->file), .line = line->line} : Site{};
}

/// Landfall's contexts have a description. Other tools' are known by their regions.
Site site_of(const GlobalDefinitions& all, const GlobalDefinitions::CallingContext& context,
             const Description* description) {
  Site site = site_at(all, context.line);
  site.line = site.file.empty() ? 0 : site.line;
  if (description != nullptr) {
    site.function = all.text(description->function);
    site.module = all.text(description->module);
    site.offset = description->offset;
    site.kind = description->kind;
  } else {
    const GlobalDefinitions::Region* region = find_in(all.regions, context.region);
    site.function = region != nullptr ? all.text(region->name) : "";
    site.kind = site.file.empty() ? SiteKind::region : SiteKind::native;
  }
  const bool says_nothing = site.function.empty() && site.file.empty() && description == nullptr;
  return says_nothing || site.kind == SiteKind::cut ? Site{.kind = SiteKind::cut} : site;
}

}  // namespace

void add_contexts(const GlobalDefinitions& all, Catalog& catalog, PathInterner& paths) {
  const Descriptions described = describe(all);
  std::unordered_map<OTF2_CallingContextRef, PathId> known;  // Invalid while in `chain`.
  std::vector<OTF2_CallingContextRef> chain;
  for (const auto& [ref, context] : all.calling_contexts) {
    OTF2_CallingContextRef outer = ref;
    while (all.calling_contexts.contains(outer) && known.try_emplace(outer).second) {
      chain.push_back(outer);
      outer = all.calling_contexts.at(outer).parent;
    }
    PathId path = known.contains(outer) ? known.at(outer) : PathId();
    if (!path.valid() && outer != OTF2_UNDEFINED_CALLING_CONTEXT) {
      path = paths.path(PathId(), paths.site({.kind = SiteKind::cut}));
    }
    for (; !chain.empty(); chain.pop_back()) {
      const OTF2_CallingContextRef inner = chain.back();
      const Site site = site_of(all, all.calling_contexts.at(inner), find_in(described, inner));
      path = known[inner] = paths.path(path, paths.site(site));
    }
    catalog.contexts.set(ref, {context.region, context.parent, path});
  }
  // Where there are calling contexts, the source lines are theirs.
  if (all.calling_contexts.empty()) {
    for (const auto& [ref, line] : all.source_lines) {
      catalog.source_lines.set(ref, paths.path(PathId(), paths.site(site_at(all, ref))));
    }
  }
}

}  // namespace landfall::formats::otf2
