#include "tracer/preload/membership.hpp"

#include "formats/journal/layout/file_layout.hpp"
#include "formats/journal/system/environment.hpp"
#include "formats/otf2/names.hpp"
#include "model/command_line.hpp"
#include "tracer/clock.hpp"

namespace landfall::tracer {
namespace {

std::filesystem::path chosen_local_folder(const Launch& launch, const journal::JobFolder& job) {
  const std::filesystem::path chosen = journal::variable(journal::journal_folder_variable);
  std::error_code ignored;
  return chosen.empty() ? chosen
                        : std::filesystem::absolute(chosen, ignored) /
                              ("landfall-" + launch.job_key + '-' + job.run_name());
}

DiskShare chosen_disk_share(const Launch& launch, const journal::JobFolder& job, std::uint32_t rank,
                            std::uint32_t world_size) {
  const std::string text = journal::variable(journal::disk_share_variable);
  if (!text.empty() && !journal::parse_disk_share(text) && rank == 0) {
    tell_user(std::string("warning: ") + journal::disk_share_variable + '=' + text +
              " is not a percentage from 1 to 100, so the default holds");
  }
  if (launch.is_split_into_single_ranks && launch.place) {
    return {job, launch.place->process, launch.place->processes, launch.place->processes};
  }
  return {job, rank, world_size};
}

}  // namespace

Membership::Membership(Launch own_launch, journal::JobFolder job_folder, std::uint32_t own_rank,
                       std::uint32_t size)
    : launch(std::move(own_launch)),
      rank(own_rank),
      world_size(size),
      folder(std::move(job_folder)),
      local_folder(chosen_local_folder(launch, folder)),
      clock_domain(tracer::clock_domain()),
      disks(chosen_disk_share(launch, folder, rank, world_size)) {
  try {
    if (!disks.has_room_to_record()) {
      throw journal::Error("there is too little free disk space to record it. " + disks.advice());
    }
    std::error_code ignored;
    std::filesystem::create_directory(journal::folder_of_rank(folder.path(), rank), ignored);
    definitions.emplace(
        definitions_path(),
        journal::Identity{rank, world_size, journal::host_name(), clock_domain, local_folder});
    rendezvous.emplace(folder.pinned(), rank, world_size);
    const DiskPart part = disks.part();
    if (part.bytes < DiskShare::least_to_record().bytes ||
        part.files < DiskShare::least_to_record().files) {
      note_shortage_in_trace();  // The ranks that have no room cannot say so.
    }
  } catch (const journal::Error& error) {
    warn_once("rank " + std::to_string(rank) + " runs untraced: " + error.what());
    // If the file is another job's, the others would count this rank as traced, and wait for it.
    journal::Rendezvous::call_off(folder.path());
    throw;
  }
}

journal::PinnedPath Membership::folder_of_own_rank() const {
  return folder.pinned().child(journal::folder_of_rank({}, rank));
}

journal::PinnedPath Membership::records_folder() const {
  return local_folder.empty() ? folder_of_own_rank() : local_folder;
}

journal::PinnedPath Membership::definitions_path() const {
  return folder_of_own_rank().child(journal::definitions_name(rank));
}

void Membership::note_shortage_in_trace() {
  try {
    if (definitions) {
      definitions->add(
          journal::Property{formats::otf2::rank_property::warning + std::string("free_space"),
                            "Free disk space limited the recording. " + disks.advice() + '.'});
    }
  } catch (const journal::Error&) {
    // Others have already filled the space that was freed. The trace still shows the gap.
  }
}

void Membership::tell_of_shortage() {
  note_shortage_in_trace();
  if (!launch.is_later_lone_process() && folder.claim_notice_of_shortage()) {
    tell_user("warning: free disk space limits the trace, so the middle of the run is dropped. " +
              disks.advice());
  }
}

void Membership::warn_once(const std::string& text) const {
  if (has_warned_.test_and_set()) {
    return;
  }
  if (folder.claim_warning()) {
    tell_user("warning: " + text + ". Read what was recorded with: landfall summary " +
              model::trace_word(folder.path_for_user()));
  } else if (rank == 0 && folder.is_lost()) {
    tell_user("warning: no trace could be written, because " + launch.output.string() +
              " was removed or made unwritable while the job ran");
  }
}

void Membership::add_clock_pair(const journal::ClockPair& pair) {
  clock_pairs.push_back(pair);
  definitions->add(pair);
}

}  // namespace landfall::tracer
