#include "tracer/preload/exports.hpp"

#include <dlfcn.h>

#include <algorithm>
#include <atomic>
#include <map>
#include <mutex>
#include <set>
#include <utility>

#include "tracer/library/mpi.hpp"
#include "tracer/preload/c_function.hpp"
#include "tracer/preload/dynamic_tables.hpp"

// The linker's names for the ends of the section that LANDFALL_LIST_AS_NEWER fills.
extern "C" [[gnu::visibility("hidden")]] const char* const __start_landfall_newer[];
extern "C" [[gnu::visibility("hidden")]] const char* const __stop_landfall_newer[];

namespace landfall::tracer {
namespace {

using Symbol = DynamicTables::Symbol;

/// Relocations of a name that hold the address `from` are changed to `to`.
struct Rebinding {
  std::uintptr_t from = 0;
  std::uintptr_t to = 0;
};

std::atomic<bool> has_offered_a_tool;

using Rebindings = std::map<std::string_view, Rebinding>;

bool is_mpi_name(std::string_view name) {
  return name.starts_with("MPI_") || name.starts_with("PMPI_");
}

bool is_name_of_a_tool(std::string_view name) {
  return name.starts_with("kokkosp_") || name.starts_with("InitializeInjectionNvtx");
}

/// The names that only the tracer for the program's MPI should interpose.
bool is_left_by_idle_tracer(std::string_view name) {
  return is_mpi_name(name) || name.starts_with("PetscLog");
}

/// The name's address without any tracer; zero if it would be undefined.
std::uintptr_t untraced_address(const char* name, const std::vector<LoadedModule>& modules,
                                bool has_library) {
  const auto next = reinterpret_cast<std::uintptr_t>(dlsym(RTLD_NEXT, name));
  const LoadedModule* owner = module_containing(modules, next);
  if (owner != nullptr && !owner->is_tracer()) {
    return next;
  }
  return has_library ? reinterpret_cast<std::uintptr_t>(find_in_library(name)) : 0;
}

void set_binding(Symbol& symbol, unsigned char binding) {
  symbol.st_info = static_cast<unsigned char>(ELF64_ST_INFO(binding, STT_FUNC));
}

const LoadedModule& own_among(const std::vector<LoadedModule>& modules) {
  return *module_containing(modules, reinterpret_cast<std::uintptr_t>(__start_landfall_newer));
}

Rebindings update_own_symbols(const std::vector<LoadedModule>& modules, bool has_library) {
  static bool is_first_time = true;
  const bool is_at_load = std::exchange(is_first_time, false);
  const LoadedModule& own = own_among(modules);
  const std::set<std::string_view> newer(__start_landfall_newer, __stop_landfall_newer);
  const DynamicTables tables(own);
  const bool is_idle = is_left_to_other_tracer();
  Rebindings rebindings;
  tables.while_writable(std::as_bytes(tables.symbols()), [&] {
    for (Symbol& symbol : tables.symbols()) {
      const std::string_view name = tables.name_of(symbol);
      if (is_at_load && symbol.st_shndx != SHN_UNDEF && !is_mpi_name(name) &&
          (is_name_of_a_tool(name) ? !has_offered_a_tool : is_missing_c_function(name))) {
        set_binding(symbol, STB_LOCAL);
      }
      if (symbol.st_shndx == SHN_UNDEF ||
          !(is_idle ? is_left_by_idle_tracer(name) : is_mpi_name(name))) {
        continue;
      }
      const std::uintptr_t wrapper = own.bias + symbol.st_value;
      if (is_idle) {
        if (void* next =
                is_mpi_name(name) ? find_function(name.data()) : dlsym(RTLD_NEXT, name.data());
            next != nullptr || is_mpi_name(name)) {
          rebindings[name] = {wrapper, reinterpret_cast<std::uintptr_t>(next)};
        }
        set_binding(symbol, STB_LOCAL);
        continue;
      }
      const std::uintptr_t untraced = untraced_address(name.data(), modules, has_library);
      if (untraced == 0) {
        rebindings[name] = {wrapper, 0};
        if (has_library || newer.contains(name.substr(name.find('M')))) {
          set_binding(symbol, STB_LOCAL);
        }
      } else if (ELF64_ST_BIND(symbol.st_info) == STB_LOCAL) {
        rebindings[name] = {untraced, wrapper};
        set_binding(symbol, STB_GLOBAL);
      }
    }
  });
  return rebindings;
}

void rebind(const LoadedModule& module, const Rebindings& rebindings) {
  const DynamicTables tables(module);
  tables.for_each_use([&](const Symbol& symbol, std::uintptr_t& place) {
    const std::string_view name = tables.name_of(symbol);
    const auto found = is_left_by_idle_tracer(name) ? rebindings.find(name) : rebindings.end();
    if (found == rebindings.end() || place != found->second.from) {
      return;
    }
    // A reference that is not weak keeps its wrapper, which warns of the missing function if it is
    // called.
    if (found->second.to != 0 || ELF64_ST_BIND(symbol.st_info) == STB_WEAK) {
      tables.while_writable(std::as_bytes(std::span(&place, 1)), [&] { place = found->second.to; });
    }
  });
}

}  // namespace

bool is_left_to_other_tracer() {
  return is_library_loaded() && !is_library_of_own_family() &&
         std::ranges::count_if(loaded_modules(), &LoadedModule::is_tracer) > 1;
}

void offer_names_beginning(std::string_view start) {
  // Without the lock, one thread could write-protect a page while another is writing to it.
  static constinit std::mutex mutex;
  const std::vector<LoadedModule> modules = loaded_modules();
  const DynamicTables tables(own_among(modules));
  const std::lock_guard lock(mutex);
  has_offered_a_tool = true;
  for (Symbol& symbol : tables.symbols()) {
    if (tables.name_of(symbol).starts_with(start) && ELF64_ST_BIND(symbol.st_info) == STB_LOCAL) {
      tables.while_writable(std::as_bytes(std::span(&symbol, 1)),
                            [&] { set_binding(symbol, STB_GLOBAL); });
    }
  }
}

void match_exports_to_library() {
  static bool has_library = false;
  if (has_library) {
    return;
  }
  const std::vector<LoadedModule> modules = loaded_modules();
  has_library = is_library_loaded();
  if (const Rebindings rebindings = update_own_symbols(modules, has_library); !rebindings.empty()) {
    for (const LoadedModule& module : modules) {
      rebind(module, rebindings);
    }
  }
  dlerror();  // Keep the program from seeing the errors of these look-ups.
}

}  // namespace landfall::tracer
