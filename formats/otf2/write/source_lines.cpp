#include "formats/otf2/write/source_lines.hpp"

#include <cxxabi.h>
#include <dlfcn.h>
#include <dwarf.h>
#include <elfutils/libdwfl.h>

#include <cstdlib>

namespace landfall::formats::otf2::write {
namespace {

void* libdw() {
  static void* const library = dlopen("libdw.so.1", RTLD_NOW | RTLD_LOCAL);
  return library;
}

#define LIBDW(function) reinterpret_cast<decltype(&(function))>(dlsym(libdw(), #function))

template <class T>
using Malloced = std::unique_ptr<T, decltype([](T* memory) { std::free(memory); })>;

/// "LAMMPS_NS::Comm::forward", without the parameters that would make it a screen wide.
std::string readable(const char* symbol) {
  std::string name(symbol);
  name.erase(std::min(name.find('@'), name.size()));
  if (!name.starts_with("_Z")) {
    return name;
  }
  const Malloced<char> demangled(abi::__cxa_demangle(name.c_str(), nullptr, nullptr, nullptr));
  name = demangled ? demangled.get() : name;
  int depth = 0;
  for (std::size_t index = name.rfind(')'); index != std::string::npos; --index) {
    depth += name[index] == ')' ? 1 : name[index] == '(' ? -1 : 0;
    if (depth == 0) {
      return name.substr(0, index);
    }
  }
  return name;
}

/// The innermost function at `address`, inlined or not, to go with its source line.
const char* function_at(Dwarf_Die* unit, Dwarf_Addr address) {
  Dwarf_Die* scopes = nullptr;
  const int count = LIBDW(dwarf_getscopes)(unit, address, &scopes);
  const Malloced<Dwarf_Die> owner(scopes);
  for (int index = 0; index < count; ++index) {
    const int tag = LIBDW(dwarf_tag)(&scopes[index]);
    if (tag == DW_TAG_subprogram || tag == DW_TAG_inlined_subroutine) {
      Dwarf_Attribute attribute;
      const char* linkage_name = LIBDW(dwarf_formstring)(
          LIBDW(dwarf_attr_integrate)(&scopes[index], DW_AT_linkage_name, &attribute));
      const bool is_cxx =
          linkage_name != nullptr && std::string_view(linkage_name).starts_with("_Z");
      return is_cxx ? linkage_name : LIBDW(dwarf_diename)(&scopes[index]);
    }
  }
  return nullptr;
}

std::filesystem::path compilation_folder(Dwarf_Die* unit) {
  Dwarf_Attribute attribute;
  const char* folder =
      LIBDW(dwarf_formstring)(LIBDW(dwarf_attr_integrate)(unit, DW_AT_comp_dir, &attribute));
  return folder != nullptr ? folder : "";
}

/// Clang writes no address index, without which libdw's own look-up finds nothing.
Dwarf_Die* unit_at(Dwfl_Module* module, Dwarf_Addr address, Dwarf_Addr& bias) {
  const auto next_unit = LIBDW(dwfl_module_nextcu);
  const auto has_address = LIBDW(dwarf_haspc);
  Dwarf_Die* unit = next_unit(module, nullptr, &bias);
  while (unit != nullptr && has_address(unit, address - bias) <= 0) {
    unit = next_unit(module, unit, &bias);
  }
  return unit;
}

}  // namespace

struct SourceLines::Session {
  // Debug files are looked for on this machine only: the standard search can download them.
  Dwfl_Callbacks callbacks{nullptr, LIBDW(dwfl_build_id_find_debuginfo),
                           LIBDW(dwfl_offline_section_address), nullptr};
  std::unique_ptr<Dwfl, decltype(&dwfl_end)> dwfl{LIBDW(dwfl_begin)(&callbacks), LIBDW(dwfl_end)};
  Dwfl_Module* module = nullptr;
};

SourceLines::SourceLines(const journal::Module& module) {
  if (libdw() == nullptr || module.size == 0 || journal::Module::at(module.path) != module) {
    return;
  }
  session_ = std::make_unique<Session>();
  session_->module =
      LIBDW(dwfl_report_elf)(session_->dwfl.get(), "", module.path.c_str(), -1, 0, true);
  LIBDW(dwfl_report_end)(session_->dwfl.get(), nullptr, nullptr);
}

SourceLines::~SourceLines() = default;

SourceLine SourceLines::at(std::uint64_t offset) const {
  SourceLine found;
  if (!session_ || session_->module == nullptr) {
    return found;
  }
  const char* function = nullptr;
  Dwarf_Addr bias = 0;
  if (Dwarf_Die* unit = unit_at(session_->module, offset, bias)) {
    function = function_at(unit, offset - bias);
    Dwarf_Line* line = LIBDW(dwarf_getsrc_die)(unit, offset - bias);
    int number = 0;
    const char* file = LIBDW(dwarf_linesrc)(line, nullptr, nullptr);
    if (file != nullptr && LIBDW(dwarf_lineno)(line, &number) == 0) {
      found.file = (compilation_folder(unit) / file).lexically_normal();
      found.line = static_cast<std::uint32_t>(number);
    }
  }
  if (function == nullptr) {
    // In a stripped module, the nearest symbol is often another function's.
    GElf_Off distance = 0;
    GElf_Sym symbol{};
    function = LIBDW(dwfl_module_addrinfo)(session_->module, offset, &distance, &symbol, nullptr,
                                           nullptr, nullptr);
    function = distance < symbol.st_size ? function : nullptr;
  }
  found.function = function != nullptr ? readable(function) : "";
  return found;
}

}  // namespace landfall::formats::otf2::write
