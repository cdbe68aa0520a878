// The names in MPI_Pcontrol(1, "name") and MPI_Pcontrol(-1, "name").
//
// A plain MPI_Pcontrol(1) has no second argument, and the register can point anywhere, also at the
// user's data. So a name is recorded only if it lies among a module's constants, or once the level
// -1 has repeated it. Until then its range is recorded without a name, and readers leave it out.
// Nor can such a range nest in itself before its first end.
#pragma once

#include <array>
#include <atomic>
#include <cstdint>
#include <map>
#include <mutex>
#include <span>
#include <string>

#include "formats/hash.hpp"
#include "formats/journal/write/definitions_writer.hpp"

namespace landfall::tracer {

class ControlNames {
 public:
  struct Name {
    std::string text;
    std::uint32_t number = 0;
    bool is_recorded = false;
    bool needs_address = false;  ///< Its cached address was forgotten at a dlclose.
    /// A range of this name has ended, which confirms the name.
    std::atomic<bool> has_ended = false;
    std::atomic<const char*> constant = nullptr;
  };

  explicit ControlNames(formats::journal::DefinitionsWriter& definitions)
      : definitions_(definitions) {}

  /// Null unless `address`, which may be garbage, points at a name. A new name is added only if
  /// `begins`.
  Name* find(const char* address, bool begins) {
    for (const std::atomic<Name*>& slot : slots_of(address)) {
      Name* const known = slot.load(std::memory_order_acquire);
      if (known != nullptr && address != nullptr && known->constant == address) {
        return known;
      }
    }
    return read(address, begins);
  }

  /// Call it at the first end of a range of this name.
  void confirm(Name& name);
  /// In MPI_Finalize: withdraws each constant that never ended a range, since it was not a name
  /// after all.
  void withdraw_unconfirmed();
  /// Call it after a library was unloaded.
  void forget_addresses();

 private:
  static constexpr std::size_t slots_for_an_address = 4;

  std::span<std::atomic<Name*>, slots_for_an_address> slots_of(const char* address) {
    return by_address_[formats::fibonacci_hash(reinterpret_cast<std::uintptr_t>(address), 8)];
  }

  Name* read(const char* address, bool begins);

  formats::journal::DefinitionsWriter& definitions_;
  std::array<std::array<std::atomic<Name*>, slots_for_an_address>, 256> by_address_{};
  std::mutex mutex_;
  std::map<std::string, Name> names_;
  std::size_t unconfirmed_ = 0;
};

}  // namespace landfall::tracer
