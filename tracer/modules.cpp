#include "tracer/modules.hpp"

#include <link.h>

#include <algorithm>
#include <span>

namespace landfall::tracer {

std::vector<LoadedModule> loaded_modules() {
  std::vector<LoadedModule> modules;
  const auto add = [](dl_phdr_info* info, std::size_t, void* list) {
    LoadedModule module{info->dlpi_name, info->dlpi_addr, UINTPTR_MAX, 0};
    for (const auto& segment : std::span(info->dlpi_phdr, info->dlpi_phnum)) {
      if (segment.p_type == PT_LOAD) {
        module.begin = std::min(module.begin, module.bias + segment.p_vaddr);
        module.end = std::max(module.end, module.bias + segment.p_vaddr + segment.p_memsz);
      }
    }
    static_cast<std::vector<LoadedModule>*>(list)->push_back(module);
    return 0;
  };
  dl_iterate_phdr(add, &modules);
  return modules;
}

}  // namespace landfall::tracer
