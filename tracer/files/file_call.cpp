#include "tracer/files/file_call.hpp"

#include <unistd.h>

#include "formats/journal/system/environment.hpp"
#include "tracer/files/stdio.hpp"

namespace landfall::tracer {
namespace {

/// The free stack that the slow path wants. Unwinding and defining frames take about half of it.
constexpr std::uintptr_t stack_for_slow_work = 24 << 10;
/// A shorter pause for the tracer's own work is not worth a record.
constexpr double shortest_pause_ns = 20e3;

pid_t process_of_rank = 0;

std::uint32_t look_up_file(Session& session, const FileCall& call, bool is_under_import) {
  if (call.file != Descriptors::unknown) {
    return call.file;
  }
  FileNames& names = session.file_names;
  const std::uint32_t file = is_under_import ? names.of_python_modules()
                             : call.descriptor >= 0
                                 ? names.of_descriptor(call.descriptor)
                                 : names.of_path(call.folder, call.path, call.path_exists);
  // A folder's descriptor is not cached, since closedir closes it without the tracer seeing that.
  if (!names.is_folders(file)) {
    Descriptors::set(call.descriptor, file);
  }
  return file;
}

void write_file_call(Thread& thread, std::uint32_t site, std::uint32_t file, const FileCall& call) {
  thread.write_event([&](ProgramEvents& events) {
    events.add_file_call(site, file, call.enter, call.returned, call.bytes);
  });
}

void record_after_looking_up(Session& session, const FileCall& call, bool has_own_stack) {
  const OwnWork own;
  Thread* thread = this_thread.with_events;
  const bool is_under_import =
      has_own_stack && thread != nullptr && thread->sites().is_under_import(call.caller);
  const std::uint32_t file = look_up_file(session, call, is_under_import);
  thread = file != Descriptors::no_file ? session.thread_for_events() : nullptr;
  if (thread == nullptr) {
    return;
  }
  std::uint32_t site = is_under_import ? session.sites.under_import(call.function)
                       : has_own_stack ? thread->sites().find(call.function, call.caller)
                                       : session.sites.without_path(call.function);
  if (site == SiteFinder::unknown) {
    site = thread->sites().learn_file_call(call.function, call.caller);
  }
  if (!thread->is_ready_for_event(call.returned)) {
    thread->prepare_for_event(call.enter, session.sites.has_no_path(site));
  }
  write_file_call(*thread, site, file, call);
  if (now() - call.returned > session.ticks_of(shortest_pause_ns)) {
    thread->pause_since(call.returned);
    thread->journal().commit();
  }
}

[[gnu::noinline]] void record_slowly(Session& session, const FileCall& call, bool has_own_stack) {
  // The child of vfork shares our memory, but not our descriptors.
  if (getpid() != process_of_rank) {
    return;
  }
  if (has_own_stack) {
    return record_after_looking_up(session, call, true);
  }
  run_on_spare_stack([&] { record_after_looking_up(session, call, false); });
}

}  // namespace

void record_file_call(Session& session, const FileCall& call) {
  note_event(session, [&] {
    Thread* const thread = this_thread.with_events;
    const bool has_own_stack = stack_room_below(call.caller.stack_pointer) >= stack_for_slow_work;
    if (thread != nullptr && call.file != Descriptors::unknown &&
        thread->is_ready_for_event(call.returned)) [[likely]] {
      const std::uint32_t site = !has_own_stack ? session.sites.known_without_path(call.function)
                                 : thread->sites().is_under_import(call.caller)
                                     ? SiteFinder::unknown
                                     : thread->sites().find(call.function, call.caller);
      if (site != SiteFinder::unknown) [[likely]] {
        return write_file_call(*thread, site, call.file, call);
      }
    }
    record_slowly(session, call, has_own_stack);
  });
}

void begin_recording_file_calls() {
  if (journal::variable(journal::files_variable) != "0") {
    process_of_rank = getpid();
    learn_thread_stack();
    watch_stdio();
    records_file_calls = true;
  }
}

}  // namespace landfall::tracer
