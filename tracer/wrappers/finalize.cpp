#include "tracer/wrappers/finalize.hpp"

#include <optional>
#include <string>
#include <utility>

#include "tracer/finalize/write_archive.hpp"
#include "tracer/preload/bus_errors.hpp"
#include "tracer/runtime/heap.hpp"
#include "tracer/this_process.hpp"
#include "tracer/wrappers/forms.hpp"

namespace landfall::tracer {
namespace {

void end_recording() {
  if (std::exchange(this_process.has_ended, true) || this_process.session == nullptr) {
    return;
  }
  const OwnWork own;
  if (this_process.finalize_call != nullptr && *this_process.finalize_call) {
    (*this_process.finalize_call)->returned(MPI_SUCCESS);
    this_process.finalize_call->reset();
  }
  or_stop(*this_process.session, [] { this_process.member->add_clock_pair(read_clock_pair()); });
  this_process.session->finalize();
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
  if (!this_process.is_traced_rank() || std::exchange(this_process.has_left_rendezvous, true)) {
    return MPI_SUCCESS;
  }
  if (this_thread.thread != nullptr) {
    this_thread.thread->outer_call.reset();
  }
  run_on_own_stack([] {
    write_archive_together(
        *this_process.member,
        this_process.session != nullptr ? obstacle_to_communicating(*this_process.session) : "",
        end_recording);
  });
  return MPI_SUCCESS;
}

/// For an MPI_Finalize inside another call. The state of MPI and of the tracer may be half changed,
/// with any lock held. So this takes no lock, and leaves the journals as a kill would.
void abandon_recording(const char* interrupted) {
  this_process.has_left_rendezvous = true;
  this_process.has_ended = true;
  run_on_own_stack([&] {
    if (this_process.session != nullptr) {
      this_process.session->stop(std::string("MPI_Finalize was called before ") + interrupted +
                                 " had returned: by a signal handler, or after a jump out of an "
                                 "error handler");
    }
    journal::Rendezvous::call_off(this_process.member->folder.path());
  });
}

int finalize(const char* function, Next& next, Caller caller) {
  if (!this_process.is_traced_rank() || this_process.has_ended ||
      this_process.finalize_call != nullptr) {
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
  this_process.finalize_call = &call;
  const int code = next();
  end_recording();
  this_process.finalize_call = nullptr;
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

}  // namespace

void register_finalize_callback() {
  int key = MPI_KEYVAL_INVALID;
  const auto never_copy = [](MPI_Comm, int, void*, void*, void*, int* copies) {
    *copies = 0;
    return MPI_SUCCESS;
  };
  OWN(MPI_Comm_create_keyval)(never_copy, on_finalize, &key, nullptr);
  OWN(MPI_Comm_set_attr)(MPI_COMM_SELF, key, nullptr);
}

LANDFALL_EXPORT(MPI_Finalize, 0, finalize)
LANDFALL_WRAP(MPI_Abort, 2, Abort)

}  // namespace landfall::tracer
