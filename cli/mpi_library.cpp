#include "cli/mpi_library.hpp"

#include <dlfcn.h>

#include <filesystem>
#include <sstream>
#include <stdexcept>

#include "cli/process.hpp"
#include "formats/journal/system/environment.hpp"

namespace landfall::cli {
namespace {

namespace fs = std::filesystem;

/// The launcher, or its daemon on this host. Empty under srun and its like.
fs::path starting_program() {
  for (const fs::path& process : ancestor_processes()) {
    std::error_code ignored;
    fs::path program = fs::read_symlink(process / "exe", ignored);
    const std::string name = program.stem();
    if (is_launcher_name(name) || name == "orted" || name == "prte" || name == "prted" ||
        name == "hydra_pmi_proxy") {
      return program;
    }
  }
  return {};
}

fs::path mpiexec_on_path() {
  std::istringstream folders(formats::journal::variable("PATH"));
  for (std::string folder; std::getline(folders, folder, ':');) {
    std::error_code missing;
    if (fs::path program = fs::canonical(fs::path(folder) / "mpiexec", missing); !missing) {
      return program;
    }
  }
  return {};
}

/// The folders to try, in order. The empty path stands for the loader's own search.
std::vector<fs::path> mpi_library_folders() {
  std::vector<fs::path> folders;
  const auto add_beside = [&](const fs::path& program) {
    if (!program.empty()) {
      for (const char* name : {"lib", "lib64", "lib/release"}) {
        folders.push_back(program.parent_path().parent_path() / name);
      }
    }
  };
  add_beside(starting_program());
  folders.emplace_back();
  add_beside(mpiexec_on_path());
  return folders;
}

}  // namespace

void load_mpi_library(MpiFamily family) {
  const std::vector<std::string> names =
      family == MpiFamily::open_mpi ? std::vector<std::string>{"libmpi.so.40"}
                                    : std::vector<std::string>{"libmpi.so.12", "libmpich.so.12"};
  for (const fs::path& folder : mpi_library_folders()) {
    for (const std::string& name : names) {
      if (dlopen((folder / name).c_str(), RTLD_LAZY | RTLD_GLOBAL) != nullptr) {
        return;
      }
      if (std::error_code ignored; !folder.empty() && fs::exists(folder / name, ignored)) {
        throw std::runtime_error(dlerror());
      }
    }
  }
  throw std::runtime_error("cannot load " + names.front() +
                           ": load this MPI's module, or add its folder to LD_LIBRARY_PATH");
}

}  // namespace landfall::cli
