// MPI_Init, MPI_Finalize and MPI_Abort, and the end of the process.
#include <unistd.h>

#include <algorithm>
#include <cstdlib>

#include "formats/journal/system/environment.hpp"
#include "formats/otf2/names.hpp"
#include "tracer/files/file_call.hpp"
#include "tracer/finalize/finalize.hpp"
#include "tracer/preload/bus_errors.hpp"
#include "tracer/runtime/heap.hpp"
#include "tracer/wrappers/forms.hpp"

namespace landfall::tracer {
namespace {

/// Nothing here has a destructor, because MPI_Finalize may be called after those have run.
struct Process {
  pid_t id = 0;                ///< A forked child has another, and is no rank.
  bool is_first_rank = false;  ///< The launcher itself started this process as rank 0.
  bool saw_init = false;
  Membership* member = nullptr;  ///< Null unless this is a traced rank.
  SamplingConfig* sampling = nullptr;
  Session* session = nullptr;  ///< Null, too, if recording could not begin.
  std::optional<Call>* finalize_call = nullptr;
  bool has_left_rendezvous = false;  ///< It has met the other ranks in MPI_Finalize, or never will.
  bool has_ended = false;
} process;

bool is_traced_rank() {
  return process.member != nullptr && process.id == getpid();
}

void end_recording() {
  if (std::exchange(process.has_ended, true) || process.session == nullptr) {
    return;
  }
  const OwnWork own;
  if (process.finalize_call != nullptr && *process.finalize_call) {
    (*process.finalize_call)->returned(MPI_SUCCESS);
    process.finalize_call->reset();
  }
  or_stop(*process.session, [] { process.member->add_clock_pair(read_clock_pair()); });
  process.session->finalize();
  stop_handling_bus_errors();
  uses_own_heap = false;
}

/// Why the tracer must not call MPI on this rank; empty if it may.
std::string obstacle_to_communicating(Session& session) {
  // Neither library can make a communicator while an earlier MPI_Comm_idup is unfinished.
  if (session.requests.has_open_duplication()) {
    return "left an MPI_Comm_idup unfinished";
  }
  // A signal handler can call MPI_Finalize on any thread, while another is inside MPI.
  const char* other =
      session.requests.is_concurrent() ? nullptr : session.function_of_other_thread();
  return other != nullptr ? std::string("called MPI_Finalize with another thread in ") + other : "";
}

/// MPI_Finalize begins by deleting MPI_COMM_SELF's attributes, the oldest last. So this runs after
/// the program's own clean-up there, which may still talk to ranks that are yet to arrive.
int on_finalize(MPI_Comm, int, void*, void*) {
  if (!is_traced_rank() || std::exchange(process.has_left_rendezvous, true)) {
    return MPI_SUCCESS;
  }
  if (this_thread.thread != nullptr) {
    this_thread.thread->outer_call.reset();
  }
  run_on_own_stack([] {
    write_archive_together(
        *process.member,
        process.session != nullptr ? obstacle_to_communicating(*process.session) : "",
        end_recording);
  });
  return MPI_SUCCESS;
}

void explain_lone_processes(Membership& member, const LauncherPlace& place) {
  namespace property = formats::otf2::rank_property;
  const std::string count = std::to_string(place.processes);
  if (place.process == 0) {
    tell_user("warning: " + count +
              " processes were started, but each is an MPI job of one rank. " +
              "The program uses " + library_name() + ", and its launcher is " + place.launcher +
              ". If they are meant to be one job, use a launcher that fits the library. The " +
              "traces of the other processes go to " +
              (member.launch.output / lone_process_prefix).string() + 'N');
  }
  member.definitions->add(journal::Property{property::lone_processes, count});
  member.definitions->add(journal::Property{property::lone_processes_launcher, place.launcher});
}

/// Runs in the SIGBUS handler. The next call's housekeeping stops the recording, and tells the
/// user.
void on_failed_store() {
  if (process.session != nullptr) {
    process.session->state.mark_stopped(now(), journal::why_mappings_were_abandoned());
  }
  if (this_thread.with_events != nullptr) {
    this_thread.with_events->do_housekeeping_soon();
  }
}

void begin_recording(const char* function, Caller caller, const journal::ClockPair& entered) {
  Membership& member = *process.member;
  const journal::ClockPair returned = read_clock_pair();
  int thread_level = MPI_THREAD_SINGLE;
  OWN(MPI_Query_thread)(&thread_level);
  try {
    member.add_clock_pair(entered);
    member.add_clock_pair(returned);
    run_on_own_stack([&] {
      if (member.launch.is_split_into_single_ranks && member.launch.place) {
        explain_lone_processes(member, *member.launch.place);
      }
      handle_bus_errors(on_failed_store);
      process.session = new Session(member, *process.sampling, thread_level);
    });
    uses_own_heap = true;
    run_on_own_stack([] {
      process.session->start_sampler();
      begin_recording_file_calls();
    });
    Call call({*process.session, function, caller}, Call::Style::always, entered.tick);
    call.returned(MPI_SUCCESS, returned.tick);
    call.thread.pause_since(returned.tick);
    recording_session = process.session;
  } catch (const std::exception& error) {
    if (process.session == nullptr) {
      stop_handling_bus_errors();
    } else {
      process.session->sampler.stop();
    }
    member.clock_pairs = {entered, returned};
    member.start_failure = error.what();
    member.warn_once("rank " + std::to_string(member.rank) + " runs untraced: " + error.what());
  }
}

/// Returns false if the rank has no place to write.
bool join_job(Launch launch) {
  int rank = 0;
  int size = 0;
  OWN(MPI_Comm_rank)(MPI_COMM_WORLD, &rank);
  OWN(MPI_Comm_size)(MPI_COMM_WORLD, &size);
  complete_after_init(launch, size);
  std::optional<journal::JobFolder> folder;
  try {
    folder = journal::JobFolder::join(launch.output, launch.job_key);
    process.member = new Membership(launch, *std::move(folder), static_cast<std::uint32_t>(rank),
                                    static_cast<std::uint32_t>(size));
  } catch (const std::exception& error) {
    if (!folder && rank == 0) {
      tell_user(
          std::string("warning: rank 0 runs untraced, as does every rank that cannot write ") +
          error.what());
    }
    return false;
  }
  int key = MPI_KEYVAL_INVALID;
  const auto never_copy = [](MPI_Comm, int, void*, void*, void*, int* copies) {
    *copies = 0;
    return MPI_SUCCESS;
  };
  OWN(MPI_Comm_create_keyval)(never_copy, on_finalize, &key, nullptr);
  OWN(MPI_Comm_set_attr)(MPI_COMM_SELF, key, nullptr);
  return true;
}

void explain_wrong_library(const Launch& launch) {
  if (!is_left_to_other_tracer() && (launch.is_rank_zero || launch.job_key.empty())) {
    tell_user(std::string("warning: this tracer was built for ") +
              (is_open_mpi ? "Open MPI" : "MPICH") + ", but the program uses " + library_name() +
              ", so it runs untraced. `landfall run` picks the right tracer, if one is installed.");
  }
}

/// What is prepared before the real MPI_Init.
struct Preparation {
  Launch launch;
  /// Only rank 0 prepares the folder. No rank leaves MPI_Init before all have entered it, so the
  /// others find it ready. Until then, keeping it open marks it as in use.
  std::optional<journal::JobFolder> folder;
  journal::ClockPair entered;
};

/// Nothing if the program is not for this tracer.
std::optional<Preparation> prepare() {
  match_exports_to_library();
  Preparation prepared{read_launch()};
  const Launch& launch = prepared.launch;
  if (!library_fits()) {
    explain_wrong_library(launch);
    return std::nullopt;
  }
  if (launch.is_rank_zero) {
    try {
      prepared.folder = journal::JobFolder::prepare(launch.output, launch.job_key);
      const DiskShare leaves_notes(*prepared.folder, 0, 1);
    } catch (const journal::Error&) {
      // Joining fails in the same way, and warns.
    }
  }
  journal::File::prepare_to_keep();
  process.sampling = new SamplingConfig();
  ThreadCensusWriter::note_threads_before_init();
  choose_clock();
  prepared.entered = read_clock_pair();
  return prepared;
}

template <class... Words>
int initialize(const char* function, Next& next, Caller caller, Words... words) {
  std::optional<Preparation> prepared;
  if (!std::exchange(process.saw_init, true)) {
    run_on_own_stack([&] { prepared = prepare(); });
  }
  if (!prepared) {
    return next(words...);
  }
  const InsideMpi inside(function);
  const int code = next(words...);
  const OwnWork own;
  bool has_joined = false;
  run_on_own_stack([&] { has_joined = code == MPI_SUCCESS && join_job(prepared->launch); });
  if (has_joined) {
    process.id = getpid();
    pthread_atfork(nullptr, nullptr, [] {
      recording_session = nullptr;
      uses_own_heap = false;
    });
    begin_recording(function, caller, prepared->entered);
  }
  prepared.reset();
  return code;
}

/// For an MPI_Finalize inside another call. The state of MPI and of the tracer may be half changed,
/// with any lock held. So this takes no lock, and leaves the journals as a kill would.
void abandon_recording(const char* interrupted) {
  process.has_left_rendezvous = true;
  process.has_ended = true;
  run_on_own_stack([&] {
    if (process.session != nullptr) {
      process.session->stop(std::string("MPI_Finalize was called before ") + interrupted +
                            " had returned: by a signal handler, or after a jump out of an "
                            "error handler");
    }
    journal::Rendezvous::call_off(process.member->folder.path());
  });
}

int finalize(const char* function, Next& next, Caller caller) {
  if (!is_traced_rank() || process.has_ended || process.finalize_call != nullptr) {
    return next();
  }
  if (this_thread.function != nullptr) {
    abandon_recording(this_thread.function);
    return next();
  }
  const InsideMpi inside(function);
  std::optional<Call> call;
  std::optional<RunsDeleteCallbacks> callbacks;
  if (Session* session = recording_session) {
    const OwnWork own;
    or_stop(*session, [&] {
      session->end_events();
      session->control_names.withdraw_unconfirmed();
      session->write_all_skipped();
      session->thread().do_housekeeping_soon();
      call.emplace(CallOrigin{*session, function, caller}, Call::Style::always);
      callbacks.emplace(*call, nullptr);
    });
  }
  process.finalize_call = &call;
  const int code = next();
  end_recording();
  process.finalize_call = nullptr;
  return code;
}

struct Abort {
  static void run(Mpi& mpi, MPI_Comm communicator, int code) {
    Call call(mpi, Call::Style::always);
    const Membership& member = mpi.session.member;
    member.warn_once("rank " + std::to_string(member.rank) + " called MPI_Abort");
    JournalHousekeeping::save_own_thread();
    call.returned(mpi(communicator, code));
  }
};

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
  } else if (process.is_first_rank && !is_watched && !has_output_changed()) {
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
  return first == modules.end() || first->contains(reinterpret_cast<std::uintptr_t>(&process));
}

void at_exit(int, void*) {
  const OwnWork own;
  if (is_traced_rank() && !process.has_ended) {
    JournalHousekeeping::save_own_thread();
    process.member->warn_once("rank " + std::to_string(process.member->rank) +
                              " exited without MPI_Finalize");
    journal::Rendezvous::call_off(process.member->folder.path());
    if (process.session != nullptr) {
      // A handler that exits may have interrupted the holder of a lock that the sampler needs.
      process.session->sampler.stop(1'000'000'000);
    }
  } else if (!process.saw_init && process.id == getpid() && is_tracer_that_warns()) {
    explain_missing_init();
  }
}

/// Registered this early, the handler runs after every static destructor.
[[gnu::constructor]] void at_load() {
  const OwnWork own;
  process.id = getpid();
  process.is_first_rank = is_launched_as_rank_zero();
  match_exports_to_library();
  on_exit(at_exit, nullptr);
}

}  // namespace

LANDFALL_EXPORT(MPI_Init, 2, initialize)
LANDFALL_EXPORT(MPI_Init_thread, 4, initialize)
LANDFALL_EXPORT(MPI_Finalize, 0, finalize)
LANDFALL_WRAP(MPI_Abort, 2, Abort)

}  // namespace landfall::tracer
