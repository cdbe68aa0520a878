// Interposes dlclose. Another library can then get the same addresses, so cached call sites must be
// forgotten.
#include <dlfcn.h>
#include <link.h>

#include "tracer/session.hpp"
#include "tracer/stacks/unwind_tables.hpp"

extern "C" [[gnu::visibility("default")]] int dlclose(void* handle) noexcept {
  using namespace landfall::tracer;
  const auto next = reinterpret_cast<decltype(&dlclose)>(dlsym(RTLD_NEXT, "dlclose"));
  Session* session = recording_session.load(std::memory_order_acquire);
  if (session == nullptr) {
    return next(handle);
  }
  // glibc declares that the handle is not null, so a compiler would drop a plain check.
  void* const volatile given = handle;
  const std::uint64_t unloaded = count_unloaded_modules();
  const auto as_own_work = [&](auto work) {
    const OwnWork own;
    or_stop(*session, work);
  };
  as_own_work([&] {
    session->sampler.modules.refresh();
    if (link_map* module = nullptr;
        given != nullptr && dlinfo(handle, RTLD_DI_LINKMAP, &module) == 0) {
      session->sampler.modules.note_file_of(module->l_addr);
    }
  });
  const ModuleUnloadLock lock;
  const int result = next(handle);
  if (count_unloaded_modules() != unloaded) {
    as_own_work([&] { session->forget_unloaded_sites(); });
  }
  return result;
}
