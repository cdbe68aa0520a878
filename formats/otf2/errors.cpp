#include "formats/otf2/errors.hpp"

#include <array>
#include <cstdarg>
#include <cstdint>
#include <cstdio>
#include <mutex>
#include <stdexcept>
#include <string>
#include <utility>

namespace landfall::formats::otf2 {
namespace {

/// Has no destructor and never allocates: a program may call MPI_Finalize from a static
/// destructor, and the callback may be telling us that memory ran out.
struct Latch {
  OTF2_ErrorCode code = OTF2_SUCCESS;
  std::array<char, 1024> message{};
};

thread_local Latch latch;

OTF2_ErrorCode latch_first_error(void* /*user*/, const char* /*file*/, std::uint64_t /*line*/,
                                 const char* /*function*/, OTF2_ErrorCode code, const char* format,
                                 va_list arguments) {
  // Warnings have negative codes. The first message of a chain has the path and the cause.
  if (code > OTF2_SUCCESS && latch.code == OTF2_SUCCESS) {
    latch.code = code;
    latch.message.front() = '\0';
    if (format != nullptr) {
      std::vsnprintf(latch.message.data(), latch.message.size(), format, arguments);
    }
  }
  return code;
}

}  // namespace

void capture_errors() {
  static std::once_flag installed;
  std::call_once(installed, [] { OTF2_Error_RegisterCallback(latch_first_error, nullptr); });
  latch.code = OTF2_SUCCESS;
}

void check(OTF2_ErrorCode code, std::string_view what) {
  if (code == OTF2_SUCCESS && latch.code == OTF2_SUCCESS) {
    return;
  }
  const OTF2_ErrorCode latched = std::exchange(latch.code, OTF2_SUCCESS);
  std::string text = std::string(what) + ": ";
  if (latched == OTF2_SUCCESS) {
    text += OTF2_Error_GetDescription(code);
  } else {
    text += std::string(OTF2_Error_GetDescription(latched)) + " (" + latch.message.data() + ")";
  }
  throw std::runtime_error(text);
}

}  // namespace landfall::formats::otf2
