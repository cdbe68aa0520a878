// What runs when the tracer is loaded, and when the process exits. The latter warns of a program
// that missed MPI_Init or MPI_Finalize.
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <cstdlib>
#include <string>
#include <vector>

#include "formats/journal/system/environment.hpp"
#include "tracer/preload/exports.hpp"
#include "tracer/this_process.hpp"

namespace landfall::tracer {
namespace {

bool was_initialized_unseen() {
  int is_initialized = 0;
  if (const auto ask = is_library_loaded() ? OWN(MPI_Initialized) : nullptr) {
    ask(&is_initialized);
  }
  return is_initialized != 0;
}

void explain_missing_init() {
  const std::string program = program_invocation_short_name;
  const char* rank = journal::rank_variable();
  const bool is_watched = !journal::variable(journal::watched_variable).empty();
  if ((rank == nullptr || journal::variable(rank) == "0") && was_initialized_unseen()) {
    tell_user("warning: no trace was written, because " + program +
              " called MPI through a dlopen handle or a private copy. Only calls to the global "
              "symbols are traced, such as those that dlsym(RTLD_DEFAULT, ...) finds");
    if (is_watched) {
      journal::renew_change_stamp(journal::output_folder());
    }
  } else if (this_process.is_first_rank && !is_watched && !has_output_changed()) {
    tell_user("warning: no trace was written, because " + program + " never called MPI_Init");
  }
}

/// Whether this tracer is the one to print warnings, where several are loaded. That is the one for
/// the program's MPI, or the first if the program has none.
bool is_tracer_that_warns() {
  if (is_library_loaded()) {
    return !is_left_to_other_tracer();
  }
  const std::vector<LoadedModule> modules = loaded_modules();
  const auto first = std::ranges::find_if(modules, &LoadedModule::is_tracer);
  return first == modules.end() || first->contains(reinterpret_cast<std::uintptr_t>(&this_process));
}

void at_exit(int, void*) {
  const OwnWork own;
  if (this_process.is_traced_rank() && !this_process.has_ended) {
    JournalHousekeeping::save_own_thread();
    this_process.member->warn_once("rank " + std::to_string(this_process.member->rank) +
                                   " exited without MPI_Finalize");
    journal::Rendezvous::call_off(this_process.member->folder.path());
    if (this_process.session != nullptr) {
      // A handler that exits may have interrupted the holder of a lock that the sampler needs.
      this_process.session->sampler.stop(1'000'000'000);
    }
  } else if (!this_process.saw_init && this_process.id == getpid() && is_tracer_that_warns()) {
    explain_missing_init();
  }
}

/// Registered this early, the handler runs after every static destructor.
[[gnu::constructor]] void at_load() {
  const OwnWork own;
  this_process.id = getpid();
  this_process.is_first_rank = is_launched_as_rank_zero();
  match_exports_to_library();
  on_exit(at_exit, nullptr);
}

}  // namespace
}  // namespace landfall::tracer
