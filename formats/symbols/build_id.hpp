// A build id is raw bytes in a file and in a journal, and hexadecimal everywhere else.
#pragma once

#include <string>
#include <string_view>

namespace landfall::formats::symbols {

inline std::string build_id_in_hex(std::string_view bytes) {
  constexpr std::string_view digits = "0123456789abcdef";
  std::string text;
  for (const unsigned char byte : bytes) {
    text += digits[byte / digits.size()];
    text += digits[byte % digits.size()];
  }
  return text;
}

/// Check a trace's build id with this before it becomes part of a path, since a trace may hold any
/// text.
inline bool is_hex_build_id(std::string_view text) {
  return text.size() > 2 && text.find_first_not_of("0123456789abcdef") == std::string_view::npos;
}

}  // namespace landfall::formats::symbols
