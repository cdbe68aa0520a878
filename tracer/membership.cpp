#include "tracer/membership.hpp"

#include "formats/journal/environment.hpp"
#include "formats/journal/layout.hpp"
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

}  // namespace

Membership::Membership(Launch own_launch, journal::JobFolder job_folder, std::uint32_t own_rank,
                       std::uint32_t size)
    : launch(std::move(own_launch)),
      rank(own_rank),
      world_size(size),
      folder(std::move(job_folder)),
      local_folder(chosen_local_folder(launch, folder)),
      clock_domain(tracer::clock_domain()) {
  try {
    std::error_code ignored;
    std::filesystem::create_directory(journal::folder_of_rank(folder.path(), rank), ignored);
    definitions.emplace(
        definitions_path(),
        journal::Identity{rank, world_size, journal::host_name(), clock_domain, local_folder});
    rendezvous.emplace(folder.path(), rank, world_size);
  } catch (const journal::Error& error) {
    warn_once("rank " + std::to_string(rank) + " runs untraced: " + error.what());
    // If the file is another job's, the others would count this rank as traced, and wait for it.
    journal::Rendezvous::call_off(folder.path());
    throw;
  }
}

std::filesystem::path Membership::records_folder() const {
  return local_folder.empty() ? journal::folder_of_rank(folder.path(), rank) : local_folder;
}

std::filesystem::path Membership::definitions_path() const {
  return journal::folder_of_rank(folder.path(), rank) / journal::definitions_name(rank);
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
