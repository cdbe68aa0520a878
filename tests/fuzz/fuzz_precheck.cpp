// Any bytes, as each kind of OTF2 file, through the pre-check alone.
#include <cstdint>
#include <cstdlib>
#include <sstream>

#include "formats/otf2/read/check/precheck.hpp"

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  using namespace landfall::formats::otf2;
  const std::string bytes(reinterpret_cast<const char*>(data), size);
  precheck_anchor(bytes);
  // Tiny chunks let a short input cross their edges.
  for (const std::uint64_t chunk_size : {64U, 1U << 18U}) {
    for (const FileKind kind :
         {FileKind::events, FileKind::local_definitions, FileKind::global_definitions}) {
      std::istringstream file(bytes);
      const Precheck result = precheck(file, {.kind = kind, .chunk_size = chunk_size});
      const bool times_in_order = result.records == 0 || result.times.first <= result.times.last;
      if (2 * result.records > size || !times_in_order) {
        std::abort();
      }
    }
  }
  return 0;
}
