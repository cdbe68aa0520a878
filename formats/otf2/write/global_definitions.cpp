#include "formats/otf2/write/global_definitions.hpp"

#include <algorithm>
#include <numeric>
#include <set>

#include "formats/journal/job/job_folder.hpp"
#include "formats/otf2/file_names.hpp"
#include "formats/otf2/names.hpp"
#include "formats/otf2/write/fixed_definitions.hpp"
#include "formats/otf2/write/fixed_ids.hpp"
#include "model/call_role.hpp"

namespace landfall::formats::otf2::write {
namespace {

namespace fs = std::filesystem;
using journal::no_number;

static_assert(no_number == OTF2_UNDEFINED_COMM);

using Ranks = std::span<const RankResult>;

void write_clock(DefinitionWriter& out, Ranks ranks) {
  std::uint64_t first = 0;
  std::uint64_t last = 0;
  for (const RankResult& rank : ranks) {
    if (rank.first_ns != 0) {
      first = first == 0 ? rank.first_ns : std::min(first, rank.first_ns);
      last = std::max(last, rank.last_ns);
    }
  }
  out.write(OTF2_GlobalDefWriter_WriteClockProperties, 1'000'000'000, first, last - first, first);
}

/// Returns the nodes of the system tree by their hosts. Its root stands for an unknown host.
Numbering<std::string> write_hosts(DefinitionWriter& out, Ranks ranks) {
  Numbering<std::string> nodes;
  nodes("");
  for (const RankResult& rank : ranks) {
    nodes(rank.host);
  }
  out.write(OTF2_GlobalDefWriter_WriteSystemTreeNode, 0, "machine", "machine",
            OTF2_UNDEFINED_SYSTEM_TREE_NODE);
  out.write(OTF2_GlobalDefWriter_WriteSystemTreeNodeDomain, 0, OTF2_SYSTEM_TREE_DOMAIN_MACHINE);
  for (std::uint32_t node = 1; node < nodes.size(); ++node) {
    out.write(OTF2_GlobalDefWriter_WriteSystemTreeNode, node, nodes[node], "node", 0);
    out.write(OTF2_GlobalDefWriter_WriteSystemTreeNodeDomain, node,
              OTF2_SYSTEM_TREE_DOMAIN_SHARED_MEMORY);
  }
  return nodes;
}

void write_rank(DefinitionWriter& out, std::uint32_t number, std::uint32_t node,
                const RankResult& rank) {
  out.write(OTF2_GlobalDefWriter_WriteLocationGroup, number, "MPI Rank " + std::to_string(number),
            OTF2_LOCATION_GROUP_TYPE_PROCESS, node, OTF2_UNDEFINED_LOCATION_GROUP);

  std::map<std::string, std::string> properties;
  for (const auto& [name, value] : rank.properties) {
    properties[name] = value;
  }
  properties[rank_property::ending] = rank.ending;
  if (rank.first_ns != 0) {
    properties[rank_property::recorded_until] = std::to_string(rank.last_ns);
    properties[rank_property::clock_error] = std::to_string(rank.clock_error_ns);
  }
  if (rank.dropped_until_ns != 0) {
    properties[rank_property::dropped_from] = std::to_string(rank.dropped_from_ns);
    properties[rank_property::dropped_until] = std::to_string(rank.dropped_until_ns);
  }
  for (const auto& [name, holds] : {std::pair(rank_property::lacks_counts, rank.lacks_counts),
                                    {rank_property::has_totals, rank.has_totals}}) {
    if (holds) {
      properties[name] = "1";
    }
  }
  for (std::size_t index = 0; index < rank.warnings.size(); ++index) {
    properties[rank_property::warning + std::to_string(index)] = rank.warnings[index];
  }
  for (const auto& [name, value] : properties) {
    out.write(OTF2_GlobalDefWriter_WriteLocationGroupProperty, number, name, OTF2_TYPE_STRING,
              out.string_value(value));
  }
}

void write_locations(DefinitionWriter& out, Ranks ranks) {
  Numbering<std::string> nodes = write_hosts(out, ranks);
  for (std::uint32_t rank = 0; rank < ranks.size(); ++rank) {
    write_rank(out, rank, nodes(ranks[rank].host), ranks[rank]);
  }
  for (std::uint32_t rank = 0; rank < ranks.size(); ++rank) {
    const std::vector<std::uint64_t>& counts = ranks[rank].event_counts;
    const std::size_t first_worker = ranks[rank].threads_with_journals();
    for (std::uint32_t thread = 0; thread < counts.size(); ++thread) {
      const std::string name = thread == 0 ? "Main thread"
                               : thread < first_worker
                                   ? "Thread " + std::to_string(thread)
                                   : "Worker " + std::to_string(thread - first_worker + 1);
      out.write(OTF2_GlobalDefWriter_WriteLocation, location_of(rank, thread), name,
                OTF2_LOCATION_TYPE_CPU_THREAD, counts[thread], rank);
    }
  }
}

/// The name that all ranks' programs have, if they have one.
std::string program_name(Ranks ranks) {
  std::set<std::string> names;
  for (const RankResult& rank : ranks) {
    for (const auto& [name, value] : rank.properties) {
      if (name == rank_property::program) {
        names.insert(value);
      }
    }
  }
  return names.size() == 1 ? *names.begin() : "program";
}

OTF2_RegionRole region_role(const std::string& function) {
  using enum model::CallRole;
  switch (model::role_of(function)) {
    case send:
    case receive:
    case send_receive:
    case post_send:
    case post_receive:
    case start:
    case probe:
    case poll_probe:
      return OTF2_REGION_ROLE_POINT2POINT;
    case collective:
    case post_collective:
    case communicator:
      return function == "MPI_Barrier" ? OTF2_REGION_ROLE_BARRIER : OTF2_REGION_ROLE_COLL_OTHER;
    case one_sided:
    case window_sync:
      return OTF2_REGION_ROLE_RMA;
    case file:
    case collective_file:
      return OTF2_REGION_ROLE_FILE_IO;
    default:
      return OTF2_REGION_ROLE_FUNCTION;
  }
}

void write_function(DefinitionWriter& out, std::uint32_t id, const Catalog::Function& function) {
  const auto& [name, source] = function;
  if (source != model::RangeSource::none) {
    out.write_region(
        id, name, OTF2_REGION_ROLE_CODE,
        source == model::RangeSource::kokkos ? OTF2_PARADIGM_KOKKOS : OTF2_PARADIGM_USER,
        range_description + std::string(name_of(source)));
  } else if (const auto operation = model::file_operation_of(name)) {
    out.write_region(id, name,
                     operation <= model::FileOperation::sync ? OTF2_REGION_ROLE_FILE_IO
                                                             : OTF2_REGION_ROLE_FILE_IO_METADATA,
                     OTF2_PARADIGM_NONE);
  } else {
    out.write_region(id, name, region_role(name), OTF2_PARADIGM_MPI);
  }
}

constexpr std::uint32_t whole_machine = 0;

void write_io_paradigm(DefinitionWriter& out, std::uint8_t id, const char* identification,
                       const char* name, OTF2_IoParadigmClass kind, OTF2_IoParadigmFlag flags) {
  out.write(OTF2_GlobalDefWriter_WriteIoParadigm, id, identification, name, kind, flags, 0,
            static_cast<const OTF2_IoParadigmProperty*>(nullptr),
            static_cast<const OTF2_Type*>(nullptr),
            static_cast<const OTF2_AttributeValue*>(nullptr));
}

/// Only base names are recorded, which two files can share, so each handle gets its own file.
void write_file(DefinitionWriter& out, std::uint32_t id, const std::string& name,
                std::uint32_t communicator) {
  constexpr std::uint8_t mpi_io = 0;
  if (id == 0) {
    write_io_paradigm(out, mpi_io, "MPI-IO", "MPI I/O", OTF2_IO_PARADIGM_CLASS_PARALLEL,
                      OTF2_IO_PARADIGM_FLAG_NONE);
  }
  out.write(OTF2_GlobalDefWriter_WriteIoRegularFile, id, name, whole_machine);
  out.write(OTF2_GlobalDefWriter_WriteIoHandle, id, name, id, mpi_io, OTF2_IO_HANDLE_FLAG_NONE,
            communicator, OTF2_UNDEFINED_IO_HANDLE);
}

/// Folded opens and closes cannot be paired, so each file has one handle that exists for the whole
/// run.
void write_posix_files(DefinitionWriter& out, const Catalog& catalog) {
  std::uint32_t id = catalog.first_file_handle();
  const std::uint8_t posix = id > 0 ? 1 : 0;
  if (!catalog.files.empty()) {
    write_io_paradigm(out, posix, "POSIX", "POSIX I/O", OTF2_IO_PARADIGM_CLASS_SERIAL,
                      OTF2_IO_PARADIGM_FLAG_OS);
  }
  for (const journal::FileName& file : catalog.files) {
    out.write(OTF2_GlobalDefWriter_WriteIoRegularFile, id, file.name, whole_machine);
    if (file.size != journal::FileName::unknown_size) {
      out.write(OTF2_GlobalDefWriter_WriteIoFileProperty, id, file_size_property, OTF2_TYPE_UINT64,
                OTF2_AttributeValue{.uint64 = file.size});
    }
    out.write(OTF2_GlobalDefWriter_WriteIoHandle, id, file.name, id, posix,
              OTF2_IO_HANDLE_FLAG_PRE_CREATED, OTF2_UNDEFINED_COMM, OTF2_UNDEFINED_IO_HANDLE);
    out.write(OTF2_GlobalDefWriter_WriteIoPreCreatedHandleState, id++,
              OTF2_IO_ACCESS_MODE_READ_WRITE, OTF2_IO_STATUS_FLAG_NONE);
  }
}

void write_communicators(DefinitionWriter& out, const Catalog& catalog, std::size_t world_size) {
  const auto write_group = [&](std::uint32_t id, OTF2_GroupType type,
                               const std::vector<std::uint64_t>& members) {
    out.write(OTF2_GlobalDefWriter_WriteGroup, id, "", type, OTF2_PARADIGM_MPI,
              OTF2_GROUP_FLAG_NONE, members.size(), members.data());
  };
  std::vector<std::uint64_t> main_threads(world_size);
  std::iota(main_threads.begin(), main_threads.end(), 0);
  write_group(0, OTF2_GROUP_TYPE_COMM_LOCATIONS, main_threads);
  write_group(self_group, OTF2_GROUP_TYPE_COMM_SELF, {});
  for (std::uint32_t group = 0; group < catalog.groups.size(); ++group) {
    write_group(first_group + group, OTF2_GROUP_TYPE_COMM_GROUP, catalog.groups[group].members());
  }

  const std::vector<std::uint32_t> refs = catalog.context_refs();
  for (std::size_t number = 0; number < refs.size(); ++number) {
    const auto& [name, definition, is_disputed] = catalog.communicators[number];
    if (is_disputed) {
      continue;
    }
    const std::uint32_t id = ContextRef{refs[number]}.id();
    const std::uint32_t parent =
        definition.parent == no_number ? no_number : ContextRef{refs[definition.parent]}.id();
    const std::uint32_t group =
        definition.group == no_number ? self_group : first_group + definition.group;
    if (definition.kind == journal::ContextKind::window) {
      out.write(OTF2_GlobalDefWriter_WriteRmaWin, id, name, parent,
                OTF2_RMA_WIN_FLAG_CREATE_DESTROY_EVENTS);
    } else if (definition.kind == journal::ContextKind::file) {
      write_file(out, id, name, parent);
    } else if (definition.remote_group == no_number) {
      out.write(OTF2_GlobalDefWriter_WriteComm, id, name, group, parent, OTF2_COMM_FLAG_NONE);
    } else {
      out.write(OTF2_GlobalDefWriter_WriteInterComm, id, name, group,
                first_group + definition.remote_group, OTF2_UNDEFINED_COMM, OTF2_COMM_FLAG_NONE);
    }
  }
}

void write_anchor(const fs::path& folder, const Catalog& catalog, Ranks ranks) {
  ArchiveWriter archive(folder, ArchiveWriter::Part::anchor);
  archive.check(OTF2_Archive_SetCreator(archive.get(), "Landfall " LANDFALL_VERSION));
  archive.check(OTF2_Archive_SetProperty(archive.get(), format_version_property,
                                         std::to_string(format_version).c_str(), false));
  DefinitionWriter out(archive);
  write_clock(out, ranks);
  write_fixed_definitions(out);
  write_locations(out, ranks);
  out.write_region(program_region, program_name(ranks), OTF2_REGION_ROLE_FUNCTION,
                   OTF2_PARADIGM_USER);
  for (std::uint32_t id = program_region + 1; id < catalog.functions.size(); ++id) {
    write_function(out, id, catalog.functions[id]);
  }
  catalog.contexts.write(out, catalog.functions.size());
  write_communicators(out, catalog, ranks.size());
  write_posix_files(out, catalog);
  archive.close();
}

}  // namespace

void begin_archive(const fs::path& archive) {
  std::error_code error;
  fs::create_directories(archive / journal::archive_name, error);
  if (error) {
    throw WriteError(archive, error.value());
  }
}

std::uint64_t finish_archive(const fs::path& archive, const Catalog& catalog, Ranks ranks) {
  // libotf2 writes an anchor only into a folder with no event files, and writes one even after a
  // failure. So it is written elsewhere and then moved.
  const fs::path draft = archive / "anchor";
  write_anchor(draft, catalog, ranks);
  std::uint64_t bytes = 0;
  for (const std::string& name :
       {global_definitions_file(journal::archive_name), std::string(journal::anchor_name)}) {
    if (std::rename((draft / name).c_str(), (archive / name).c_str()) != 0) {
      throw WriteError(archive / name, errno);
    }
    bytes += bytes_of_file(archive / name);
  }
  std::error_code ignored;
  fs::remove_all(draft, ignored);
  for (const RankResult& rank : ranks) {
    bytes += rank.bytes;
  }
  return bytes;
}

}  // namespace landfall::formats::otf2::write
