// MPI_Init and MPI_Init_thread, in which the rank joins its job's folder and begins to record.
#include <pthread.h>
#include <unistd.h>

#include <optional>
#include <string>
#include <utility>

#include "formats/otf2/names.hpp"
#include "tracer/files/file_call.hpp"
#include "tracer/preload/bus_errors.hpp"
#include "tracer/runtime/heap.hpp"
#include "tracer/this_process.hpp"
#include "tracer/wrappers/finalize.hpp"
#include "tracer/wrappers/forms.hpp"

namespace landfall::tracer {
namespace {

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
  if (this_process.session != nullptr) {
    this_process.session->state.mark_stopped(now(), journal::why_mappings_were_abandoned());
  }
  if (this_thread.with_events != nullptr) {
    this_thread.with_events->do_housekeeping_soon();
  }
}

void begin_recording(const char* function, Caller caller, const journal::ClockPair& entered) {
  Membership& member = *this_process.member;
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
      this_process.session = new Session(member, *this_process.sampling, thread_level);
    });
    uses_own_heap = true;
    run_on_own_stack([] {
      this_process.session->start_sampler();
      begin_recording_file_calls();
    });
    Call call({*this_process.session, function, caller}, Call::Style::always, entered.tick);
    call.returned(MPI_SUCCESS, returned.tick);
    call.thread.pause_since(returned.tick);
    recording_session = this_process.session;
  } catch (const std::exception& error) {
    if (this_process.session == nullptr) {
      stop_handling_bus_errors();
    } else {
      this_process.session->sampler.stop();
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
    this_process.member =
        new Membership(launch, *std::move(folder), static_cast<std::uint32_t>(rank),
                       static_cast<std::uint32_t>(size));
  } catch (const std::exception& error) {
    if (!folder && rank == 0) {
      tell_user(
          std::string("warning: rank 0 runs untraced, as does every rank that cannot write ") +
          error.what());
    }
    return false;
  }
  register_finalize_callback();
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
  this_process.sampling = new SamplingConfig();
  ThreadCensusWriter::note_threads_before_init();
  choose_clock();
  prepared.entered = read_clock_pair();
  return prepared;
}

template <class... Words>
int initialize(const char* function, Next& next, Caller caller, Words... words) {
  std::optional<Preparation> prepared;
  if (!std::exchange(this_process.saw_init, true)) {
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
    this_process.id = getpid();
    pthread_atfork(nullptr, nullptr, [] {
      recording_session = nullptr;
      uses_own_heap = false;
    });
    begin_recording(function, caller, prepared->entered);
  }
  prepared.reset();
  return code;
}

}  // namespace

LANDFALL_EXPORT(MPI_Init, 2, initialize)
LANDFALL_EXPORT(MPI_Init_thread, 4, initialize)

}  // namespace landfall::tracer
