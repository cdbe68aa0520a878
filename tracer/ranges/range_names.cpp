#include "tracer/ranges/range_names.hpp"

#include <algorithm>
#include <functional>
#include <string_view>

#include "tracer/preload/own_work.hpp"

namespace landfall::tracer {
namespace {

constexpr std::size_t most_range_names = 4096;
/// Past this many names that differ only in a number, such as "step 17", they share one name.
constexpr std::size_t most_ranges_of_a_family = 32;

}  // namespace

RangeNames::RangeNames(formats::journal::DefinitionsWriter& definitions, std::size_t most_names)
    : definitions_(definitions),
      numbers_({most_ranges_of_a_family, std::min(most_names, most_range_names)},
               "(other ranges)") {}

std::uint32_t RangeNames::find(model::RangeSource source, const char* text,
                               std::atomic<const Name*>& recent) {
  const std::string_view view(text, strnlen(text, longest));
  std::atomic<const Name*>& alike = by_text_[slot_of(std::hash<std::string_view>()(view))];
  const Name* name = alike.load(std::memory_order_acquire);
  if (name == nullptr || !name->is(source, text)) {
    const OwnWork own;
    const std::lock_guard lock(mutex_);
    const std::pair key(source, std::string(view));
    auto known = names_.find(key);
    if (known == names_.end()) {
      const auto identity = static_cast<std::uint64_t>(source);
      const std::uint32_t number = numbers_.number_of(
          key.second, identity, identity, [&](const std::string& defined, bool /*is_exact*/) {
            return definitions_.add(
                formats::journal::RangeName{defined.empty() ? "(unnamed)" : defined, source});
          });
      if (names_.size() >= 2 * most_range_names) {
        return number;
      }
      known = names_.emplace(key, Name{key.second, source, number}).first;
    }
    name = &known->second;
    alike.store(name, std::memory_order_release);
  }
  recent.store(name, std::memory_order_release);
  return name->number;
}

}  // namespace landfall::tracer
