#include "formats/journal/layout.hpp"

#include "formats/journal/file.hpp"

namespace landfall::formats::journal {

void Signature::check(const std::filesystem::path& file) const {
  if (magic != Signature().magic) {
    throw Error(file, "not a Landfall journal");
  }
  if (version != format_version) {
    throw Error(file, "journal format " + std::to_string(version) + " needs a newer Landfall");
  }
}

void remove_records(const std::filesystem::path& folder, std::uint32_t rank) {
  std::error_code ignored;
  std::filesystem::remove(folder / state_name(rank), ignored);
  std::uint32_t thread = 0;
  while (std::filesystem::remove(folder / thread_name(rank, thread), ignored)) {
    ++thread;
  }
}

}  // namespace landfall::formats::journal
