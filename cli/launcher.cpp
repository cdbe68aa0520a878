#include "cli/launcher.hpp"

#include <algorithm>
#include <cstdlib>
#include <filesystem>
#include <span>

#include "cli/process.hpp"
#include "formats/journal/system/environment.hpp"

namespace landfall::cli {
namespace {

namespace fs = std::filesystem;
using formats::journal::variable;

constexpr const char* list_parameter = "mca_base_env_list";

/// The value of mca_base_env_list, whether it was set in the environment or in a parameter file.
std::string configured_list(const fs::path& launcher) {
  const std::string marker = std::string(":param:") + list_parameter + ":value:";
  const std::string text = output_of({launcher.parent_path() / "ompi_info", "--parsable", "--level",
                                      "9", "--param", "mca", "base"});
  const std::size_t found = text.find(marker);
  return found == std::string::npos
             ? ""
             : text.substr(0, text.find('\n', found)).substr(found + marker.size());
}

/// Whether the user passes `-x name=value`. We must then add no -x of our own, since Open MPI 5
/// takes the first of two.
bool sets_itself(std::span<const std::string> words, const std::string& name) {
  const auto is_setting = [&](const std::string& option, const std::string& value) {
    return option == "-x" && value.starts_with(name + '=');
  };
  return std::adjacent_find(words.begin(), words.end(), is_setting) != words.end();
}

}  // namespace

MpiFamily family_of_own_launcher() {
  if (!variable("OMPI_COMM_WORLD_RANK").empty()) {
    return MpiFamily::open_mpi;
  }
  return variable("MPI_LOCALRANKID").empty() ? MpiFamily::unknown : MpiFamily::mpich;
}

bool is_launcher_name(const std::string& program) {
  const std::string name = fs::path(program).stem();
  return name == "mpirun" || name == "mpiexec" || name == "orterun" || name == "prterun";
}

MpiFamily family_of_launcher(const std::string& program) {
  if (!is_launcher_name(program)) {
    return MpiFamily::unknown;
  }
  const std::string version = output_of({program, "--version"});
  const auto says = [&](const char* text) { return version.find(text) != std::string::npos; };
  if (says("Open MPI") || says("OpenRTE") || says("PRRTE")) {
    return MpiFamily::open_mpi;
  }
  return says("HYDRA") || says("Intel(R) MPI") ? MpiFamily::mpich : MpiFamily::unknown;
}

void extend_preloads(std::vector<std::string>& command, const std::string& tracers) {
  for (std::size_t index = 2; index < command.size(); ++index) {
    const std::string& before = command[index - 1];
    const bool is_hydras = before == "-genv" || before == "-env";
    if (command[index].starts_with("LD_PRELOAD=") &&
        (is_hydras || before == "-x" || before == "env")) {
      command[index] += ':' + tracers;
    } else if (command[index] == "LD_PRELOAD" && is_hydras && index + 1 < command.size()) {
      command[index + 1] += ':' + tracers;
    }
  }
}

std::vector<std::string> forwarding(std::vector<std::string> command,
                                    const std::vector<std::string>& variables) {
  // Open MPI aborts a job that has both this list and -x.
  std::string entries;
  for (const std::string& name : variables) {
    entries += ';' + name;
  }
  for (std::size_t index = 2; index + 1 < command.size(); ++index) {
    if (command[index] == list_parameter && command[index - 1].ends_with("mca")) {
      command[index + 1] += entries;
      return command;
    }
  }
  if (const std::string list = configured_list(command.front()); !list.empty()) {
    setenv((std::string("OMPI_MCA_") + list_parameter).c_str(), (list + entries).c_str(), 1);
    return command;
  }

  std::vector<std::string> forwarded;
  for (auto word = command.cbegin(); word != command.cend(); ++word) {
    forwarded.push_back(*word);
    if (word == command.cbegin() || *word == ":") {
      const std::span<const std::string> part(word + 1, std::find(word + 1, command.cend(), ":"));
      for (const std::string& name : variables) {
        if (!sets_itself(part, name)) {
          forwarded.insert(forwarded.end(), {"-x", name});
        }
      }
    }
  }
  return forwarded;
}

}  // namespace landfall::cli
