// The loaded modules, with a cache of their code's unwind rules. New stacks consist mostly of
// return addresses that earlier ones had, and libgcc takes a microsecond to look up each.
#pragma once

#include <cstdint>
#include <optional>
#include <unordered_map>
#include <vector>

#include "tracer/stacks/frame_rule.hpp"
#include "tracer/stacks/modules.hpp"

namespace landfall::tracer {

enum class FrameOwner : std::uint8_t { program, tracer, mpi, c_library, interpreter };

/// Goes by the file name alone, so the module may be unloaded by now. It cannot tell MPI from the
/// program.
FrameOwner owner_by_name(const LoadedModule& module);

/// Make a new one whenever a module was loaded or unloaded. Only one thread may use it at a time.
class LoadedCode {
 public:
  LoadedCode() = default;
  explicit LoadedCode(std::vector<LoadedModule> modules);

  /// Null for generated code.
  const LoadedModule* module_at(std::uintptr_t address) const {
    return module_containing(modules_, address);
  }
  /// The address must be on the calling thread's stack. The result is never `interpreter`.
  FrameOwner owner_at(std::uintptr_t return_address);
  /// False for a signal's trampoline, so a path inside a handler ends at the handler.
  bool is_return_address(std::uintptr_t address, CheckedMemory& code);
  /// Like the free function rule_at, but cached once `is_return_address` has accepted the address.
  std::optional<FrameRule> rule_at(std::uintptr_t return_address) const;

 private:
  /// About a megabyte.
  static constexpr std::size_t most_rules = 12'000;

  std::vector<LoadedModule> modules_;
  std::vector<std::optional<FrameOwner>> owners_;  ///< One for each of `modules_`.
  /// By return address. Generated code has none here, since it can change.
  std::unordered_map<std::uintptr_t, std::optional<FrameRule>> rules_;
};

}  // namespace landfall::tracer
