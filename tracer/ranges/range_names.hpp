// Numbers the names of a rank's ranges. A name that is known costs a comparison, and no lock.
#pragma once

#include <array>
#include <atomic>
#include <cstdint>
#include <cstring>
#include <map>
#include <mutex>
#include <string>

#include "formats/hash.hpp"
#include "formats/journal/write/definitions_writer.hpp"
#include "tracer/bounded_names.hpp"

namespace landfall::tracer {

class RangeNames {
 public:
  /// Longer names are cut.
  static constexpr std::size_t longest = 255;

  RangeNames(formats::journal::DefinitionsWriter& definitions, std::size_t most_names);

  /// Any thread may call it.
  std::uint32_t number_of(model::RangeSource source, const char* text) {
    std::atomic<const Name*>& recent = by_address_[slot_of(reinterpret_cast<std::uintptr_t>(text))];
    const Name* name = recent.load(std::memory_order_acquire);
    return name != nullptr && name->is(source, text) ? name->number : find(source, text, recent);
  }

 private:
  struct Name {
    std::string text;
    model::RangeSource source = model::RangeSource::none;
    std::uint32_t number = 0;

    bool is(model::RangeSource other_source, const char* other) const {
      return source == other_source && std::strncmp(text.c_str(), other, longest) == 0;
    }
  };

  static constexpr int slot_bits = 10;
  using Cache = std::array<std::atomic<const Name*>, 1U << slot_bits>;

  static std::size_t slot_of(std::uint64_t key) { return formats::fibonacci_hash(key, slot_bits); }

  std::uint32_t find(model::RangeSource source, const char* text, std::atomic<const Name*>& recent);

  formats::journal::DefinitionsWriter& definitions_;
  Cache by_address_{};
  Cache by_text_{};  ///< For a program that makes its names anew for each range.
  BoundedNames numbers_;
  std::mutex mutex_;
  std::map<std::pair<model::RangeSource, std::string>, Name> names_;
};

}  // namespace landfall::tracer
