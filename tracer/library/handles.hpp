// What the wrappers remember of windows, files and persistent requests. An entry stays when its
// handle is freed, and is overwritten when the library uses that handle again.
#pragma once

#include <cstdint>
#include <vector>

#include "formats/journal/layout/definitions.hpp"
#include "formats/journal/layout/packed_operation.hpp"
#include "tracer/library/file_size.hpp"
#include "tracer/library/handle_map.hpp"
#include "tracer/library/mpi.hpp"

namespace landfall::tracer {

struct Window {
  /// The number of its definition. The groups of its open epochs are given by number too.
  std::uint32_t number = 0;
  std::uint32_t access_group = journal::no_number;
  std::uint32_t exposure_group = journal::no_number;
};

struct OpenFile {
  std::uint32_t number = 0;
  // The file view. Offsets count in units from the displacement, and `unit` is zero if the view has
  // holes.
  std::uint64_t displacement = 0;
  std::uint64_t unit = 1;
  bool is_sequential = false;  ///< MPI_MODE_SEQUENTIAL: asking for its position is an error.
  FileSize size;
};

struct Handles {
  HandleMap<Window> windows;
  HandleMap<OpenFile> files;
  /// What each start of a persistent neighbourhood collective exchanges with whom.
  HandleMap<std::vector<journal::PackedOperation>> neighbourhoods;
};

}  // namespace landfall::tracer
