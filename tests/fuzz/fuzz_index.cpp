// An index whose files were edited and given new checksums: its reader may refuse it, and any
// request to it may throw, but nothing may crash, hang or run out of memory.
#include "tests/fuzz/support/forgery.hpp"

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  landfall::fuzz::try_forged_index({reinterpret_cast<const char*>(data), size});
  return 0;
}
