#include "cli/run.hpp"

#include <unistd.h>

#include <cstdlib>
#include <filesystem>
#include <sstream>
#include <stdexcept>
#include <system_error>

#include "cli/installation.hpp"
#include "cli/launcher.hpp"
#include "cli/no_trace_watch.hpp"
#include "cli/process.hpp"
#include "cli/terminal.hpp"
#include "cli/values.hpp"
#include "formats/journal/layout/code.hpp"
#include "formats/journal/system/environment.hpp"

namespace landfall::cli {
namespace {

namespace fs = std::filesystem;
namespace journal = formats::journal;

// The exit statuses that a shell gives for these failures.
constexpr int cannot_execute = 126;
constexpr int not_found = 127;

/// Sets the variables that the ranks need, and remembers their names for the launcher.
class Environment {
 public:
  void set(const char* name, const std::string& value) {
    if (!value.empty()) {
      setenv(name, value.c_str(), 1);
    }
    if (!journal::variable(name).empty()) {
      names_.emplace_back(name);
    }
  }

  /// Appends to a list that colons divide. What the user preloads stays first.
  void append(const char* name, const std::string& entries) {
    const std::string before = journal::variable(name);
    set(name, before.empty() ? entries : before + ':' + entries);
  }

  const std::vector<std::string>& names() const { return names_; }

 private:
  std::vector<std::string> names_;
};

MpiFamily family_named(const std::string& name) {
  if (name != "openmpi" && name != "mpich") {
    throw UsageError("--mpi: " + name + " is neither openmpi nor mpich");
  }
  return name == "mpich" ? MpiFamily::mpich : MpiFamily::open_mpi;
}

/// All tracers are preloaded unless the user chose one, since those for another MPI stay inactive.
/// The launcher is no guide, because starting a program with the wrong MPI's launcher is common.
std::vector<fs::path> tracers_for(MpiFamily family, const fs::path& folder) {
  std::vector<fs::path> tracers;
  if (family != MpiFamily::mpich) {
    tracers.push_back(folder / "liblandfall-openmpi.so");
  }
  if (family != MpiFamily::open_mpi) {
    tracers.push_back(folder / "liblandfall-mpich.so");
  }
  const fs::path wanted =
      family == MpiFamily::unknown ? folder / "liblandfall.so" : tracers.front();
  std::erase_if(tracers, [](const fs::path& tracer) { return !fs::exists(tracer); });
  if (tracers.empty()) {
    throw std::runtime_error(wanted.string() +
                             ": no such tracer; build Landfall where this MPI's mpicc is found");
  }
  return tracers;
}

/// Returns what it has added to LD_PRELOAD.
std::string preload(Environment& environment, MpiFamily family) {
  const fs::path folder = install_prefix() / "lib";
  if (folder.native().find_first_of(":;") != std::string::npos) {
    throw std::runtime_error(folder.string() +
                             ": nothing can be preloaded from a path with : or ;");
  }
  // LD_PRELOAD splits at spaces, and the search path does not.
  const bool by_name = folder.native().find(' ') != std::string::npos;
  if (by_name) {
    environment.append("LD_LIBRARY_PATH", folder);
  }
  std::string list;
  for (const fs::path& tracer : tracers_for(family, folder)) {
    list += (list.empty() ? "" : ":") + (by_name ? tracer.filename() : tracer).string();
  }
  environment.append("LD_PRELOAD", list);
  // GCC's AddressSanitizer ends a program in which any library comes before its own, in case that
  // library has a malloc. The tracer has none.
  environment.append("ASAN_OPTIONS", "verify_asan_link_order=0");
  return list;
}

/// Undoes a site's automatic tracing. A user who asks for a trace gets it in the usual folder, and
/// from this installation's tracers, since the site's may be of another version.
void replace_the_sites_tracing() {
  if (journal::variable(journal::site_output_variable).empty()) {
    return;
  }
  unsetenv(journal::site_output_variable);
  std::string others;
  std::istringstream libraries(journal::variable("LD_PRELOAD"));
  for (std::string library; std::getline(libraries, library, ':');) {
    if (!fs::path(library).filename().native().starts_with("liblandfall")) {
      others += (others.empty() ? "" : ":") + library;
    }
  }
  setenv("LD_PRELOAD", others.c_str(), 1);
}

bool can_be_started(const std::string& program) {
  if (program.find('/') != std::string::npos) {
    return access(program.c_str(), X_OK) == 0;
  }
  std::istringstream folders(journal::variable("PATH"));
  for (std::string folder; std::getline(folders, folder, ':');) {
    if (access((fs::path(folder) / program).c_str(), X_OK) == 0) {
      return true;
    }
  }
  return false;
}

}  // namespace

int run(const RunOptions& options) {
  if (!options.max_size.empty() && !journal::parse_size(options.max_size)) {
    throw UsageError("--max-size: " + options.max_size + " is not a size such as 500M or 2G");
  }
  if (!options.disk_share.empty() && !journal::parse_disk_share(options.disk_share)) {
    throw UsageError("--disk-share: " + options.disk_share + " is not a percentage from 1 to 100");
  }
  if (!options.call_depth.empty() && !journal::CallDepth::parse(options.call_depth)) {
    throw UsageError("--call-depth: " + options.call_depth + " is not a number from 1 to " +
                     std::to_string(journal::CallDepth::most));
  }
  if (!options.sample_rate.empty() && !journal::parse_sample_rate(options.sample_rate)) {
    throw UsageError("--sample-rate: " + options.sample_rate + " is not a number from 0 to " +
                     std::to_string(journal::highest_sample_rate));
  }
  std::vector<std::string> command = options.command;
  const MpiFamily launcher = family_of_launcher(command.front());
  // mpirun would find a program in the current folder.
  bool is_there = can_be_started(command.front());
  if (!is_there && can_be_started("./" + command.front())) {
    command.front().insert(0, "./");
    is_there = true;
  }

  replace_the_sites_tracing();
  Environment environment;
  const fs::path output =
      options.output.empty() ? journal::output_folder() : fs::absolute(options.output);
  environment.set(journal::output_variable, output);
  environment.set(journal::journal_folder_variable,
                  options.journal_dir.empty() ? "" : fs::absolute(options.journal_dir));
  environment.set(journal::max_size_variable, options.max_size);
  environment.set(journal::disk_share_variable, options.disk_share);
  environment.set(journal::convert_variable, options.leaves_journals ? "0" : "");
  environment.set(journal::files_variable, options.leaves_out_files ? "0" : "");
  environment.set(journal::ranges_variable, options.leaves_out_ranges ? "0" : "");
  environment.set(journal::call_depth_variable, options.call_depth);
  environment.set(journal::sample_rate_variable, options.sample_rate);
  environment.set(journal::clock_variable, "");
  const std::string tracers =
      preload(environment, options.mpi.empty() ? MpiFamily::unknown : family_named(options.mpi));

  const char* rank = journal::rank_variable();
  if ((rank == nullptr || journal::variable(rank) == "0") && is_there &&
      watch_for_no_trace(output, launcher == MpiFamily::unknown ? command.front() : "the job")) {
    environment.set(journal::watched_variable, "1");
  }
  if (launcher != MpiFamily::unknown) {
    extend_preloads(command, tracers);
  }
  if (launcher == MpiFamily::open_mpi) {
    command = forwarding(command, environment.names());
  }

  const int error = exec_command(command);
  tell(command.front() + ": " + std::generic_category().message(error));
  return error == ENOENT ? not_found : cannot_execute;
}

}  // namespace landfall::cli
