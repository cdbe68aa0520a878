// The names that OTF2 gives to an archive's files. `base` is the anchor's path without ".otf2".
#pragma once

#include <cstdint>
#include <string>

namespace landfall::formats::otf2 {

inline std::string global_definitions_file(const std::string& base) {
  return base + ".def";
}

inline std::string local_definitions_file(const std::string& base, std::uint64_t location) {
  return base + '/' + std::to_string(location) + ".def";
}

inline std::string events_file(const std::string& base, std::uint64_t location) {
  return base + '/' + std::to_string(location) + ".evt";
}

}  // namespace landfall::formats::otf2
