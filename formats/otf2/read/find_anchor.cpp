#include "formats/otf2/read/find_anchor.hpp"

#include <algorithm>
#include <stdexcept>
#include <system_error>
#include <vector>

namespace landfall::formats::otf2 {

namespace fs = std::filesystem;

std::optional<fs::path> find_anchor(const fs::path& path) {
  std::error_code error;
  const fs::file_status status = fs::status(path, error);
  if (fs::is_regular_file(status)) {
    // The other files lie beside the anchor itself, not beside a link to it.
    const bool lone_link =
        fs::is_symlink(path) && !fs::exists(fs::path(path).replace_extension(".def"), error);
    return lone_link ? fs::canonical(path) : path;
  }
  if (!error && !fs::is_directory(status)) {
    throw std::runtime_error(path.string() + " is neither a regular file nor a folder");
  }
  const fs::directory_iterator entries(path, error);
  if (error) {
    throw std::system_error(error, path.string());
  }

  std::vector<fs::path> anchors;
  for (const fs::directory_entry& entry : entries) {
    if (entry.path().extension() == ".otf2" && entry.is_regular_file(error)) {
      if (entry.path().stem() == "traces") {
        return entry.path();
      }
      anchors.push_back(entry.path());
    }
  }
  if (anchors.size() > 1) {
    std::sort(anchors.begin(), anchors.end());
    throw std::runtime_error(path.string() + " holds several traces; name one, such as " +
                             anchors.front().string());
  }
  if (!anchors.empty()) {
    return anchors.front();
  }
  // The shell completes a name to the archive's own folder of event files first.
  const fs::path beside = (path / "").parent_path() += ".otf2";
  return fs::is_regular_file(beside, error) ? std::optional(beside) : std::nullopt;
}

}  // namespace landfall::formats::otf2
