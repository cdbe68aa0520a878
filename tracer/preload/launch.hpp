// What the launcher's environment says of this job. Read it before MPI_Init, which alters it.
#pragma once

#include <cstdint>
#include <filesystem>
#include <optional>
#include <string>

namespace landfall::tracer {

/// The folders of spawned jobs begin with this.
inline constexpr const char* spawned_prefix = "spawned-";

/// The prefix of the folders of all processes but the first, if the launch
/// `is_split_into_single_ranks`.
inline constexpr const char* lone_process_prefix = "process-";

/// A process's place among those that one launcher started.
struct LauncherPlace {
  const char* launcher = "";
  std::uint32_t process = 0;
  std::uint32_t processes = 0;
};

struct Launch {
  std::filesystem::path output;
  /// The same on all ranks, and as different from other jobs' as the launcher allows. It is a
  /// fingerprint, so none of the launcher's keys can be read from it. Empty without a launcher.
  std::string job_key;
  bool is_rank_zero = false;
  bool is_spawned = false;  ///< By MPI_Comm_spawn; such a job gets a folder within the output.
  std::optional<LauncherPlace> place;
  /// The launcher started several processes, but MPI finds this one alone, as under another MPI's
  /// launcher. Each but the first gets a folder within the output.
  bool is_split_into_single_ranks = false;

  /// Whether this is one of those processes, and not the first. It leaves the routine messages to
  /// the first.
  bool is_later_lone_process() const {
    return is_split_into_single_ranks && place && place->process > 0;
  }
};

Launch read_launch();
/// Fills in what only MPI can tell.
void complete_after_init(Launch& launch, int world_size);
/// Whether the launcher itself started this process, and as rank 0.
bool is_launched_as_rank_zero();
/// Whether a job has written to the output since this process began, even before an exec.
bool has_output_changed();

}  // namespace landfall::tracer
