// MPI_Comm_spawn. Its children get their environment from the launcher, which has no tracer in it
// when `landfall run` stands after the launcher.
#include <dlfcn.h>

#include <algorithm>
#include <sstream>

#include "formats/journal/system/environment.hpp"
#include "tracer/wrappers/communicator_calls.hpp"

namespace landfall::tracer {
namespace {

namespace fs = std::filesystem;

/// The lines of Open MPI's info key "env" that get a child traced. Empty if they might replace what
/// the child would have preloaded, or do not fit. It is also empty under other MPIs.
std::string childrens_variables() {
  std::istringstream preloads(journal::variable("LD_PRELOAD"));
  for (std::string library; std::getline(preloads, library, ':');) {
    if (!library.starts_with('/') || !LoadedModule{.path = library}.is_tracer()) {
      return "";
    }
  }
  // An info value is short, so the tracers for other MPIs are not passed on.
  Dl_info own{};
  dladdr(reinterpret_cast<void*>(&childrens_variables), &own);
  std::string lines = std::string("LD_PRELOAD=") + own.dli_fname;
  for (const char* name :
       {"ASAN_OPTIONS", journal::output_variable, journal::site_output_variable,
        journal::journal_folder_variable, journal::max_size_variable, journal::call_depth_variable,
        journal::sample_rate_variable, journal::clock_variable, journal::disk_share_variable,
        journal::convert_variable, journal::files_variable, journal::ranges_variable}) {
    if (const std::string value = journal::variable(name); !value.empty()) {
      lines += '\n' + (name + ('=' + value));
    }
  }
  return is_open_mpi && lines.size() < MPI_MAX_INFO_VAL - 1 ? lines : "";
}

/// Copies of the program's infos, with the tracer's variables in each that has none of its own.
class ChildrensInfos {
 public:
  explicit ChildrensInfos(std::span<const MPI_Info> given)
      : given_(given), infos_(given.begin(), given.end()) {
    const std::string lines = childrens_variables();
    for (MPI_Info& info : infos_) {
      if (lines.empty() || key_of(info) == 0 || has_variables(info)) {
        continue;
      }
      info == MPI_INFO_NULL ? OWN(MPI_Info_create)(&info) : OWN(MPI_Info_dup)(info, &info);
      OWN(MPI_Info_set)(info, "env", lines.c_str());
    }
  }

  ChildrensInfos(const ChildrensInfos&) = delete;
  ChildrensInfos& operator=(const ChildrensInfos&) = delete;

  ~ChildrensInfos() {
    for (std::size_t index = 0; index < infos_.size(); ++index) {
      if (infos_[index] != given_[index]) {
        OWN(MPI_Info_free)(&infos_[index]);
      }
    }
  }

  const MPI_Info* data() const { return infos_.data(); }

 private:
  static bool has_variables(MPI_Info info) {
    int length = 0;
    int has_key = 0;
    if (info != MPI_INFO_NULL) {
      OWN(MPI_Info_get_valuelen)(info, "env", &length, &has_key);
    }
    return has_key != 0;
  }

  std::span<const MPI_Info> given_;
  std::vector<MPI_Info> infos_;
};

std::ptrdiff_t count_spawned_traces() {
  std::error_code ignored;
  return std::count_if(fs::directory_iterator(journal::output_folder(), ignored), {},
                       [](const fs::directory_entry& entry) {
                         return entry.path().filename().native().starts_with(spawned_prefix);
                       });
}

bool is_root(Session& session, int root, MPI_Comm handle) {
  const Communicator* communicator = session.communicators.find(handle);
  return communicator != nullptr && communicator->rank == root;
}

/// Runs on the root, whose info alone counts. A traced child makes its folder before its MPI_Init,
/// for which the spawn waits. So no new folder means that the children are untraced.
void spawn_traced(Mpi& mpi, std::span<const MPI_Info> given, auto spawn_with) {
  const std::ptrdiff_t before = count_spawned_traces();
  spawn_with(ChildrensInfos(given).data());
  if (mpi.code() == MPI_SUCCESS && count_spawned_traces() == before) {
    const std::string warning =
        std::string("The children of ") + mpi.function +
        " are not traced. To trace them, put `landfall run` in front of the launcher.";
    if (mpi.session.warn_in_trace("spawn", warning)) {
      tell_user("warning: " + warning);
    }
  }
}

struct Spawn {
  static void run(Mpi& mpi, const char* command, char** arguments, int count, MPI_Info info,
                  int root, MPI_Comm parent, MPI_Comm* result, int* codes) {
    const auto spawn_with = [&](const MPI_Info* infos) {
      Create<Descent::joining, 5, 1>::run(mpi, command, arguments, count, *infos, root, parent,
                                          result, codes);
    };
    is_root(mpi.session, root, parent) ? spawn_traced(mpi, {&info, 1}, spawn_with)
                                       : spawn_with(&info);
  }
};

struct SpawnMultiple {
  static void run(Mpi& mpi, int count, char** commands, char*** arguments, const int* counts,
                  const MPI_Info* given, int root, MPI_Comm parent, MPI_Comm* result, int* codes) {
    const auto spawn_with = [&](const MPI_Info* infos) {
      Create<Descent::joining, 6, 1>::run(mpi, count, commands, arguments, counts, infos, root,
                                          parent, result, codes);
    };
    is_root(mpi.session, root, parent) && count > 0 && given != nullptr
        ? spawn_traced(mpi, {given, static_cast<std::size_t>(count)}, spawn_with)
        : spawn_with(given);
  }
};

}  // namespace

LANDFALL_WRAP(MPI_Comm_spawn, 8, Spawn)
LANDFALL_WRAP(MPI_Comm_spawn_multiple, 9, SpawnMultiple)

}  // namespace landfall::tracer
