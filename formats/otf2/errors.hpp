// Turns libotf2's failures into exceptions, and keeps its own lines off stderr.
//
// Some of its calls report success after losing data, and tell only the error callback. So the
// callback's first message is latched per thread, and fails the next check on that thread.
#pragma once

#include <otf2/OTF2_ErrorCodes.h>

#include <string_view>

namespace landfall::formats::otf2 {

/// Installs the process-wide callback, and forgets what this thread had latched.
/// Call it before each piece of work with libotf2, on the thread that does the work.
void capture_errors();

/// Throws std::runtime_error, "`what`: cause", on a bad code or a latched error, which it clears.
void check(OTF2_ErrorCode code, std::string_view what);

/// The same for a function that returns a handle, or null on failure.
template <class Handle>
Handle* checked(Handle* handle, std::string_view what) {
  check(handle == nullptr ? OTF2_ERROR_INVALID : OTF2_SUCCESS, what);
  return handle;
}

}  // namespace landfall::formats::otf2
