// Offers the tracer to NVTX and to Kokkos, which load the tool that a variable names.
//
// The variable is not really set, since the program and its children would see it. Instead, the
// interposed getenv returns the tracer's path, but only in a process with this tracer's MPI, and
// only if the user has chosen no tool.
#include <dlfcn.h>

#include <algorithm>
#include <cstring>
#include <fstream>
#include <string_view>

#include "tracer/preload/c_function.hpp"
#include "tracer/preload/exports.hpp"
#include "tracer/ranges/ranges.hpp"

namespace landfall::tracer {

LANDFALL_C_FUNCTION(getenv);

namespace {

constexpr const char* nvtx_variable = "NVTX_INJECTION64_PATH";
constexpr const char* kokkos_variable = "KOKKOS_TOOLS_LIBS";
/// From 3.7 on, Kokkos prints a warning if this one is set.
constexpr const char* older_kokkos_variable = "KOKKOS_PROFILE_LIBRARY";

char* value_in_environment(const char* name) {
  return reinterpret_cast<char*>(
      c_getenv.next()(reinterpret_cast<CFunction::Word>(name), 0, 0, 0, 0, 0));
}

bool is_kokkos_tool_among_arguments() {
  std::ifstream arguments("/proc/self/cmdline");
  for (std::string argument; std::getline(arguments, argument, '\0');) {
    if (argument.find("-kokkos-tools-") != std::string::npos) {
      return true;
    }
  }
  return false;
}

/// Whether a tool is preloaded or linked in. The variable would take precedence over it.
bool has_loaded_nvtx_tool() {
  const auto linked = static_cast<void**>(dlsym(RTLD_DEFAULT, "InitializeInjectionNvtx2_fnptr"));
  const bool is_preloaded = dlsym(RTLD_DEFAULT, "InitializeInjectionNvtx2Preinject") != nullptr;
  dlerror();
  return is_preloaded || (linked != nullptr && *linked != nullptr);
}

/// Kokkos can be linked into any module, and exports no version. But `name` points into its
/// read-only data, so the messages there show which version it is.
bool does_kokkos_take_tool(const char* name) {
  std::string_view constants;
  for (const LoadedModule& module : loaded_modules()) {
    for (const auto& segment : module.segments) {
      const std::string_view all = module.constants_from(module.bias + segment.p_vaddr);
      if (segment.p_type == PT_LOAD && std::less_equal()(all.data(), name) &&
          std::less()(name, all.data() + all.size())) {
        constants = all;
      }
    }
  }
  const auto has = [&](std::string_view text) {
    return !constants.empty() &&
           memmem(constants.data(), constants.size(), text.data(), text.size()) != nullptr;
  };
  // Before 3.4, which brought that option, it fences around every kernel for any tool.
  return has("Unable to load KokkosP library") &&
         (std::strcmp(name, kokkos_variable) == 0 ||
          (has("--kokkos-tools-library") && !has(kokkos_variable)));
}

[[gnu::noinline]] char* offer_for(const char* name, bool is_of_kokkos) {
  if (this_thread.is_at_own_work) {
    return nullptr;
  }
  const OwnWork own;
  Dl_info tracer{};
  const bool is_offered =
      value_in_environment(name) == nullptr && wants_ranges() && is_library_loaded() &&
      is_library_of_own_family() && (is_of_kokkos || !has_loaded_nvtx_tool()) &&
      (!is_of_kokkos || (value_in_environment(kokkos_variable) == nullptr &&
                         value_in_environment(older_kokkos_variable) == nullptr &&
                         !is_kokkos_tool_among_arguments() && does_kokkos_take_tool(name))) &&
      dladdr(reinterpret_cast<void*>(&offer_for), &tracer) != 0;
  if (!is_offered) {
    return nullptr;
  }
  offer_names_beginning(is_of_kokkos ? "kokkosp_" : "InitializeInjectionNvtx");
  return const_cast<char*>(tracer.dli_fname);
}

}  // namespace

[[gnu::visibility("default")]] char* exported_getenv(const char* name) asm("getenv");

char* exported_getenv(const char* name) {
  if (name != nullptr && (name[0] == 'N' || name[0] == 'K')) [[unlikely]] {
    const bool is_of_kokkos =
        std::strcmp(name, kokkos_variable) == 0 || std::strcmp(name, older_kokkos_variable) == 0;
    char* const offer = is_of_kokkos || std::strcmp(name, nvtx_variable) == 0
                            ? offer_for(name, is_of_kokkos)
                            : nullptr;
    if (offer != nullptr) {
      return offer;
    }
  }
  return value_in_environment(name);
}

}  // namespace landfall::tracer
