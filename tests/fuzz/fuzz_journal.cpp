// One rank's journal through the conversion and the reader, as when a killed job is opened.
#include <stdexcept>

#include "formats/journal/scratch_folder.hpp"
#include "formats/otf2/read/read_archive.hpp"
#include "formats/otf2/write/recovery.hpp"
#include "tests/fuzz/bundle.hpp"
#include "tests/reader/support/invariants.hpp"

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  using namespace landfall;
  using namespace landfall::formats;
  const journal::ScratchFolder job(std::filesystem::temp_directory_path());
  const journal::ScratchFolder archive(std::filesystem::temp_directory_path());
  fuzz::unpack(data, size, job.path(), {"0.defs", "0.state", "0.0.calls", "landfall-job"});
  try {
    otf2::write::convert_journals(journal::JobFolder::find(job.path()).value(), archive.path());
    archives::check_invariants(otf2::read_archive(archive.path() / journal::anchor_name));
  } catch (const std::runtime_error&) {
    return 0;  // Refusing is right. A broken invariant is a logic_error.
  }
  return 0;
}
