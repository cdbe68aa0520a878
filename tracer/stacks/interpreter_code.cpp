#include "tracer/stacks/interpreter_code.hpp"

#include <sys/auxv.h>

#include <filesystem>
#include <iterator>
#include <utility>

#include "tracer/preload/dynamic_tables.hpp"

namespace landfall::tracer {
namespace {

bool holds_only_python(const LoadedModule& module) {
  std::error_code ignored;
  const std::string name = module.path.empty()
                               ? std::filesystem::read_symlink("/proc/self/exe", ignored).filename()
                               : std::filesystem::path(module.file_name());
  return name.starts_with("libpython") || name == "python" || name.starts_with("python3");
}

/// Py_Main, PyRun_File or _PyEval_Vector, but not Pyramid.
bool is_pythons_name(std::string_view name) {
  name.remove_prefix(name.starts_with('_') ? 1 : 0);
  return name.size() > 2 && name.starts_with("Py") &&
         (name[2] == '_' || (name[2] >= 'A' && name[2] <= 'Z'));
}

struct ExportedFunction {
  std::uintptr_t end = 0;
  bool is_pythons = false;
};

std::map<std::uintptr_t, ExportedFunction> exported_functions(const LoadedModule& module) {
  // The program's own objects follow its entry point, even if it exports none of them.
  std::map<std::uintptr_t, ExportedFunction> functions{{getauxval(AT_ENTRY), {}}};
  const DynamicTables tables(module);
  for (const DynamicTables::Symbol& symbol : tables.symbols()) {
    const std::string_view name = tables.name_of(symbol);
    // The program can have built-in modules of its own.
    if (ELF64_ST_TYPE(symbol.st_info) == STT_FUNC && symbol.st_shndx != SHN_UNDEF &&
        !name.starts_with("PyInit_")) {
      const std::uintptr_t begin = module.bias + symbol.st_value;
      functions[begin] = {begin + symbol.st_size, is_pythons_name(name)};
    }
  }
  return functions;
}

}  // namespace

InterpreterCode::InterpreterCode(const Python& python) {
  if (!python.is_readable()) {
    return;
  }
  const std::vector<LoadedModule> modules = loaded_modules();
  const LoadedModule* module = module_containing(modules, python.address());
  if (module == nullptr) {
    return;
  }
  if (holds_only_python(*module)) {
    borders_ = {{module->begin, true}, {module->end, false}};
    return;
  }
  is_linked_in_ = true;
  const auto functions = exported_functions(*module);
  bool is_inside = false;
  for (auto entry = functions.begin(); entry != functions.end(); ++entry) {
    const auto next = std::next(entry);
    if (entry->second.is_pythons && !std::exchange(is_inside, true)) {
      borders_[entry->first] = true;
    }
    if (is_inside && (next == functions.end() || !next->second.is_pythons)) {
      borders_[entry->second.end] = is_inside = false;
    }
  }
}

bool InterpreterCode::contains(std::uintptr_t address) const {
  const auto next = borders_.upper_bound(address);
  return next != borders_.begin() && std::prev(next)->second;
}

}  // namespace landfall::tracer
