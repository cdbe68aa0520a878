// Makes text from a trace or a path harmless in each kind of output. Any bytes are accepted.
#pragma once

#include <string>
#include <string_view>

#include "model/printable.hpp"

namespace landfall::report {

using model::printable;

/// For the content or a quoted attribute of HTML or XML: `printable`, with markup escaped.
std::string markup_text(std::string_view text);

/// A JSON string, quotes included.
std::string json_string(std::string_view text);

/// A CSV field: `printable`, quoted where needed, and never a formula to a spreadsheet.
std::string csv_field(std::string_view text);

}  // namespace landfall::report
