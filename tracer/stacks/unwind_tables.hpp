// Lets libgcc find unwind tables inside a signal handler.
//
// A libgcc that was built for glibc 2.35 or later asks _dl_find_object, which takes no lock. An
// older one calls dl_iterate_phdr, whose lock the interrupted thread may be just taking. The linker
// sends that call here, and in a handler it is answered from a copy of the loader's list.
#pragma once

#include <cstdint>
#include <span>

#include "tracer/stacks/modules.hpp"

namespace landfall::tracer {

/// Set while a handler of the tracer's runs on this thread.
[[gnu::tls_model("initial-exec")]] inline constinit thread_local bool avoids_loader = false;
/// The code that libgcc is about to look up. A handler reads no other module's headers than that
/// code's and the tracer's, since any other may be unloaded meanwhile.
[[gnu::tls_model("initial-exec")]] inline constinit thread_local std::uintptr_t wanted_code = 0;

/// Renews the copy. Only one thread at a time may call it.
void publish_unwind_tables(std::span<const LoadedModule> modules);

/// Lists the modules with the loader's own function, whatever `avoids_loader` says.
extern "C" int __real_dl_iterate_phdr(int (*visit)(dl_phdr_info*, std::size_t, void*), void* data);

/// A shared lock that makes dlclose wait. Scanning a stack can meet an address in any module, and
/// then reads that module's tables. A signal handler may take it.
class ModuleReadLock {
 public:
  ModuleReadLock();
  ModuleReadLock(const ModuleReadLock&) = delete;
  ModuleReadLock& operator=(const ModuleReadLock&) = delete;
  ~ModuleReadLock();

  /// False while a library is being unloaded.
  explicit operator bool() const { return is_valid_; }
  /// A count that changes with every dlclose.
  static std::uint64_t unloadings();

 private:
  bool is_valid_;
};

/// Lives around a dlclose. It waits for every ModuleReadLock, and makes new ones invalid.
class ModuleUnloadLock {
 public:
  ModuleUnloadLock();
  ModuleUnloadLock(const ModuleUnloadLock&) = delete;
  ModuleUnloadLock& operator=(const ModuleUnloadLock&) = delete;
  ~ModuleUnloadLock();
};

}  // namespace landfall::tracer
