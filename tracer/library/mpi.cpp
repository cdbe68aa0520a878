#include "tracer/library/mpi.hpp"

#include <dlfcn.h>

#include <algorithm>
#include <array>
#include <atomic>
#include <optional>
#include <sstream>

#include "tracer/preload/dynamic_tables.hpp"
#include "tracer/stacks/modules.hpp"

namespace landfall::tracer {
namespace {

/// The first module that defines `function`, even outside the global scope, as under Python.
std::optional<LoadedModule> module_defining(const char* function) {
  for (const LoadedModule& module : loaded_modules()) {
    if (!module.is_tracer() && DynamicTables(module).defines(function)) {
      return module;
    }
  }
  return std::nullopt;
}

/// The library is found by a symbol and not by its file name, since libmpiP is a tool and MPI may
/// be called anything. Neither a tool nor a stub for serial builds defines the PMPI names.
std::optional<LoadedModule> library_module() {
  return module_defining("PMPI_Comm_rank");
}

/// Null without a module, or if it has no such symbol.
void* find_in_module(const std::optional<LoadedModule>& module, const char* name) {
  void* handle = module ? module->open_handle() : nullptr;
  return handle != nullptr ? dlsym(handle, name) : nullptr;
}

}  // namespace

void* find_in_library(const char* name) {
  static std::atomic<void*> library;
  if (library == nullptr) {
    const std::optional<LoadedModule> module = library_module();
    library = module ? module->open_handle() : nullptr;
  }
  return library != nullptr ? dlsym(library, name) : nullptr;
}

bool is_library_loaded() {
  return library_module().has_value();
}

bool is_library_of_own_family() {
  return is_open_mpi == module_defining("ompi_mpi_comm_world").has_value();
}

void* find_function(const char* name) {
  void* function = dlsym(RTLD_NEXT, name);
  function = function != nullptr ? function : find_in_library(name);
  if (function == nullptr && !is_library_loaded()) {
    // Try a serial build's MPI stubs, which may be outside the global scope.
    return find_in_module(module_defining(name), name);
  }
  return function;
}

void* find_variable(const char* name) {
  void* variable = dlsym(RTLD_DEFAULT, name);
  return variable != nullptr ? variable : find_in_library(name);
}

std::string library_name() {
  const auto get_version = OWN(MPI_Get_library_version);
  if (get_version == nullptr) {
    return "an unknown MPI";
  }
  // Larger than any MPI_MAX_LIBRARY_VERSION_STRING, since the library may not match our mpi.h.
  std::string text(std::size_t{1} << 16, '\0');
  int length = 0;
  get_version(text.data(), &length);

  // "Open MPI v4.1.4, package: ...", "MPICH Version:\t4.0.2\n..." or
  // "Intel(R) MPI Library 2021.9 ..."
  std::istringstream words(text.substr(0, text.find_first_of(std::string_view(",\n\0", 3))));
  std::string name;
  for (std::string word; words >> word;) {
    if (word == "Version:" || word == "Version" || word == ":") {
      continue;
    }
    const bool has_v = word.size() > 1 && word[0] == 'v' && std::isdigit(word[1]) != 0;
    name.append(name.empty() ? "" : " ").append(word, has_v ? 1 : 0);
  }
  return name;
}

bool library_fits() {
  const std::optional<LoadedModule> library = library_module();
  // MPI 5 fixes this name for a library with the standard binary interface.
  if (!library || library->file_name().starts_with("libmpi_abi") || !is_library_of_own_family()) {
    return false;
  }
  if (is_open_mpi) {
    return true;
  }
  static constexpr std::array family{"MPICH", "MVAPICH", "Intel(R) MPI", "ParaStation"};
  const std::string name = library_name();
  return std::any_of(family.begin(), family.end(),
                     [&](const char* member) { return name.find(member) != std::string::npos; });
}

}  // namespace landfall::tracer
