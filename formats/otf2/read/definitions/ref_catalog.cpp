#include "formats/otf2/read/definitions/ref_catalog.hpp"

#include <strings.h>

#include <algorithm>
#include <array>
#include <filesystem>
#include <map>
#include <set>
#include <string_view>
#include <unordered_map>

#include "formats/otf2/extensions.hpp"
#include "formats/otf2/read/definitions/contexts.hpp"
#include "formats/symbols/demangled.hpp"
#include "model/numbered_names.hpp"

namespace landfall::formats::otf2 {
namespace {

using namespace model;

/// The region that `name` stands for. If the tool marks MPI's functions by paradigm, that
/// decides; otherwise the name does.
Region region_named(const std::string& name, OTF2_Paradigm paradigm, bool marks_mpi) {
  // TAU writes "MPI_Send()", and tools that see the profiling interface "PMPI_Send".
  const std::size_t start = name.starts_with("PMPI_") ? 1 : 0;
  std::string function = name.substr(start, name.find_first_of("( ") - start);
  const CallRole role = role_of(function);
  // A Fortran module "mpi_tools" gives its routines names that merely begin like MPI's.
  const bool named_as_mpi = function.starts_with("MPI_") || role != CallRole::other;
  if (role != CallRole::not_mpi && (marks_mpi ? paradigm == OTF2_PARADIGM_MPI : named_as_mpi)) {
    return {std::move(function), role};
  }
  return {symbols::demangled(name), CallRole::not_mpi};
}

EpochEdge epoch_edge_of(const std::string& function) {
  static const std::map<std::string, EpochEdge> edges{{"win_post", EpochEdge::opens_exposure},
                                                      {"win_start", EpochEdge::opens_access},
                                                      {"win_complete", EpochEdge::closes_access},
                                                      {"win_wait", EpochEdge::closes_exposure},
                                                      {"win_test", EpochEdge::closes_exposure}};
  const EpochEdge* edge = find_in(edges, plain_name(function));
  return edge != nullptr ? *edge : EpochEdge::none;
}

RangeSource source_of(const GlobalDefinitions& all, const GlobalDefinitions::Region& region) {
  if (const std::string_view text = all.strings[region.description];
      text.starts_with(range_description)) {
    const auto* name = std::ranges::find(range_source_names,
                                         text.substr(std::string_view(range_description).size()));
    if (name != range_source_names.end()) {
      return static_cast<RangeSource>(name - range_source_names.begin());
    }
  }
  return region.paradigm == OTF2_PARADIGM_KOKKOS   ? RangeSource::kokkos
         : region.paradigm == OTF2_PARADIGM_OPENMP ? RangeSource::openmp
                                                   : RangeSource::none;
}

/// The operation of a POSIX or stdio function. Its role is checked too, since the program may have
/// a function of the same name.
std::optional<FileOperation> operation_of(const GlobalDefinitions& all,
                                          const GlobalDefinitions::Region& region) {
  return region.role == OTF2_REGION_ROLE_FILE_IO || region.role == OTF2_REGION_ROLE_FILE_IO_METADATA
             ? file_operation_of(all.strings[region.name])
             : std::nullopt;
}

void add_regions(const GlobalDefinitions& all, RefCatalog& catalog,
                 Column<RegionId, Region>& regions) {
  const bool marks_mpi = std::any_of(all.regions.begin(), all.regions.end(), [](const auto& entry) {
    return entry.second.paradigm == OTF2_PARADIGM_MPI;
  });
  // When a program has very many numbered ranges, the tracer stops naming each and writes '#' for
  // the number. Those that it did name are then merged into that one range too.
  std::set<std::pair<RangeSource, std::string>> families;
  for (const auto& [ref, defined] : all.regions) {
    if (all.strings[defined.name].find('#') != std::string::npos) {
      families.emplace(source_of(all, defined), all.text(defined.name));
    }
  }
  const auto region_of = [&](const GlobalDefinitions::Region& defined) -> Region {
    const std::string name = all.text(defined.name);
    const RangeSource source = source_of(all, defined);
    if (source == RangeSource::none) {
      return region_named(name, defined.paradigm, marks_mpi);
    }
    return {families.contains({source, family_of(name)}) ? family_of(name) : name,
            CallRole::not_mpi, source};
  };
  std::array<std::unordered_map<std::string, RegionId>, range_source_names.size()> by_name;
  std::vector<std::pair<OTF2_RegionRef, RegionId>> ids;
  const auto add = [&](const Region& region) {
    RegionId& id = by_name[static_cast<std::size_t>(region.source)][region.name];
    if (!id.valid()) {
      id = regions.add(region);
    } else if (region.role != CallRole::not_mpi) {
      regions[id].role = region.role;
    }
    return id;
  };
  for (const auto& [ref, defined] : all.regions) {
    ids.emplace_back(ref, add(region_of(defined)));
  }
  for (const auto& [ref, id] : ids) {
    const Region& region = regions[id];
    constexpr std::string_view request_free = "MPI_Request_free";
    const bool frees =
        strncasecmp(region.name.c_str(), request_free.data(), request_free.size()) == 0;
    catalog.regions.set(ref, {id, region.role, frees, false, epoch_edge_of(region.name),
                              region.source, operation_of(all, all.regions.at(ref))});
    catalog.has_mpi_calls |= region.role != CallRole::not_mpi;
  }
  catalog.unnamed_call = {add({"(unnamed MPI call)", CallRole::other}), CallRole::other};
}

void add_files(const GlobalDefinitions& all, RefCatalog& catalog, Column<FileId, File>& files) {
  std::map<OTF2_IoFileRef, FileId> ids;
  std::map<std::string, FileId> without_file;  // Such as the standard output.
  for (const auto& [ref, handle] : all.file_handles) {
    const OTF2_StringRef* paradigm = find_in(all.io_paradigms, handle.paradigm);
    if (paradigm == nullptr ||
        (all.strings[*paradigm] != "POSIX" && all.strings[*paradigm] != "ISOC")) {
      continue;
    }
    const OTF2_StringRef* path = find_in(all.files, handle.file);
    const std::string name =
        std::filesystem::path(all.text(path != nullptr ? *path : handle.name)).filename();
    FileId& id = path != nullptr ? ids[handle.file] : without_file[name];
    if (!id.valid()) {
      id = files.add({name.empty() ? "(unnamed file)" : name});
    }
    catalog.files.set(ref, id);
  }
  for (const GlobalDefinitions::Property& property : all.file_properties) {
    if (const FileId* id = find_in(ids, property.owner);
        id != nullptr && property.type == OTF2_TYPE_UINT64 &&
        all.strings[property.name] == file_size_property) {
      files[*id].size = property.value.uint64;
    }
  }
}

/// Which of `known` each of the archive's attributes or parameters is, going by its name.
template <class Meaning>
RefMap<std::optional<Meaning>> meanings(const GlobalDefinitions& all,
                                        const std::map<std::uint32_t, OTF2_StringRef>& names,
                                        const auto& known) {
  RefMap<std::optional<Meaning>> result;
  for (const auto& [ref, name] : names) {
    for (const auto& definition : known) {
      if (all.strings[name] == definition.name) {
        result.set(ref, definition.id);
      }
    }
  }
  return result;
}

void add_extensions(const GlobalDefinitions& all, RefCatalog& catalog) {
  catalog.attributes = meanings<Attribute>(all, all.attributes, attribute_definitions);
  catalog.marks_in_place = std::ranges::any_of(all.attributes, [&](const auto& entry) {
    return all.strings[entry.second] == attribute::in_place;
  });
  catalog.parameters = meanings<Parameter>(all, all.parameters, parameter_definitions);
  for (const auto& [ref, member] : all.first_metric_members) {
    const OTF2_StringRef* name = find_in(all.metric_members, member);
    if (name != nullptr && all.strings[*name] == metric::cpu_time) {
      catalog.cpu_metric = ref;
    }
  }
}

}  // namespace

RefCatalog make_catalog(const GlobalDefinitions& all, Definitions& definitions, PathInterner& paths,
                        const shards::Exchange& exchange) {
  RefCatalog catalog;
  add_regions(all, catalog, definitions.regions);
  add_files(all, catalog, definitions.files);
  add_contexts(all, catalog, definitions, paths, exchange);
  catalog.sample_intervals = sample_intervals(all);
  catalog.defined_paths = definitions.paths.size();
  add_extensions(all, catalog);
  return catalog;
}

}  // namespace landfall::formats::otf2
