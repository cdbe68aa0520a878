#include "cli/exec_viewer.hpp"

#include <fmt/format.h>

#include <system_error>

#include "cli/installation.hpp"
#include "cli/process.hpp"

namespace landfall::cli {

std::filesystem::path find_viewer(std::string_view purpose) {
  std::filesystem::path viewer = install_prefix() / "bin" / "landfall-view";
  if (!exists(viewer)) {
    throw std::runtime_error(fmt::format(
        "{} needs the viewer, and {} is not installed; it is built where Qt 6 is found. "
        "`landfall render -o FILE.svg` and `landfall export --to html` work without it",
        purpose, viewer.string()));
  }
  return viewer;
}

void exec_viewer(const std::filesystem::path& viewer, std::vector<std::string> arguments) {
  arguments.insert(arguments.begin(), viewer);
  throw std::system_error(exec_command(std::move(arguments)), std::generic_category(),
                          "cannot start " + viewer.string());
}

}  // namespace landfall::cli
