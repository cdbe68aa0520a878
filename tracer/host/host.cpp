#include "tracer/host/host.hpp"

#include <sched.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <cstdlib>
#include <fstream>
#include <sstream>
#include <utility>
#include <vector>

#include "formats/hash.hpp"
#include "formats/journal/system/environment.hpp"
#include "formats/otf2/names.hpp"

namespace landfall::tracer {
namespace {

namespace fs = std::filesystem;
namespace property = formats::otf2::rank_property;
using formats::journal::first_line;

/// Describes the first CPU. On Arm, /proc/cpuinfo has no name, only the implementer and part
/// numbers.
void describe_cpu_model(Properties& properties) {
  std::ifstream file("/proc/cpuinfo");
  std::string maker;
  for (std::string line; std::getline(file, line);) {
    const std::size_t colon = line.find(": ");
    const std::string value = colon != std::string::npos ? line.substr(colon + 2) : "";
    if (line.starts_with("CPU implementer")) {
      maker = "implementer " + value + ", part ";
    } else if (!value.empty() && (line.starts_with("model name") || line.starts_with("CPU part"))) {
      properties[property::cpu_model] = maker + value;
      return;
    }
  }
}

/// "0,4" or "0-1"; empty if the kernel does not say.
std::string siblings_of(std::size_t cpu) {
  return first_line("/sys/devices/system/cpu/cpu" + std::to_string(cpu) +
                    "/topology/thread_siblings_list");
}

/// How many CPUs a list such as "0-3,8" names.
long size_of_list(const std::string& list) {
  long size = 0;
  std::istringstream ranges(list);
  for (std::string range; std::getline(ranges, range, ',');) {
    const std::size_t dash = range.find('-');
    size += dash == std::string::npos
                ? 1
                : std::atol(range.c_str() + dash + 1) - std::atol(range.c_str()) + 1;
  }
  return size;
}

/// The rank's cgroups that have `controller`, and those above them, outermost first. It serves both
/// versions of cgroups.
std::vector<fs::path> cgroups_with(const std::string& controller) {
  std::vector<fs::path> groups;
  std::ifstream file("/proc/self/cgroup");
  for (std::string id, controllers, path; std::getline(file, id, ':') &&
                                          std::getline(file, controllers, ':') &&
                                          std::getline(file, path);) {
    if (controllers.empty() ||
        (',' + controllers + ',').find(',' + controller + ',') != std::string::npos) {
      fs::path group = fs::path("/sys/fs/cgroup") / controllers;
      for (const fs::path& step : fs::path(path)) {
        groups.push_back(group /= step.relative_path());
      }
    }
  }
  return groups;
}

/// A batch system keeps a job on its part of a shared host with a cpuset. Slurm can also give one
/// to each step and task, and those follow the launcher's options.
void describe_cpus_of_host(Properties& properties) {
  long cpus = sysconf(_SC_NPROCESSORS_ONLN);
  properties[property::host_cpus] = std::to_string(cpus);
  for (const fs::path& group : cgroups_with("cpuset")) {
    if (group.native().find("/step_") != std::string::npos) {
      continue;
    }
    for (const char* name : {"cpuset.cpus.effective", "cpuset.effective_cpus"}) {
      const long size = size_of_list(first_line(group / name));
      cpus = size > 0 ? std::min(cpus, size) : cpus;
    }
  }
  properties[property::available_cores] =
      std::to_string(std::max(1L, cpus / hardware_threads_per_core()));
}

/// A launcher inside a batch system's step inherits the step's variables, so those are tested last.
const char* launcher_name() {
  constexpr std::array<std::pair<const char*, const char*>, 7> marks{
      {{"OMPI_COMM_WORLD_SIZE", "openmpi"},
       {"MPI_LOCALRANKID", "hydra"},
       {"MV2_COMM_WORLD_SIZE", "other"},
       {"PALS_APID", "pals"},
       {"ALPS_APP_PE", "aprun"},
       {"FLUX_TASK_RANK", "flux"},
       {"SLURM_STEP_ID", "srun"}}};
  for (const auto& [variable, name] : marks) {
    if (std::getenv(variable) != nullptr) {
      return name;
    }
  }
  return "other";
}

/// In thousandths of a CPU; zero for none.
long quota_of(const fs::path& group) {
  std::string text = first_line(group / "cpu.max");
  if (text.empty()) {
    text = first_line(group / "cpu.cfs_quota_us") + ' ' + first_line(group / "cpu.cfs_period_us");
  }
  char* rest = nullptr;
  const long quota = std::strtol(text.c_str(), &rest, 10);
  const long period = std::strtol(rest, nullptr, 10);
  return quota > 0 && period > 0 ? quota * 1000 / period : 0;
}

/// The tightest quota of the rank's cgroup and those above it.
void describe_quota(Properties& properties) {
  long tightest = 0;
  for (const fs::path& group : cgroups_with("cpu")) {
    if (const long quota = quota_of(group); quota > 0 && (tightest == 0 || quota < tightest)) {
      tightest = quota;
      properties[property::cpu_quota] = std::to_string(quota);
      // Only a hash is recorded, since the path can contain the user's name.
      properties[property::quota_group] = std::to_string(formats::fingerprint(group.native()));
    }
  }
}

void append_to_list(std::string& list, const std::string& item) {
  list.append(list.empty() ? "" : ",").append(item);
}

}  // namespace

long hardware_threads_per_core() {
  return std::max(1L, size_of_list(siblings_of(0)));
}

bool CpuSet::read() {
  return sched_getaffinity(0, sizeof words_, reinterpret_cast<cpu_set_t*>(words_.data())) == 0;
}

std::vector<std::size_t> CpuSet::members() const {
  std::vector<std::size_t> cpus;
  for (std::size_t cpu = 0; cpu < most_cpus; ++cpu) {
    if ((words_[cpu / per_word] >> cpu % per_word & 1) != 0) {
      cpus.push_back(cpu);
    }
  }
  return cpus;
}

std::string CpuSet::text() const {
  std::string list;
  for (const std::size_t cpu : members()) {
    append_to_list(list, std::to_string(cpu));
  }
  return list;
}

Properties describe_binding(const CpuSet& allowed) {
  std::string cores;
  for (const std::size_t cpu : allowed.members()) {
    const std::string siblings = siblings_of(cpu);
    append_to_list(cores, siblings.empty() ? std::to_string(cpu)
                                           : siblings.substr(0, siblings.find_first_of(",-")));
  }
  return {{property::allowed_cpus, allowed.text()}, {property::cores, cores}};
}

Properties describe_host() {
  Properties properties{{property::program, program_invocation_short_name},
                        {property::launcher, launcher_name()}};
  describe_cpu_model(properties);
  describe_cpus_of_host(properties);
  describe_quota(properties);
  return properties;
}

}  // namespace landfall::tracer
