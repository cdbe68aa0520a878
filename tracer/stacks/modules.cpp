#include "tracer/stacks/modules.hpp"

#include <algorithm>
#include <array>
#include <initializer_list>

#include "tracer/preload/dynamic_tables.hpp"
#include "tracer/stacks/unwind_tables.hpp"

namespace landfall::tracer {
namespace {

bool starts_with_any(const std::string& name, std::initializer_list<const char*> starts) {
  return std::ranges::any_of(starts, [&](const char* start) { return name.starts_with(start); });
}

std::string build_id_in(const LoadedModule& module, const ElfW(Phdr) & notes) {
  const std::size_t alignment = notes.p_align == 8 ? 8 : 4;
  const auto padded = [&](std::size_t size) {
    return (size + alignment - 1) / alignment * alignment;
  };
  std::string_view rest(reinterpret_cast<const char*>(module.bias + notes.p_vaddr), notes.p_memsz);
  while (rest.size() >= sizeof(ElfW(Nhdr))) {
    const auto& note = *reinterpret_cast<const ElfW(Nhdr)*>(rest.data());
    const std::size_t contents = padded(sizeof note + note.n_namesz);
    if (contents + note.n_descsz > rest.size()) {
      break;
    }
    if (note.n_type == NT_GNU_BUILD_ID && rest.substr(sizeof note).starts_with("GNU")) {
      return std::string(rest.substr(contents, note.n_descsz));
    }
    rest.remove_prefix(std::min(rest.size(), padded(contents + note.n_descsz)));
  }
  return "";
}

/// The loader's counts, which come with every module.
dl_phdr_info first_module() {
  dl_phdr_info first{};
  const auto copy = [](dl_phdr_info* info, std::size_t, void* result) {
    static_cast<dl_phdr_info*>(result)->dlpi_adds = info->dlpi_adds;
    static_cast<dl_phdr_info*>(result)->dlpi_subs = info->dlpi_subs;
    return 1;
  };
  __real_dl_iterate_phdr(copy, &first);
  return first;
}

bool is_in_segment(const LoadedModule& module, std::uintptr_t address, ElfW(Word) flags) {
  return std::ranges::any_of(module.segments, [&](const ElfW(Phdr) & segment) {
    return segment.p_type == PT_LOAD && (segment.p_flags & flags) == flags &&
           address - module.bias - segment.p_vaddr < segment.p_memsz;
  });
}

}  // namespace

LoadedModule LoadedModule::bare(const dl_phdr_info& info) {
  LoadedModule module{
      {}, info.dlpi_addr, UINTPTR_MAX, 0, std::span(info.dlpi_phdr, info.dlpi_phnum)};
  for (const auto& segment : module.segments) {
    if (segment.p_type == PT_LOAD) {
      module.begin = std::min(module.begin, module.bias + segment.p_vaddr);
      module.end = std::max(module.end, module.bias + segment.p_vaddr + segment.p_memsz);
    }
  }
  return module;
}

std::string_view LoadedModule::constants_from(std::uintptr_t address) const {
  for (const auto& segment : segments) {
    if (const std::uintptr_t offset = address - bias - segment.p_vaddr;
        segment.p_type == PT_LOAD && (segment.p_flags & (PF_R | PF_W)) == PF_R &&
        offset < segment.p_filesz) {
      return {reinterpret_cast<const char*>(address), segment.p_filesz - offset};
    }
  }
  return {};
}

bool LoadedModule::has_code_at(std::uintptr_t address) const {
  return is_in_segment(*this, address, PF_X);
}

bool LoadedModule::is_c_library() const {
  return starts_with_any(file_name(), {"libc.so", "libpthread.so", "ld-linux", "ld64.so"});
}

bool LoadedModule::is_mpi() const {
  // Only MPI defines the profiling names. Programs hardly ever call MPI_Graph_map, so a library
  // that has linked a part of a binding statically does not define it.
  static constexpr std::array marks{"PMPI_Graph_map",       "pmpi_graph_map_",
                                    "pmpi_graph_map_f08_",  "pmpir_graph_map_f08_",
                                    "_ZN3MPI10COMM_WORLDE", "ompi_mpi_comm_world"};
  const DynamicTables tables(*this);
  // The program can hold copies of MPI's variables.
  return !path.empty() && !is_tracer() &&
         std::ranges::any_of(marks, [&](const char* name) { return tables.defines(name); });
}

bool LoadedModule::is_mpi_component() const {
  return starts_with_any(file_name(), {"mca_", "libmca_"});
}

std::vector<LoadedModule> loaded_modules() {
  std::vector<LoadedModule> modules;
  const auto add = [](dl_phdr_info* info, std::size_t, void* list) {
    LoadedModule module = LoadedModule::bare(*info);
    module.path = info->dlpi_name;
    for (const auto& segment : module.segments) {
      if (segment.p_type == PT_NOTE && module.build_id.empty() &&
          is_in_segment(module, module.bias + segment.p_vaddr, PF_R)) {
        module.build_id = build_id_in(module, segment);
      }
    }
    static_cast<std::vector<LoadedModule>*>(list)->push_back(module);
    return 0;
  };
  __real_dl_iterate_phdr(add, &modules);
  return modules;
}

const LoadedModule* module_containing(const std::vector<LoadedModule>& modules,
                                      std::uintptr_t address) {
  const auto found = std::ranges::find_if(
      modules, [&](const LoadedModule& module) { return module.contains(address); });
  return found != modules.end() ? &*found : nullptr;
}

std::uint64_t count_unloaded_modules() {
  return first_module().dlpi_subs;
}

std::uint64_t count_module_changes() {
  const dl_phdr_info counts = first_module();
  return counts.dlpi_adds + counts.dlpi_subs;
}

}  // namespace landfall::tracer
