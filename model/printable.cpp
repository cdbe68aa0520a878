#include "model/printable.hpp"

#include <algorithm>
#include <array>
#include <optional>
#include <utility>

namespace landfall::model {
namespace {

constexpr std::array<std::pair<char32_t, char32_t>, 7> unprintable_ranges{{
    {0x00, 0x1f},      // C0 controls
    {0x7f, 0x9f},      // DEL and C1 controls
    {0x061c, 0x061c},  // The Arabic direction mark
    {0x200e, 0x200f},  // Direction marks
    {0x2028, 0x202e},  // Line separators and direction overrides
    {0x2066, 0x2069},  // Direction isolates
    {0xfffe, 0xffff},  // Forbidden in XML
}};

struct Character {
  std::size_t bytes = 1;
  std::optional<char32_t> code;  ///< Empty if those bytes are not UTF-8.
};

/// Follows Unicode's table of well-formed byte sequences, which excludes overlong forms and
/// surrogates. `text` must not be empty.
Character first_character(std::string_view text) {
  const auto lead = static_cast<unsigned char>(text.front());
  if (lead < 0x80) {
    return {1, lead};
  }
  if (lead < 0xc2 || lead > 0xf4) {
    return {};
  }
  const std::size_t length = lead < 0xe0 ? 2 : lead < 0xf0 ? 3 : 4;
  unsigned lowest = lead == 0xe0 ? 0xa0U : lead == 0xf0 ? 0x90U : 0x80U;
  unsigned highest = lead == 0xed ? 0x9fU : lead == 0xf4 ? 0x8fU : 0xbfU;
  char32_t code = lead & (0x7fU >> length);
  for (std::size_t at = 1; at < length; ++at) {
    const unsigned byte = at < text.size() ? static_cast<unsigned char>(text[at]) : 0U;
    if (byte < lowest || byte > highest) {
      return {at, std::nullopt};
    }
    code = code << 6U | (byte & 0x3fU);
    lowest = 0x80;
    highest = 0xbf;
  }
  return {length, code};
}

bool is_unprintable(char32_t code) {
  return std::ranges::any_of(unprintable_ranges, [code](const auto& range) {
    return range.first <= code && code <= range.second;
  });
}

std::string spelled_out(char32_t code) {
  std::string text = code < 0x80 ? "\\x" : "\\u";
  for (int shift = code < 0x80 ? 4 : 12; shift >= 0; shift -= 4) {
    text += "0123456789abcdef"[(code >> shift) & 0xfU];
  }
  return text;
}

}  // namespace

std::string printable(std::string_view text) {
  std::string result;
  while (!text.empty()) {
    const Character character = first_character(text);
    if (!character.code) {
      result += "\ufffd";
    } else if (is_unprintable(*character.code)) {
      result += spelled_out(*character.code);
    } else {
      result += text.substr(0, character.bytes);
    }
    text.remove_prefix(character.bytes);
  }
  return result;
}

}  // namespace landfall::model
