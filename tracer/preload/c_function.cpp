#include "tracer/preload/c_function.hpp"

#include <cerrno>
#include <span>

#include "tracer/preload/dynamic_tables.hpp"
#include "tracer/stacks/unwind_tables.hpp"

// The linker's names for the ends of the section that LANDFALL_C_FUNCTION fills.
extern "C" [[gnu::visibility("hidden")]] landfall::tracer::CFunction __start_landfall_c_functions[];
extern "C" [[gnu::visibility("hidden")]] landfall::tracer::CFunction __stop_landfall_c_functions[];

namespace landfall::tracer {
namespace {

struct Search {
  std::span<CFunction> functions;
  bool is_past_tracer = false;
};

/// dl_iterate_phdr lists the modules that a process starts with in the loader's own search order.
int search_module(dl_phdr_info* info, std::size_t /*size*/, void* data) {
  Search& search = *static_cast<Search*>(data);
  const LoadedModule module = LoadedModule::bare(*info);
  if (!search.is_past_tracer) {
    search.is_past_tracer = module.contains(reinterpret_cast<std::uintptr_t>(&search_module));
    return 0;
  }
  const DynamicTables tables(module);
  bool has_all = true;
  for (CFunction& function : search.functions) {
    const auto* symbol =
        function.address == nullptr ? tables.definition_of(function.name) : nullptr;
    if (symbol != nullptr && ELF64_ST_TYPE(symbol->st_info) == STT_FUNC) {
      function.address = reinterpret_cast<CFunction::Signature*>(module.bias + symbol->st_value);
    }
    has_all = has_all && function.address != nullptr;
  }
  return has_all ? 1 : 0;
}

void look_up_all(std::span<CFunction> functions) {
  Search search{functions};
  __real_dl_iterate_phdr(search_module, &search);
}

[[gnu::constructor]] void look_up_at_load() {
  look_up_all({__start_landfall_c_functions, __stop_landfall_c_functions});
}

}  // namespace

CFunction::Signature* CFunction::look_up() {
  look_up_all({this, 1});
  Signature* const refuse = [](Word, Word, Word, Word, Word, Word) -> Word {
    errno = ENOSYS;
    return -1;
  };
  return address != nullptr ? address.load() : refuse;
}

bool is_missing_c_function(std::string_view name) {
  for (CFunction& function : std::span(__start_landfall_c_functions, __stop_landfall_c_functions)) {
    if (function.name == name) {
      function.next();
      return function.address == nullptr;
    }
  }
  return false;
}

}  // namespace landfall::tracer
