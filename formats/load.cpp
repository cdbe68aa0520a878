#include "formats/load.hpp"

#include <stdexcept>

#include "formats/otf2/read/find_anchor.hpp"
#include "formats/otf2/read/read_archive.hpp"

namespace landfall::formats {

model::Trace load_trace(const std::filesystem::path& path, const model::Selection& selection,
                        const model::Progress& progress) {
  const std::optional<std::filesystem::path> anchor = otf2::find_anchor(path);
  if (!anchor) {
    throw std::runtime_error(path.string() + " holds no trace: it has no .otf2 anchor file");
  }
  return otf2::read_archive(*anchor, selection, progress);
}

}  // namespace landfall::formats
