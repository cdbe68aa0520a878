// Gives each of one thread's calls its site. A stack that the thread has seen costs no lock and no
// unwinding.
#pragma once

#include <atomic>
#include <cstdint>
#include <limits>
#include <vector>

#include "tracer/stacks/python_cache.hpp"
#include "tracer/stacks/sites.hpp"
#include "tracer/stacks/stack_cache.hpp"
#include "tracer/stacks/walk_cache.hpp"

namespace landfall::tracer {

class SiteFinder {
 public:
  explicit SiteFinder(Sites& sites) : sites_(sites) {}

  /// Not a std::optional, whose two parts are stored apart and loaded as one, which stalls the CPU.
  static constexpr std::uint32_t unknown = std::numeric_limits<std::uint32_t>::max();

  /// `unknown` for a stack that is new.
  [[gnu::always_inline]] std::uint32_t find(const char* function, Caller caller) {
    const StackCache::Known* known =
        is_stale_.load(std::memory_order_relaxed) ? nullptr : stacks_.find(function, caller);
    if (known == nullptr) [[unlikely]] {
      return find_by_walking(function, caller);
    }
    return site_of(*known);
  }

  /// Unwinds and defines a stack that `find` has missed.
  std::uint32_t learn(const char* function, Caller caller);
  /// The same for a file call, which can be left without a path: see Sites::define_file_call.
  std::uint32_t learn_file_call(const char* function, Caller caller);
  /// Whether Python's import machinery makes a call from here. Each import has a stack of its own.
  bool is_under_import(Caller caller) {
    return sites_.python().is_readable() && is_python_importing(caller);
  }
  /// Any thread may call this after a library was unloaded, since another library may get its
  /// addresses.
  void forget() { is_stale_ = true; }

 private:
  std::uint32_t site_of(const StackCache::Known& known) {
    return known.is_in_python ? find_in_python(known.number) : known.number;
  }

  void clear_if_due();
  std::uint32_t remember(const char* function, Caller caller, const Sites::Defined& defined);
  bool is_python_importing(Caller caller);
  std::uint32_t find_by_walking(const char* function, Caller caller);
  std::uint32_t find_in_python(std::uint32_t native_stack);

  std::atomic<bool> is_stale_;
  StackCache stacks_;
  Sites& sites_;
  WalkCache walks_;
  std::vector<std::uint8_t> stacks_by_site_;  ///< How many stacks each site has in `stacks_`.
  PythonCache python_stacks_;
  std::uint32_t stacks_in_python_ = 0;
  std::vector<Python::Frame> innermost_;
};

}  // namespace landfall::tracer
