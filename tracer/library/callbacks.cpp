#include "tracer/library/callbacks.hpp"

#include "formats/otf2/names.hpp"
#include "model/call_role.hpp"

namespace landfall::tracer {
namespace {

bool begins_a_message(const char* function) {
  using enum model::CallRole;
  const model::CallRole role = model::role_of(function);
  return role == send || role == receive || role == send_receive || role == post_send ||
         role == post_receive || role == start;
}

bool is_programs_code(std::uintptr_t address) {
  const std::vector<LoadedModule> modules = loaded_modules();
  const LoadedModule* module = module_containing(modules, address);
  return module == nullptr ||
         !(module->is_mpi() || module->is_mpi_component() || module->is_tracer());
}

}  // namespace

RunsDeleteCallbacks::RunsDeleteCallbacks(Call& call, const void* argument,
                                         journal::PackedOperation begun,
                                         std::optional<MPI_Comm> freed)
    : thread_(call.thread) {
  thread_.outer_call = {call.written_site(), reinterpret_cast<std::uintptr_t>(argument), begun,
                        freed};
}

InnerCall::InnerCall(Session& session, const char* function, Caller caller,
                     std::uintptr_t first_argument)
    : session_(session), outer_function_(this_thread.function) {
  Thread* thread = this_thread.thread;
  const bool may_be_recorded = thread != nullptr && thread->outer_call;
  // Another tool's wrapper is handing the outer call on.
  if (function == outer_function_ &&
      (!may_be_recorded || first_argument == thread->outer_call->first_argument)) {
    return;
  }
  or_stop(session, [&] {
    if (may_be_recorded) {
      withdraw_outer(*thread);
    } else {
      warn_if_programs_message(function, caller);
    }
  });
}

void InnerCall::withdraw_outer(Thread& thread) {
  // This leaves room for the outer call's new Enter too, whatever becomes of the inner call.
  thread.make_room();
  outer_ = std::exchange(thread.outer_call, std::nullopt);
  if (outer_ && outer_->site) {
    thread.journal().put_withdrawal();
  }
  if (outer_ && outer_->freed) {
    session_.communicators.recall(*outer_->freed);
  }
}

InnerCall::~InnerCall() {
  this_thread.function = outer_function_;
  if (!outer_) {
    return;
  }
  Thread& thread = *this_thread.thread;
  thread.outer_call = outer_;
  if (outer_->freed) {
    session_.communicators.forget(*outer_->freed);
  }
  if (!outer_->site) {
    thread.unrecorded[0] = outer_->begun.unpacked();
    return;
  }
  thread.end_poll_run();
  thread.journal().put_enter(*outer_->site, now());
  if (outer_->begun) {
    thread.journal().put_operation(outer_->begun, journal::RecordType::begun);
  }
  thread.journal().commit();
}

void InnerCall::warn_if_programs_message(const char* function, Caller caller) {
  if (!session_.inner_callers[caller.return_address].test_and_set() && begins_a_message(function) &&
      is_programs_code(caller.return_address)) {
    session_.warn_in_trace(formats::otf2::callback_topic,
                           std::string(function) +
                               " was called from a callback, such as an error "
                               "handler, inside " +
                               outer_function_ +
                               ". Such calls are not recorded, "
                               "so messages that they may have displaced are left unpaired.");
  }
}

}  // namespace landfall::tracer
