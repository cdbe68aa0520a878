// Hands over to `landfall-view`, so that `landfall` itself never links Qt.
#pragma once

#include <filesystem>
#include <string>
#include <string_view>
#include <vector>

namespace landfall::cli {

/// Throws if it is not installed beside this program, saying that `purpose` needs it.
std::filesystem::path find_viewer(std::string_view purpose);

/// The viewer takes this process's place, and gives its exit status.
[[noreturn]] void exec_viewer(const std::filesystem::path& viewer,
                              std::vector<std::string> arguments);

}  // namespace landfall::cli
