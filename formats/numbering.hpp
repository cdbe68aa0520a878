// Gives each distinct definition one number, in a journal or in an archive.
#pragma once

#include <cstdint>
#include <map>
#include <vector>

namespace landfall::formats {

/// The number that `numbers` has for `key`. A new key gets the result of `define()`.
template <class Map, class Define>
std::uint32_t find_or_define(Map& numbers, const typename Map::key_type& key, Define define) {
  const auto known = numbers.find(key);
  return known != numbers.end() ? known->second : numbers.emplace(key, define()).first->second;
}

/// Appends a definition, and returns its index.
template <class T>
std::uint32_t append_definition(std::vector<T>& all, const T& definition) {
  all.push_back(definition);
  return static_cast<std::uint32_t>(all.size() - 1);
}

/// Numbers distinct values densely, in the order in which they first appear.
template <class T>
class Numbering {
 public:
  std::uint32_t operator()(const T& value) {
    return find_or_define(numbers_, value, [&] { return append_definition(values_, value); });
  }

  std::uint32_t size() const { return static_cast<std::uint32_t>(values_.size()); }
  const T& operator[](std::uint32_t number) const { return values_[number]; }
  const std::vector<T>& values() const { return values_; }

 private:
  std::map<T, std::uint32_t> numbers_;
  std::vector<T> values_;
};

}  // namespace landfall::formats
