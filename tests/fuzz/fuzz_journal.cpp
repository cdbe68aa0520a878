// One rank's journal through the conversion and the reader, as when a killed job is opened.
#include <stdexcept>

#include "formats/journal/system/scratch_folder.hpp"
#include "formats/recovery/read_journals.hpp"
#include "tests/fuzz/bundle.hpp"
#include "tests/reader/support/invariants.hpp"

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  using namespace landfall;
  using namespace landfall::formats;
  const journal::ScratchFolder job(std::filesystem::temp_directory_path());
  const journal::ScratchFolder scratch(std::filesystem::temp_directory_path());
  fuzz::unpack(data, size, job.path(), {"0.defs", "0.state", "0.0.calls", "landfall-job"});
  try {
    archives::check_invariants(
        recovery::read_journals(journal::JobFolder::find(job.path()).value(), scratch.path()));
  } catch (const std::runtime_error&) {
    return 0;  // Refusing is right. A broken invariant is a logic_error.
  }
  return 0;
}
