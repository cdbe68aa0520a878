// elfutils' libdw, which is loaded only when asked for, so that a traced job neither needs it nor
// carries it.
#pragma once

#include <dlfcn.h>
#include <elfutils/libdwfl.h>

#include <filesystem>
#include <memory>

#include "formats/journal/layout/definitions.hpp"
#include "formats/journal/system/file.hpp"

namespace landfall::formats::symbols {

/// Null where it is not installed.
void* libdw();

/// One of libdw's functions, or of the libraries that it uses.
#define LIBDW(function)                                                                           \
  ([] {                                                                                           \
    static const auto found = reinterpret_cast<decltype(&(function))>(dlsym(libdw(), #function)); \
    return found;                                                                                 \
  }())

/// A module's file, with its separate debug file if this machine has one.
class ModuleFile {
 public:
  /// Needs libdw. `supplement` is the file into which `dwz` has moved a part of the debug
  /// information. If that is empty, it is looked for where the debug information says.
  ModuleFile(const journal::Module& module, const journal::OpenMapped& open_mapped,
             const std::filesystem::path& supplement);

  /// Null if the file that ran cannot be found.
  Dwfl_Module* get() const { return module_; }

 private:
  /// Takes over the descriptor.
  void report(const journal::Module& module, int descriptor);
  void add_supplement(const std::filesystem::path& path);

  // The session refers to the supplement, so it is declared last and destroyed first.
  journal::File supplement_file_;
  std::unique_ptr<Dwarf, decltype(&dwarf_end)> supplement_;
  std::unique_ptr<Dwfl, decltype(&dwfl_end)> session_;
  Dwfl_Module* module_ = nullptr;
};

}  // namespace landfall::formats::symbols
