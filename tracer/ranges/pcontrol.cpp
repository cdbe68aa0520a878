// MPI_Pcontrol: level 0 turns recording off, and 1 turns it on. With a name, 1 also begins a range
// and -1 ends it, as for IPM. Other levels mean nothing here.
#include "tracer/preload/bus_errors.hpp"
#include "tracer/ranges/ranges.hpp"
#include "tracer/wrappers/forms.hpp"

namespace landfall::tracer {
namespace {

/// All registers that can hold an argument are handed on, for another tool.
#ifdef __aarch64__
using ControlSignature = int(int, Word, Word, Word, Word, Word, Word, Word);
#else
using ControlSignature = int(int, Word, Word, Word, Word, Word);
#endif

struct Control {
  static void run(Mpi& mpi, int level, auto... rest) {
    keep_handling_bus_errors();  // There is no housekeeping while recording is off.
    Timed::run(mpi, level, rest...);
    Session& session = mpi.session;
    const bool is_off = session.off_since() != 0;
    if (level != (is_off ? 1 : 0)) {
      return;
    }
    Thread& thread = session.thread();
    const Tick time = now();
    session.set_off_since(is_off ? 0 : time);
    session.state.switch_recording(is_off);
    thread.end_runs();
    thread.write_skipped();
    thread.prepare_for_event(time, true);
    thread.journal().put(journal::Moment{
        .type = is_off ? journal::RecordType::recording_on : journal::RecordType::recording_off,
        .time = time});
    if (is_off) {
      thread.events().resume_ranges(time);
    }
    thread.journal().commit();
  }
};

/// Returns whether the call certainly began or ended a range, and was not a plain MPI_Pcontrol(1).
bool note_named_edge(Session& session, bool begins, const char* address) {
  bool is_edge = false;
  note_event(session, [&] {
    ControlNames::Name* const name = session.control_names.find(address, begins);
    if (name == nullptr) {
      return;
    }
    const RangeKey key = range_key(model::RangeSource::pcontrol, 0, name->number);
    const bool is_confirmed = name->has_ended.load(std::memory_order_relaxed);
    write_range_edge(session, [&](ProgramEvents& events, Tick time, bool is_recording) {
      if (!begins) {
        is_edge = events.end_range(key, time, is_recording);
      } else if (is_confirmed || !events.is_open(key)) {
        events.begin_range(key, name->number, time, is_recording);
        is_edge = is_confirmed;
      }
    });
    if (is_edge && !begins && !is_confirmed) {
      session.control_names.confirm(*name);
    }
  });
  return is_edge;
}

template <class... Words>
int control(const char* function, Next& next, Caller caller, Word first, Word second,
            Words... rest) {
  const int level = static_cast<int>(first);
  if (Session* session = level == 1 || level == -1 ? session_for_event() : nullptr) {
    if (wants_ranges() &&
        note_named_edge(*session, level == 1, reinterpret_cast<const char*>(second)) &&
        (level == -1 || session->off_since() == 0)) {
      // MPI's own MPI_Pcontrol may call PMPI_Pcontrol, which must not be recorded again.
      const InsideMpi inside(function);
      return next(first, second, rest...);
    }
  }
  return Traced<ControlSignature, Control>::enter(function, next, caller, first, second, rest...);
}

}  // namespace

#ifdef __aarch64__
LANDFALL_EXPORT(MPI_Pcontrol, 8, control)
#else
LANDFALL_EXPORT(MPI_Pcontrol, 6, control)
#endif

}  // namespace landfall::tracer
