// The programs and libraries that are loaded in this process.
#pragma once

#include <dlfcn.h>
#include <link.h>

#include <cstdint>
#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace landfall::tracer {

struct LoadedModule {
  std::string path;  ///< As the loader has it: empty for the program.
  std::uintptr_t bias = 0;
  std::uintptr_t begin = 0;
  std::uintptr_t end = 0;
  std::span<const ElfW(Phdr)> segments;  ///< Valid for as long as it is loaded.
  std::string build_id;                  ///< Raw bytes; empty if it has none.

  /// Without a path and a build id, so that it allocates nothing.
  static LoadedModule bare(const dl_phdr_info& info);

  std::string file_name() const { return path.substr(path.rfind('/') + 1); }
  bool contains(std::uintptr_t address) const { return begin <= address && address < end; }
  bool has_code_at(std::uintptr_t address) const;
  /// The rest of the segment from `address` on, if that cannot be written; else empty.
  std::string_view constants_from(std::uintptr_t address) const;
  bool is_tracer() const { return file_name().starts_with("liblandfall"); }
  /// Whether it is an MPI library or one of its language bindings, by its symbols and whatever its
  /// name. It must still be loaded.
  bool is_mpi() const;
  /// A component that Open MPI loads, and that may call MPI in turn.
  bool is_mpi_component() const;
  /// Whether it is libc, libpthread or the loader, which start processes and threads.
  bool is_c_library() const;

  /// A handle for dlsym. It loads nothing, but keeps the module loaded for good.
  void* open_handle() const {
    return dlopen(path.empty() ? nullptr : path.c_str(), RTLD_LAZY | RTLD_NOLOAD);
  }
};

std::vector<LoadedModule> loaded_modules();
/// Null if the address lies in none of them.
const LoadedModule* module_containing(const std::vector<LoadedModule>& modules,
                                      std::uintptr_t address);
/// How many modules this process has unloaded so far.
std::uint64_t count_unloaded_modules();
/// Differs whenever `loaded_modules` would.
std::uint64_t count_module_changes();

}  // namespace landfall::tracer
