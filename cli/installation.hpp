// Finds the rest of Landfall from the running program, so that an install works wherever it is.
#pragma once

#include <filesystem>

namespace landfall::cli {

/// The folder that holds bin/ and lib/, with symbolic links resolved. A build tree is one too.
inline std::filesystem::path install_prefix() {
  return std::filesystem::canonical("/proc/self/exe").parent_path().parent_path();
}

}  // namespace landfall::cli
