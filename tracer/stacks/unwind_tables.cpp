#include "tracer/stacks/unwind_tables.hpp"

#include <link.h>

#include <algorithm>
#include <array>
#include <atomic>
#include <cstddef>

#include "tracer/bounded_wait.hpp"
#include "tracer/preload/own_work.hpp"
#include "tracer/stacks/checked_memory.hpp"

namespace landfall::tracer {
namespace {

struct PublishedModule {
  std::uintptr_t begin = 0;
  std::uintptr_t end = 0;
  std::uintptr_t bias = 0;
  std::span<const ElfW(Phdr)> segments;
};

/// A dlopen that fails unmaps what it has loaded, without any dlclose.
bool is_still_mapped(const PublishedModule& module) {
  return !module.segments.empty() &&
         is_readable(reinterpret_cast<std::uintptr_t>(&module.segments.front())) &&
         is_readable(reinterpret_cast<std::uintptr_t>(&module.segments.back().p_align)) &&
         std::ranges::any_of(module.segments, [&](const ElfW(Phdr) & segment) {
           return segment.p_type == PT_LOAD &&
                  module.bias + segment.p_vaddr + segment.p_memsz == module.end;
         });
}

constinit std::array<PublishedModule, 4096> published_modules{};
constinit std::atomic<std::size_t> published_count;
/// Odd while the list is being written.
constinit std::atomic<std::uint64_t> published_version;

constinit std::atomic<int> holders;
constinit std::atomic<int> unloaders;
constinit std::atomic<std::uint64_t> finished_unloadings;

using ModuleVisitor = int (*)(dl_phdr_info*, std::size_t, void*);

int visit_module_of(std::uintptr_t code, ModuleVisitor visit, void* data) {
  const std::uint64_t version = published_version;
  for (const PublishedModule module : std::span(published_modules).first(published_count)) {
    if (module.begin <= code && code < module.end) {
      std::atomic_thread_fence(std::memory_order_acquire);
      if (version % 2 != 0 || version != published_version || !is_still_mapped(module)) {
        break;
      }
      dl_phdr_info info{module.bias, "", module.segments.data(),
                        static_cast<ElfW(Half)>(module.segments.size())};
      // The short size hides the loader's counts. libgcc then skips its cache, which needs the
      // loader's lock.
      return visit(&info, offsetof(dl_phdr_info, dlpi_adds), data);
    }
  }
  return 0;
}

}  // namespace

void publish_unwind_tables(std::span<const LoadedModule> modules) {
  ++published_version;
  std::atomic_thread_fence(std::memory_order_release);
  std::size_t count = 0;
  for (const LoadedModule& module : modules) {
    // The C library unloads its converters of character sets without calling dlclose.
    if (count < published_modules.size() && module.path.find("/gconv/") == std::string::npos) {
      published_modules[count++] = {module.begin, module.end, module.bias, module.segments};
    }
  }
  published_count = count;
  ++published_version;
}

ModuleReadLock::ModuleReadLock() {
  ++holders;
  is_valid_ = unloaders == 0;
}

ModuleReadLock::~ModuleReadLock() {
  for (int count = holders; count > 0 && !holders.compare_exchange_weak(count, count - 1);) {
  }
}

std::uint64_t ModuleReadLock::unloadings() {
  return finished_unloadings;
}

ModuleUnloadLock::ModuleUnloadLock() {
  const OwnWork own;
  ++unloaders;
  if (!bounded_wait_until([] { return holders == 0; })) {
    holders = 0;  // A signal handler of the program's has jumped out of a holder.
  }
}

ModuleUnloadLock::~ModuleUnloadLock() {
  ++finished_unloadings;
  --unloaders;
}

extern "C" int __wrap_dl_iterate_phdr(ModuleVisitor visit, void* data) {
  if (!avoids_loader) {
    return __real_dl_iterate_phdr(visit, data);
  }
  const int result = visit_module_of(wanted_code, visit, data);
  return result != 0
             ? result
             : visit_module_of(reinterpret_cast<std::uintptr_t>(&visit_module_of), visit, data);
}

}  // namespace landfall::tracer
