// One-sided communication: windows, transfers and epochs.
#include "tracer/wrappers/communicator_calls.hpp"

namespace landfall::tracer {
namespace {

using journal::AccessOp;
using journal::CollectiveOp;
using journal::PackedOperation;

Window* window_of(Session& session, MPI_Win handle) {
  return session.handles.windows.find(key_of(handle));
}

/// The communicator is the argument at `index` from the end.
template <std::size_t index>
struct CreateWindow {
  static void run(Mpi& mpi, auto... arguments) {
    const MPI_Comm parent = from_end<index>(arguments...);
    Call call(mpi);
    const PackedOperation begun = begin_on(call, parent, CollectiveOp::window_call);
    if (call.returned(mpi(arguments...)) && begun) {
      const std::uint32_t number =
          call.session.communicators.add_child(parent, journal::ContextKind::window);
      call.session.handles.windows[key_of(*from_end<0>(arguments...))] = {number};
      call.did(PackedOperation::access(AccessOp::window_created, number));
      call.pause_since_return();
    }
  }
};

/// Records the start of a collective on the window, and returns it. Empty for an unknown handle.
PackedOperation begin_on_window(Call& call, MPI_Win handle, CollectiveOp op) {
  const Window* window = window_of(call.session, handle);
  if (window == nullptr) {
    return {};
  }
  call.begin(collective_on(window->number, op));
  return collective_on(window->number, op);
}

struct FreeWindow {
  static void run(Mpi& mpi, MPI_Win* variable) {
    Call call(mpi);
    const PackedOperation begun = variable != nullptr
                                      ? begin_on_window(call, *variable, CollectiveOp::free_window)
                                      : PackedOperation();
    const RunsDeleteCallbacks callbacks(call, variable, begun);
    if (call.returned(mpi(variable)) && begun) {
      call.session.communicators.release(begun.communicator());
    }
  }
};

struct Fence {
  static void run(Mpi& mpi, int assertions, MPI_Win window) {
    Call call(mpi);
    begin_on_window(call, window, CollectiveOp::fence);
    call.returned(mpi(assertions, window));
  }
};

struct SetWindowInfo {
  static void run(Mpi& mpi, MPI_Win window, MPI_Info info) {
    Call call(mpi);
    begin_on_window(call, window, CollectiveOp::window_call);
    call.returned(mpi(window, info));
  }
};

struct RenameWindow {
  static void run(Mpi& mpi, MPI_Win handle, const char* name) {
    const Window* window = window_of(mpi.session, handle);
    if (mpi(handle, name) == MPI_SUCCESS && window != nullptr) {
      mpi.session.communicators.set_name(window->number, name);
    }
  }
};

/// What a call's arguments say of its transfer.
struct Transfer {
  AccessOp op;
  int target;
  MPI_Count count;
  MPI_Datatype type;
};

template <AccessOp op>
struct OneWay {
  static Transfer of(const void*, MPI_Count count, MPI_Datatype type, int target, auto...) {
    return {op, target, count, type};
  }
};

AccessOp fetching(MPI_Op op) {
  return op == MPI_NO_OP ? AccessOp::fetch : AccessOp::fetch_and_update;
}

struct GetAccumulate {
  /// With MPI_NO_OP the origin's arguments may be garbage, so the target's give the size.
  static Transfer of(const void*, MPI_Count, MPI_Datatype, void*, MPI_Count, MPI_Datatype,
                     int target, MPI_Aint, MPI_Count count, MPI_Datatype type, MPI_Op op, auto...) {
    return {fetching(op), target, count, type};
  }
};

struct FetchAndOp {
  static Transfer of(const void*, void*, MPI_Datatype type, int target, MPI_Aint, MPI_Op op,
                     MPI_Win) {
    return {fetching(op), target, 1, type};
  }
};

struct CompareAndSwap {
  static Transfer of(const void*, const void*, void*, MPI_Datatype type, int target, auto...) {
    return {AccessOp::compare_and_swap, target, 1, type};
  }
};

/// The window is the last argument, or the last before the request.
template <class Arguments, Form form = Form::blocking>
struct Move {
  [[gnu::flatten]] static void run(Mpi& mpi, auto... arguments) {
    Call call(mpi);
    if (!call.returned(mpi(arguments...))) {
      return;
    }
    const Transfer transfer = Arguments::of(arguments...);
    const Window* window =
        window_of(call.session, from_end<static_cast<std::size_t>(form)>(arguments...));
    if (window != nullptr && transfer.target != MPI_PROC_NULL) [[likely]] {
      call.did(PackedOperation::access(transfer.op, window->number, transfer.target,
                                       call.thread.accepted_size(transfer.count, transfer.type),
                                       form == Form::blocking ? 0 : journal::flag::has_request));
    }
    if constexpr (form == Form::nonblocking) {
      post(call, from_end<0>(arguments...), PackedOperation::of({.kind = journal::Kind::other}));
    }
  }
};

void synchronise(Mpi& mpi, AccessOp op, std::uint8_t flags, int target, auto... arguments) {
  Call call(mpi);
  const Window* window = window_of(call.session, from_end<0>(arguments...));
  if (window != nullptr) {
    call.begin(PackedOperation::access(op, window->number, target, 0, flags));
  }
  call.returned(mpi(arguments...));
}

template <AccessOp op>
struct WithTarget {
  static void run(Mpi& mpi, int target, MPI_Win window) {
    target < 0 ? Timed::run(mpi, target, window) : synchronise(mpi, op, 0, target, target, window);
  }
};

template <AccessOp op>
struct WithAllTargets {
  static void run(Mpi& mpi, auto... arguments) {
    synchronise(mpi, op, 0, journal::any, arguments...);
  }
};

std::uint8_t lock_flags(int assertions) {
  return (assertions & MPI_MODE_NOCHECK) != 0 ? journal::flag::no_check : std::uint8_t{0};
}

struct Lock {
  static void run(Mpi& mpi, int type, int target, int assertions, MPI_Win window) {
    const AccessOp op =
        type == MPI_LOCK_EXCLUSIVE ? AccessOp::lock_exclusive : AccessOp::lock_shared;
    target < 0
        ? Timed::run(mpi, type, target, assertions, window)
        : synchronise(mpi, op, lock_flags(assertions), target, type, target, assertions, window);
  }
};

struct LockAll {
  static void run(Mpi& mpi, int assertions, MPI_Win window) {
    synchronise(mpi, AccessOp::lock_shared, lock_flags(assertions), journal::any, assertions,
                window);
  }
};

PackedOperation with_group(AccessOp op, const Window* window, std::uint32_t Window::*group) {
  return window != nullptr && window->*group != journal::no_number
             ? PackedOperation::access(op, window->number,
                                       static_cast<std::int32_t>(window->*group))
             : PackedOperation();
}

template <AccessOp op, std::uint32_t Window::*group>
struct OpenEpoch {
  static void run(Mpi& mpi, MPI_Group members, int assertions, MPI_Win handle) {
    Window* window = window_of(mpi.session, handle);
    if (window != nullptr) {
      const Tick begin = now();
      window->*group = mpi.session.communicators.number_of(members).value_or(journal::no_number);
      if (mpi.session.off_since() == 0) {
        mpi.session.thread().pause_since(begin);
      }
    }
    Call call(mpi);
    if (const PackedOperation opening = with_group(op, window, group)) {
      call.begin(opening);
    }
    call.returned(mpi(members, assertions, handle));
  }
};

template <AccessOp op, std::uint32_t Window::*group>
struct CloseEpoch {
  static void run(Mpi& mpi, MPI_Win handle) {
    Call call(mpi);
    if (const PackedOperation closing = with_group(op, window_of(call.session, handle), group)) {
      call.begin(closing);
    }
    call.returned(mpi(handle));
  }

  static void run(Mpi& mpi, MPI_Win handle, int* is_closed) {
    Call call(mpi, Call::Style::poll);
    if (call.returned(mpi(handle, is_closed)) && *is_closed != 0) {
      if (const PackedOperation closing = with_group(op, window_of(call.session, handle), group)) {
        call.did(closing);
      }
    }
  }
};

}  // namespace

LANDFALL_WRAP_LARGE(MPI_Put, 8, Move<OneWay<AccessOp::put>>)
LANDFALL_WRAP_LARGE(MPI_Get, 8, Move<OneWay<AccessOp::get>>)
LANDFALL_WRAP_LARGE(MPI_Accumulate, 9, Move<OneWay<AccessOp::accumulate>>)
LANDFALL_WRAP_LARGE(MPI_Get_accumulate, 12, Move<GetAccumulate>)
LANDFALL_WRAP(MPI_Fetch_and_op, 7, Move<FetchAndOp>)
LANDFALL_WRAP(MPI_Compare_and_swap, 7, Move<CompareAndSwap>)
LANDFALL_WRAP_LARGE(MPI_Rput, 9, Move<OneWay<AccessOp::put>, Form::nonblocking>)
LANDFALL_WRAP_LARGE(MPI_Rget, 9, Move<OneWay<AccessOp::get>, Form::nonblocking>)
LANDFALL_WRAP_LARGE(MPI_Raccumulate, 10, Move<OneWay<AccessOp::accumulate>, Form::nonblocking>)
LANDFALL_WRAP_LARGE(MPI_Rget_accumulate, 13, Move<GetAccumulate, Form::nonblocking>)
LANDFALL_WRAP_LARGE(MPI_Win_create, 6, CreateWindow<1>)
LANDFALL_WRAP(MPI_Win_create_dynamic, 3, CreateWindow<1>)
LANDFALL_WRAP_LARGE(MPI_Win_allocate, 6, CreateWindow<2>)
LANDFALL_WRAP_LARGE(MPI_Win_allocate_shared, 6, CreateWindow<2>)
LANDFALL_WRAP(MPI_Win_attach, 3, Timed)
LANDFALL_WRAP(MPI_Win_detach, 2, Timed)
LANDFALL_WRAP(MPI_Win_set_info, 2, SetWindowInfo)
LANDFALL_WRAP(MPI_Win_set_name, 2, RenameWindow)
LANDFALL_WRAP(MPI_Win_free, 1, FreeWindow)
LANDFALL_WRAP(MPI_Win_fence, 2, Fence)
LANDFALL_WRAP(MPI_Win_post, 3, OpenEpoch<AccessOp::post, &Window::exposure_group>)
LANDFALL_WRAP(MPI_Win_start, 3, OpenEpoch<AccessOp::start, &Window::access_group>)
LANDFALL_WRAP(MPI_Win_complete, 1, CloseEpoch<AccessOp::complete, &Window::access_group>)
LANDFALL_WRAP(MPI_Win_wait, 1, CloseEpoch<AccessOp::wait, &Window::exposure_group>)
LANDFALL_WRAP(MPI_Win_test, 2, CloseEpoch<AccessOp::wait, &Window::exposure_group>)
LANDFALL_WRAP(MPI_Win_lock, 4, Lock)
LANDFALL_WRAP(MPI_Win_lock_all, 2, LockAll)
LANDFALL_WRAP(MPI_Win_unlock, 2, WithTarget<AccessOp::unlock>)
LANDFALL_WRAP(MPI_Win_unlock_all, 1, WithAllTargets<AccessOp::unlock>)
LANDFALL_WRAP(MPI_Win_flush, 2, WithTarget<AccessOp::flush>)
LANDFALL_WRAP(MPI_Win_flush_all, 1, WithAllTargets<AccessOp::flush>)
LANDFALL_WRAP(MPI_Win_flush_local, 2, WithTarget<AccessOp::flush_local>)
LANDFALL_WRAP(MPI_Win_flush_local_all, 1, WithAllTargets<AccessOp::flush_local>)
LANDFALL_WRAP(MPI_Win_sync, 1, Timed)

}  // namespace landfall::tracer
