// Finds the real definitions of the C library's functions that the tracer interposes, in every
// process that it is preloaded into.
//
// The first call can come from an allocator that is just starting, or from a signal handler. So
// dlsym is not used: it may allocate, and it skips the old symbol versions that programs from older
// systems call.
#pragma once

#include <atomic>
#include <cstdint>
#include <string_view>

namespace landfall::tracer {

struct CFunction {
  /// Fits every such function, since all their arguments and results travel in integer registers.
  using Word = std::intptr_t;
  using Signature = Word(Word, Word, Word, Word, Word, Word);

  /// The next definition after the tracer's. If there is none, a function that fails with ENOSYS.
  Signature* next() {
    Signature* const known = address.load(std::memory_order_relaxed);
    return known != nullptr ? known : look_up();
  }

  Signature* look_up();

  const char* name = nullptr;
  std::atomic<Signature*> address = nullptr;
};

/// Whether the tracer interposes this function, and no later module defines it.
bool is_missing_c_function(std::string_view name);

}  // namespace landfall::tracer

/// Defines `c_NAME`. All that are defined so are looked up when the tracer is loaded.
#define LANDFALL_C_FUNCTION(name)                                                    \
  [[gnu::section("landfall_c_functions"), gnu::used]] constinit CFunction c_##name { \
#name                                                                            \
  }
