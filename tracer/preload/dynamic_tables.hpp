// A loaded module's tables for the dynamic linker: the symbols that it exports, and the relocations
// (such as GOT entries) that hold the addresses of those that it uses.
#pragma once

#include <cstdint>
#include <functional>
#include <span>
#include <string_view>

#include "tracer/stacks/modules.hpp"

namespace landfall::tracer {

class DynamicTables {
 public:
  using Symbol = ElfW(Sym);

  explicit DynamicTables(const LoadedModule& module);

  /// Empty if the module has no hash table, which alone gives their count.
  std::span<Symbol> symbols() const;
  std::string_view name_of(const Symbol& symbol) const;
  /// Whether the module itself exports the symbol. Unlike dlsym, this needs no dlopen, which can
  /// run the module's constructors.
  bool defines(std::string_view name) const { return definition_of(name) != nullptr; }
  /// Finds the symbol in any version, even one that dlsym skips. Null if there is none.
  const Symbol* definition_of(std::string_view name) const;

  /// Calls `visit` with each symbol that the module uses, and the place of its address.
  void for_each_use(const std::function<void(const Symbol&, std::uintptr_t& place)>& visit) const;

  /// Runs `change` while `bytes`, which lie in one segment, can be written. Where the system
  /// forbids that, it does nothing.
  void while_writable(std::span<const std::byte> bytes, const std::function<void()>& change) const;

 private:
  /// Zero if the module has no such entry.
  std::uintptr_t value_of(ElfW(Sxword) tag) const;
  template <class T>
  T* table(ElfW(Sxword) tag) const;
  int protection_at(std::uintptr_t address) const;

  const LoadedModule& module_;
  const ElfW(Dyn) * entries_ = nullptr;
  Symbol* symbols_ = nullptr;
  const char* names_ = nullptr;
};

}  // namespace landfall::tracer
