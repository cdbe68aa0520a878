// Holds any number of values in a fixed amount of memory: the rest goes into a temporary file that
// has no name.
#pragma once

#include <cstdint>
#include <optional>
#include <string>

#include "formats/journal/system/file.hpp"
#include "shards/packing.hpp"

namespace landfall::runs {

/// Failures throw, naming the file and the cause.
class Spool {
 public:
  template <class Value>
  struct Place {
    std::uint64_t offset = 0;
    std::uint64_t size = 0;
  };

  template <class Value>
  Place<Value> put(const Value& value) {
    const shards::Bytes bytes = shards::pack(value);
    return {append(bytes), bytes.size()};
  }

  template <class Value>
  Value get(Place<Value> place) const {
    return shards::unpack<Value>(read(place.offset, place.size));
  }

 private:
  /// Returns their offset.
  std::uint64_t append(const shards::Bytes& bytes);
  shards::Bytes read(std::uint64_t offset, std::uint64_t size) const;

  std::optional<formats::journal::File> file_;
  std::uint64_t in_file_ = 0;
  shards::Bytes newest_;  ///< What comes after the file's end.
};

}  // namespace landfall::runs
