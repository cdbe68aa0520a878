#pragma once

#include <string_view>

namespace landfall::index {

/// "0.1.0 (3f9a1c07b2e4)": the version, and a hash of the source that reads and analyses traces.
/// Programs that have the same one can share an index or a connection, whatever compiled them.
std::string_view build_identity();

}  // namespace landfall::index
