#include "cli/team.hpp"

#include <dlfcn.h>
#include <fcntl.h>
#include <fmt/format.h>
#include <sys/resource.h>
#include <tbb/global_control.h>
#include <unistd.h>

#include <algorithm>
#include <fstream>
#include <memory>
#include <thread>

#include "cli/exit_status.hpp"
#include "cli/installation.hpp"
#include "cli/launcher.hpp"
#include "cli/mpi_library.hpp"
#include "cli/process.hpp"
#include "formats/journal/system/environment.hpp"
#include "model/wording.hpp"

namespace landfall::cli {
namespace {

namespace fs = std::filesystem;
using formats::journal::rank_variable;
using formats::journal::variable;
using shards::mpi::Job;

/// The number in the first of these variables that is set.
std::optional<std::size_t> number_from(std::initializer_list<const char*> names) {
  for (const char* name : names) {
    if (name != nullptr && !variable(name).empty()) {
      return std::strtoul(variable(name).c_str(), nullptr, 10);
    }
  }
  return std::nullopt;
}

bool is_first_on_its_host() {
  return number_from({"OMPI_COMM_WORLD_LOCAL_RANK", "MPI_LOCALRANKID", "PALS_LOCAL_RANKID",
                      "SLURM_LOCALID"})
             .value_or(0) == 0;
}

fs::path module_named(const std::string& mpi) {
  return install_prefix() / "lib" / ("liblandfall-parallel-" + mpi + ".so");
}

/// Guesses the MPI from the launcher. srun and similar launchers can start either, but Open MPI
/// works with them only through PMIx.
std::string likely_mpi() {
  if (const MpiFamily family = family_of_own_launcher(); family != MpiFamily::unknown) {
    return family == MpiFamily::open_mpi ? "openmpi" : "mpich";
  }
  const bool prefers_open_mpi = !variable("PMIX_RANK").empty() || !exists(module_named("mpich"));
  return prefers_open_mpi && exists(module_named("openmpi")) ? "openmpi" : "mpich";
}

void* open_with_mpi(const fs::path& module, const std::string& mpi) {
  // MPI's own plug-ins look for its symbols in the global scope.
  constexpr int mode = RTLD_NOW | RTLD_GLOBAL;
  void* handle = dlopen(module.c_str(), mode);
  if (handle == nullptr) {
    load_mpi_library(mpi == "openmpi" ? MpiFamily::open_mpi : MpiFamily::mpich);
    handle = dlopen(module.c_str(), mode);
  }
  return handle != nullptr ? handle : throw std::runtime_error(dlerror());
}

/// The module is never unloaded: MPI leaves threads and exit handlers behind.
shards::mpi::Start load_module(const std::string& mpi) {
  const fs::path module = module_named(mpi);
  if (!exists(module)) {
    throw std::runtime_error(fmt::format(
        "--parallel needs {}: install the package landfall-{}, or build Landfall where this MPI's "
        "mpicc is found",
        module.string(), mpi));
  }
  void* start = nullptr;
  try {
    start = dlsym(open_with_mpi(module, mpi), shards::mpi::start_name);
    if (start == nullptr) {
      throw std::runtime_error(dlerror());
    }
  } catch (const std::runtime_error& error) {
    throw std::runtime_error(
        fmt::format("--parallel: on {}: {}", formats::journal::host_name(), error.what()));
  }
  return reinterpret_cast<shards::mpi::Start>(start);
}

/// Under another MPI's launcher each process believes that it is alone, and would do all the work.
void require_one_job(const Job& job, std::size_t started, const std::string& mpi) {
  if (job.shards == 1 && started > 1) {
    throw std::runtime_error(fmt::format(
        "--parallel: the launcher started {} processes, but {} does not see them: use its own "
        "launcher, or choose the other MPI with --mpi",
        started, mpi));
  }
}

/// A descriptor for progress. The launcher connects our stderr to a pipe, but if it runs on this
/// host, its own stderr may be a terminal.
int terminal_of_launcher() {
  for (const fs::path& folder : ancestor_processes()) {
    std::string name;
    std::getline(std::ifstream(folder / "comm"), name);
    if (is_launcher_name(name)) {
      std::error_code ignored;
      const std::string device = fs::read_symlink(folder / "fd" / "2", ignored);
      const bool is_terminal = device.starts_with("/dev/pts/") || device.starts_with("/dev/tty");
      return is_terminal ? open(device.c_str(), O_WRONLY | O_NOCTTY | O_CLOEXEC) : no_terminal;
    }
  }
  return no_terminal;
}

/// Without this limit, every unbound process would start a thread for each CPU of its host.
std::size_t fair_share_of_threads(const Job& job) {
  return std::max<std::size_t>(1,
                               std::thread::hardware_concurrency() / job.processes_on_this_host());
}

void tell_cost(const Team& team) {
  const shards::Exchange exchange = team.exchange();
  const shards::Usage usage = exchange.usage();
  rusage resources{};
  getrusage(RUSAGE_SELF, &resources);
  const std::uint64_t peak =
      exchange.reduce(static_cast<std::uint64_t>(resources.ru_maxrss) * 1024,
                      [](std::uint64_t& most, std::uint64_t more) { most = std::max(most, more); });
  const std::uint64_t bytes = exchange.sum(usage.bytes_sent);
  if (team.is_root() && !exchange.is_alone()) {
    tell(fmt::format("{} processes exchanged {} in {} ({} in sweeps); the largest held {}",
                     exchange.size(), model::format_bytes(bytes),
                     model::format_count(usage.rounds, "round"),
                     model::format_count(usage.sweep_rounds), model::format_bytes(peak)));
  }
}

int work_in(Job& job, const ParallelOptions& options, const std::function<int(const Team&)>& work) {
  const tbb::global_control threads(tbb::global_control::max_allowed_parallelism,
                                    fair_share_of_threads(job));
  const bool is_root = job.own.index() == 0;
  const int terminal = !is_root           ? no_terminal
                       : options.progress ? STDERR_FILENO
                                          : terminal_of_launcher();
  const Team team(&job, terminal);
  int status = exit_status::done;
  Job::Outcome outcome = Job::Outcome::done;
  std::exception_ptr failure;
  try {
    status = work(team);
    tell_cost(team);
  } catch (const model::Cancelled&) {
    outcome = Job::Outcome::cancelled;
  } catch (...) {
    outcome = Job::Outcome::failed;
    failure = std::current_exception();
  }
  switch (job.finish(outcome)) {
    case Job::Duty::tell_failure:
      std::rethrow_exception(failure);
    case Job::Duty::tell_and_abort:
      job.abort(tell_failure(failure));
    case Job::Duty::none:
      break;
  }
  return is_root ? status : exit_status::done;
}

}  // namespace

void Team::tell(std::string_view message) const {
  if (is_root()) {
    cli::tell(message);
  }
}

void Team::warn(std::string_view message) const {
  if (is_root()) {
    cli::warn(message);
  }
}

model::Progress Team::progress(ProgressLine& line) const {
  model::Progress shown = line.progress();
  if (job_ == nullptr) {
    return shown;
  }
  return {.on_step = [job = job_, shown](std::string_view stage, double fraction) {
    job->notice_failure();
    shown.step(stage, fraction);
  }};
}

int work_as_team(const ParallelOptions& options, const std::function<int(const Team&)>& work) {
  if (!options.wanted || rank_variable() == nullptr) {
    return work(Team(nullptr, options.progress ? std::optional(STDERR_FILENO) : std::nullopt));
  }
  const std::string mpi = options.mpi.empty() ? likely_mpi() : options.mpi;
  // MPI_Init sets some of the launchers' variables itself.
  const bool is_later = is_later_process_of_a_job();
  const std::size_t started =
      number_from({"OMPI_COMM_WORLD_SIZE", "PMI_SIZE", "SLURM_STEP_NUM_TASKS"}).value_or(1);
  std::unique_ptr<Job> job;
  try {
    job.reset(load_module(mpi)());
  } catch (const std::runtime_error&) {
    // Without MPI the processes cannot agree on who reports the error. All on one host fail in the
    // same way, so the first on each host reports it.
    if (is_first_on_its_host()) {
      throw;
    }
    return exit_status::done;
  }
  if (job->shards == 1 && is_later) {
    job->finish(Job::Outcome::done);
    return exit_status::done;
  }
  return work_in(*job, options, [&](const Team& team) {
    require_one_job(*job, started, mpi);
    return work(team);
  });
}

bool is_later_process_of_a_job() {
  return number_from({rank_variable()}).value_or(0) > 0;
}

}  // namespace landfall::cli
