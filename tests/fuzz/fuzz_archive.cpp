// An archive of two ranks through the pre-check, libotf2 and the reader: what the pre-check lets
// pass must not harm libotf2, and what the reader accepts must keep the model's invariants.
#include <stdexcept>

#include "formats/journal/system/scratch_folder.hpp"
#include "formats/otf2/read/read_archive.hpp"
#include "tests/fuzz/bundle.hpp"
#include "tests/reader/support/invariants.hpp"

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  using namespace landfall;
  using namespace std::chrono_literals;
  const formats::journal::ScratchFolder folder(std::filesystem::temp_directory_path());
  fuzz::unpack(data, size, folder.path(),
               {"traces.otf2", "traces.def", "traces/0.def", "traces/0.evt", "traces/1.def",
                "traces/1.evt"});
  try {
    for (const model::TimeRange time : {model::all_time, model::TimeRange{105us, 225us}}) {
      archives::check_invariants(
          formats::otf2::read_archive(folder.path() / "traces.otf2", {time}));
    }
  } catch (const std::runtime_error&) {
    return 0;  // Refusing is right. A broken invariant is a logic_error.
  }
  return 0;
}
