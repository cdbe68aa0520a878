#include "tracer/preload/launch.hpp"

#include <unistd.h>

#include <array>
#include <charconv>
#include <cstdlib>
#include <fstream>
#include <string_view>

#include "formats/hash.hpp"
#include "formats/journal/layout/packing.hpp"
#include "formats/journal/system/environment.hpp"
#include "formats/journal/system/liveness.hpp"
#include "tracer/clock.hpp"
#include "tracer/library/mpi.hpp"

namespace landfall::tracer {
namespace {

using journal::first_line;
using journal::variable;

std::string key_from(const std::string& text) {
  std::array<char, 16> digits{};
  return {digits.data(),
          std::to_chars(digits.begin(), digits.end(), formats::fingerprint(text), 16).ptr};
}

std::string process_file(pid_t process, const char* name) {
  return "/proc/" + std::to_string(process) + '/' + name;
}

long status_field(pid_t process, int number) {
  return std::atol(journal::process_status(process, number).c_str());
}

pid_t parent_of(pid_t process) {
  return static_cast<pid_t>(status_field(process, 4));
}

/// Hydra puts no name of the job in the environment, but its proxies all report to one address.
std::string hydra_job(pid_t proxy) {
  std::ifstream words(process_file(proxy, "cmdline"));
  std::string job;
  for (std::string word, before; std::getline(words, word, '\0'); before = word) {
    job += before == "--control-port" || before == "--pgid" ? word + ' ' : "";
  }
  return job;
}

std::string job_name() {
  std::string name;
  for (const char* source : {"PMIX_NAMESPACE", "OMPI_MCA_orte_precondition_transports", "PALS_APID",
                             "ALPS_APP_ID", "FLUX_JOB_ID", "MPIRUN_ID", "I_MPI_HYDRA_UUID"}) {
    name += variable(source);
  }
  for (pid_t process = getppid(); name.empty() && process > 1; process = parent_of(process)) {
    const std::string program = first_line(process_file(process, "comm"));
    if (program.find("pmi_proxy") != std::string::npos) {
      return hydra_job(process);
    }
    if (program == "slurmstepd") {
      return variable("SLURM_JOB_ID") + '.' + variable("SLURM_STEP_ID");
    }
  }
  return name;
}

/// The variables by which a launcher is recognised. In `launchers`, those that can start others
/// come last.
struct LauncherVariables {
  const char* name;
  const char* mark;
  const char* process;
  const char* processes;
};

constexpr LauncherVariables mpirun{"Open MPI's mpirun", "OMPI_COMM_WORLD_SIZE",
                                   "OMPI_COMM_WORLD_RANK", "OMPI_COMM_WORLD_SIZE"};
constexpr LauncherVariables hydra{"Hydra, the mpiexec of MPICH and Intel MPI", "MPI_LOCALRANKID",
                                  "PMI_RANK", "PMI_SIZE"};
constexpr LauncherVariables srun{"srun", "SLURM_STEP_ID", "SLURM_PROCID", "SLURM_STEP_NUM_TASKS"};
constexpr std::array launchers{
    is_open_mpi ? mpirun : hydra, is_open_mpi ? hydra : mpirun,
    LauncherVariables{"MVAPICH's mpirun_rsh", "MV2_COMM_WORLD_SIZE", "MV2_COMM_WORLD_RANK",
                      "MV2_COMM_WORLD_SIZE"},
    srun, LauncherVariables{"a launcher that speaks PMI", "PMI_SIZE", "PMI_RANK", "PMI_SIZE"}};

/// Whether srun's variables are only inherited: from an interactive shell, or from another
/// launcher's daemon.
bool is_outside_of_step() {
  for (pid_t process = getppid(); process > 1; process = parent_of(process)) {
    const std::string program = first_line(process_file(process, "comm"));
    if (program == "orted" || program == "prted" ||
        program.find("pmi_proxy") != std::string::npos) {
      return true;
    }
  }
  return !variable("SLURM_PTY_PORT").empty();
}

std::optional<LauncherPlace> read_place() {
  const auto number = [](const char* name) {
    return static_cast<std::uint32_t>(std::strtoul(variable(name).c_str(), nullptr, 10));
  };
  for (const LauncherVariables& launcher : launchers) {
    if (!variable(launcher.mark).empty() && !variable(launcher.processes).empty()) {
      if (std::string_view(launcher.name) == srun.name && is_outside_of_step()) {
        return std::nullopt;
      }
      return LauncherPlace{launcher.name, number(launcher.process), number(launcher.processes)};
    }
  }
  return std::nullopt;
}

void mark_spawned(Launch& launch) {
  launch.is_spawned = true;
  launch.output /= spawned_prefix + launch.job_key;
}

}  // namespace

Launch read_launch() {
  Launch launch{.output = journal::output_folder(), .place = read_place()};
  if (const char* rank = journal::rank_variable()) {
    launch.job_key = key_from(job_name() + ' ' + variable("PMI_SIZE"));
    launch.is_rank_zero = variable(rank) == "0";
  }
  if (!variable("OMPI_PARENT_PORT").empty() || variable("PMI_SPAWNED") == "1") {
    mark_spawned(launch);
  }
  return launch;
}

void complete_after_init(Launch& launch, int world_size) {
  if (launch.job_key.empty()) {
    launch.job_key = key_from(
        world_size == 1 ? journal::pack(journal::host_name(), getpid(), read_ns(CLOCK_REALTIME))
                        : std::to_string(world_size));
  }
  MPI_Comm parent{};
  OWN(MPI_Comm_get_parent)(&parent);
  if (parent != MPI_COMM_NULL && !launch.is_spawned) {
    mark_spawned(launch);
  }
  if (world_size == 1 && launch.place && launch.place->processes > 1) {
    launch.is_split_into_single_ranks = true;
    if (launch.place->process > 0) {
      launch.output /= lone_process_prefix + std::to_string(launch.place->process);
    }
  }
}

bool is_launched_as_rank_zero() {
  const char* rank = journal::rank_variable();
  if (rank == nullptr || variable(rank) != "0") {
    return false;
  }
  std::ifstream parents(process_file(getppid(), "environ"));
  for (std::string entry; std::getline(parents, entry, '\0');) {
    if (entry.starts_with(rank + std::string("="))) {
      return false;
    }
  }
  return getppid() > 1;
}

bool has_output_changed() {
  const std::chrono::milliseconds began(status_field(getpid(), 22) * 1000 / sysconf(_SC_CLK_TCK));
  const auto age = std::chrono::nanoseconds(read_ns(CLOCK_BOOTTIME)) - began;
  return journal::change_stamp(journal::output_folder()) >= std::chrono::file_clock::now() - age;
}

}  // namespace landfall::tracer
