// Notices where the order of matching may hide a message that the trace does not name.
#pragma once

#include "model/requests.hpp"

namespace landfall::formats::otf2 {

/// A wildcard receive that was freed or never reported does not say which message it took, so a
/// later receive for the same messages may be paired with too early a send.
/// Returns how many such later receives there are.
std::uint64_t receives_behind_wildcards(const model::Requests& requests);

}  // namespace landfall::formats::otf2
