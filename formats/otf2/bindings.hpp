// Tells the frames that only pass a call on to MPI from the program's own. The writer uses this,
// and so does the reader for frames that it names from a debug file.
#pragma once

#include <algorithm>
#include <cctype>
#include <span>
#include <string>
#include <string_view>

namespace landfall::formats::otf2 {

struct FrameNames {
  std::string_view function;
  std::string_view module;
};

/// "mpi_send" for MPI_Send and for what Fortran and other tools call it: PMPI_Send, mpi_send_f08_.
inline std::string plain_mpi_name(std::string_view function) {
  std::string name(function);
  std::ranges::transform(name, name.begin(), [](unsigned char letter) {
    return static_cast<char>(std::tolower(letter));
  });
  name.erase(0, name.starts_with("pmpi_") ? 1 : 0);
  name.erase(name.find_last_not_of('_') + 1);
  name.erase(std::min(name.find("_f08"), name.size()));
  return name;
}

/// How many frames only hand a call of `function` on: mpi4py's, those of the C++ binding in MPI's
/// header, and another tool's wrapper of the same function, with whatever that calls.
/// `path` runs from the innermost frame outwards, and ends before the first of Python.
inline std::size_t count_binding_frames(std::span<const FrameNames> path,
                                        std::string_view function) {
  // A tool's wrapper calls MPI itself or through a helper or two.
  constexpr std::size_t most_wrapper_frames = 4;
  const std::string wanted = plain_mpi_name(function);
  std::size_t count = 0;
  for (std::size_t index = 0; index < path.size(); ++index) {
    const auto [name, module] = path[index];
    const bool is_binding =
        name.starts_with("MPI::") || module.find("/mpi4py/MPI.") != std::string_view::npos;
    if (is_binding ? index == count
                   : index < count + most_wrapper_frames && plain_mpi_name(name) == wanted) {
      count = index + 1;
    }
  }
  return count;
}

}  // namespace landfall::formats::otf2
