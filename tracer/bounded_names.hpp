// Numbers the names of a rank's files or ranges, and defines them in the journal. A program can
// make up any number of names. So past one bound, names that differ only in their digits share an
// entry (a family, such as "dump.#.txt"), and past another, all further names share one.
#pragma once

#include <cstdint>
#include <map>
#include <mutex>
#include <string>
#include <utility>

#include "formats/numbering.hpp"
#include "model/numbered_names.hpp"

namespace landfall::tracer {

class BoundedNames {
 public:
  struct Bounds {
    std::size_t of_a_family = 0;
    std::size_t names = 0;  ///< Up to a quarter as many family entries can be added to these.
  };

  BoundedNames(Bounds bounds, const char* name_of_the_rest)
      : bounds_(bounds), name_of_the_rest_(name_of_the_rest) {}

  /// `identity` tells apart things that have the same name. For a new entry, `define(name,
  /// is_exact)` must return its number. An entry that several things share gets `identity_of_many`.
  template <class Define>
  std::uint32_t number_of(const std::string& name, std::uint64_t identity,
                          std::uint64_t identity_of_many, Define define) {
    const std::lock_guard lock(mutex_);
    Key key(name, identity);
    if (const auto known = numbers_.find(key); known != numbers_.end()) {
      return known->second;
    }
    const std::string family = model::family_of(name);
    const bool is_exact =
        numbers_.size() < bounds_.names && members_[family]++ < bounds_.of_a_family;
    if (!is_exact) {
      key = {family, identity_of_many};
      if (numbers_.size() >= bounds_.names + bounds_.names / 4 && !numbers_.contains(key)) {
        key.first = name_of_the_rest_;
      }
    }
    return formats::find_or_define(numbers_, key, [&] { return define(key.first, is_exact); });
  }

 private:
  using Key = std::pair<std::string, std::uint64_t>;

  Bounds bounds_;
  const char* name_of_the_rest_;
  std::mutex mutex_;
  std::map<Key, std::uint32_t> numbers_;
  std::map<std::string, std::size_t> members_;
};

}  // namespace landfall::tracer
