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

}  // namespace landfall::formats::journal
