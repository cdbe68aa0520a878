// Makes any bytes harmless on a terminal. It needs only the standard library, so the tracer uses it
// too.
#pragma once

#include <string>
#include <string_view>

namespace landfall::model {

/// Valid UTF-8 on one line. Control characters and those that reorder text are spelled out, as in
/// "\x1b" and "\u202e". Bytes that are not UTF-8 become U+FFFD.
std::string printable(std::string_view text);

}  // namespace landfall::model
