#include "formats/otf2/read/definitions/contexts.hpp"

#include <map>
#include <string_view>
#include <unordered_map>
#include <vector>

#include "formats/otf2/bindings.hpp"
#include "formats/otf2/read/definitions/late_names.hpp"
#include "formats/symbols/build_id.hpp"
#include "formats/symbols/demangled.hpp"

namespace landfall::formats::otf2 {
namespace {

using namespace model;

/// Score-P's properties of an unwound frame.
constexpr std::string_view scorep_module = "EXECUTABLE/SHARED OBJECT";
constexpr std::string_view scorep_offset = "INSTRUCTION OFFSET";

/// What the properties of a context say.
struct Description {
  bool is_landfalls = false;
  OTF2_StringRef function = OTF2_UNDEFINED_STRING;
  OTF2_StringRef module = OTF2_UNDEFINED_STRING;
  OTF2_StringRef frame_kind = OTF2_UNDEFINED_STRING;
  OTF2_StringRef build_id = OTF2_UNDEFINED_STRING;
  OTF2_StringRef searched = OTF2_UNDEFINED_STRING;
  OTF2_StringRef call = OTF2_UNDEFINED_STRING;
  std::uint64_t offset = 0;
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
  static const std::map<std::string_view, OTF2_StringRef Description::*> texts{
      {site_property::function, &Description::function},
      {site_property::module, &Description::module},
      {site_property::frame_kind, &Description::frame_kind},
      {site_property::build_id, &Description::build_id},
      {site_property::searched, &Description::searched},
      {site_property::call, &Description::call},
      {scorep_module, &Description::module}};
  Descriptions described;
  for (const GlobalDefinitions::Property& property : all.calling_context_properties) {
    const std::string& name = all.strings[property.name];
    if (const auto* text = find_in(texts, name);
        text != nullptr && property.type == OTF2_TYPE_STRING) {
      described[property.owner].** text = property.value.stringRef;
    } else if ((name == site_property::offset || name == scorep_offset) &&
               property.type == OTF2_TYPE_UINT64) {
      described[property.owner].offset = property.value.uint64;
    } else {
      continue;
    }
    described[property.owner].is_landfalls |= name != scorep_module && name != scorep_offset;
  }
  return described;
}

Site site_at(const GlobalDefinitions& all, OTF2_SourceCodeLocationRef ref) {
  const GlobalDefinitions::SourceLine* line = find_in(all.source_lines, ref);
  return line != nullptr ? Site{.file = all.text(line->file), .line = line->line} : Site{};
}

/// Names another tool's calling context after its region. An unwound context is a machine frame,
/// and any other is a region that the tool has instrumented.
void describe_foreign(const GlobalDefinitions& all, OTF2_RegionRef ref,
                      const Description& description, Site& site) {
  const GlobalDefinitions::Region* region = find_in(all.regions, ref);
  const bool is_unwound = region != nullptr && region->paradigm == OTF2_PARADIGM_SAMPLING;
  site.function = region != nullptr ? symbols::demangled(all.text(region->name)) : "";
  site.kind = is_unwound || !site.file.empty() ? SiteKind::native : SiteKind::region;
  if (site.function.empty() && site.file.empty()) {
    site.kind = SiteKind::cut;
  } else if (is_unwound) {
    site.module = all.text(description.module);
    site.offset = description.offset;
    // Score-P's name for code without a symbol goes on with addresses, which differ among ranks.
    if (site.function.starts_with("UNKNOWN@[")) {
      site.function = site.module.empty() ? "UNKNOWN" : "";
    }
  }
}

Site site_of(const GlobalDefinitions& all, const GlobalDefinitions::CallingContext& context,
             const Description& description) {
  Site site = site_at(all, context.line);
  site.line = site.file.empty() ? 0 : site.line;
  if (description.is_landfalls) {
    site.function = all.text(description.function);
    site.module = all.text(description.module);
    site.offset = description.offset;
    site.kind = kind_named(all.strings[description.frame_kind]);
    if (all.strings[description.searched] != searched::debug_information &&
        symbols::is_hex_build_id(all.strings[description.build_id])) {
      site.build_id = all.strings[description.build_id];
    }
  } else {
    describe_foreign(all, context.region, description, site);
  }
  return site.kind == SiteKind::cut ? Site{.kind = SiteKind::cut} : site;
}

/// Whether a debug file could say more of the site than the archive does.
bool is_bare(const GlobalDefinitions& all, const Site& site, const Description& description) {
  return description.is_landfalls && site.file.empty() && !site.module.empty() &&
         (site.kind == SiteKind::native || site.kind == SiteKind::binding) &&
         all.strings[description.searched] != searched::debug_information;
}

std::map<ModuleBuild, BareAddresses> bare_addresses(const GlobalDefinitions& all,
                                                    const Descriptions& described) {
  std::map<ModuleBuild, BareAddresses> modules;
  for (const auto& [ref, description] : described) {
    const GlobalDefinitions::CallingContext* context = find_in(all.calling_contexts, ref);
    if (context == nullptr || context->line != OTF2_UNDEFINED_SOURCE_CODE_LOCATION) {
      continue;
    }
    if (const Site site = site_of(all, *context, description); is_bare(all, site, description)) {
      BareAddresses& addresses = modules[{site.module, site.build_id}];
      addresses.offsets.insert(site.offset);
      (site.function.empty() ? addresses.some_lack_a_function : addresses.some_have_a_function) =
          true;
      addresses.file_was_lost |= all.strings[description.searched] == searched::no_file;
    }
  }
  return modules;
}

/// Appends `site` to `path`. If a debug file has named the site, it appends those frames, inlined
/// ones included.
PathId with_site(PathId path, Site site, const LateNames& late, PathInterner& paths) {
  const LateNames::Module* module =
      site.build_id.empty() ? nullptr : find_in(late.modules, {site.module, site.build_id});
  const auto* lines = module != nullptr ? find_in(module->lines, site.offset) : nullptr;
  if (lines == nullptr) {
    return paths.path(path, paths.site(site));
  }
  if (module->had_debug_information) {
    site.build_id.clear();
  }
  for (const symbols::SourceLine& line : *lines) {
    if (!line.function.empty() || &line != &lines->front()) {
      site.function = line.function;
    }
    site.file = line.file;
    site.line = line.line;
    path = paths.path(path, paths.site(site));
    site.kind = site.kind == SiteKind::binding ? site.kind : SiteKind::inlined;
  }
  return path;
}

/// Marks the innermost frames of a call of `function` as language bindings, where only the names
/// from debug files show that they are.
PathId with_bindings(PathId path, const std::string& function, const Definitions& definitions,
                     PathInterner& paths) {
  std::vector<PathId> outwards;
  std::vector<FrameNames> names;
  for (PathId id = path; id.valid(); id = definitions.paths[id].parent) {
    const Site& site = definitions.sites[definitions.paths[id].site];
    if (site.kind == SiteKind::python) {
      break;
    }
    outwards.push_back(id);
    names.push_back({site.function, site.module});
  }
  outwards.resize(count_binding_frames(names, function));
  path = outwards.empty() ? path : definitions.paths[outwards.back()].parent;
  for (; !outwards.empty(); outwards.pop_back()) {
    Site site = definitions.sites[definitions.paths[outwards.back()].site];
    site.kind = SiteKind::binding;
    path = paths.path(path, paths.site(site));
  }
  return path;
}

}  // namespace

void add_contexts(const GlobalDefinitions& all, RefCatalog& catalog, const Definitions& definitions,
                  PathInterner& paths, const shards::Exchange& exchange) {
  const Descriptions described = describe(all);
  const auto description_of = [&described](OTF2_CallingContextRef ref) {
    return described.contains(ref) ? described.at(ref) : Description();
  };
  const LateNames late = find_late_names(bare_addresses(all, described), exchange);
  catalog.warnings = late.warnings;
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
      const Site site = site_of(all, all.calling_contexts.at(inner), description_of(inner));
      path = known[inner] = with_site(path, site, late, paths);
    }
    if (const std::string& call = all.strings[description_of(ref).call];
        !call.empty() && !late.modules.empty()) {
      path = with_bindings(path, call, definitions, paths);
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
