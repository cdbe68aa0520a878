// A synthetic run of any size: a ring exchange, as a stencil code makes it.
#pragma once

#include "tests/reader/support/archive_writer.hpp"

namespace landfall::archives {

/// In each round every rank posts `outstanding` receives and as many sends, waits for them all,
/// makes one Sendrecv and joins an Allreduce: 8 x `outstanding` + 10 events.
struct Workload {
  int rounds = 100;
  int outstanding = 4;
  int tags = 4;
  int communicators = 1;
  bool blocking = false;  ///< Only Send and Recv instead, which need the most memory an event.
};

/// Writes and closes the main thread of every rank.
void add_workload(ArchiveWriter& archive, const Workload& workload);

/// Writes a whole archive, and returns its anchor file.
std::filesystem::path write_workload(const std::filesystem::path& folder,
                                     const ArchiveOptions& options, const Workload& workload);

}  // namespace landfall::archives
