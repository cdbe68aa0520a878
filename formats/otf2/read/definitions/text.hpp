// Bytes from a file, as text.
#pragma once

#include <string>
#include <string_view>

namespace landfall::formats::otf2 {

/// With U+FFFD in place of whatever is not valid UTF-8.
std::string valid_utf8(std::string_view bytes);

}  // namespace landfall::formats::otf2
