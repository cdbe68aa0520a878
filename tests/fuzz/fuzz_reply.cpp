// An edited reply of the far side: the client may refuse it, but what it accepts must be safe to
// draw, to walk through and to compare.
#include "tests/fuzz/support/forgery.hpp"

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  landfall::fuzz::try_forged_reply({reinterpret_cast<const char*>(data), size});
  return 0;
}
