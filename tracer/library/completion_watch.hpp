// Learns when the library completes a request, without ever driving its progress: a tracer that
// polled would remove the stalls that it is meant to show.
//
// Open MPI has a completion callback, which gives the exact time. On MPICH,
// MPIX_Request_is_complete is checked after every call, which bounds the time. Otherwise the time
// stays unknown. So it does for one request that is freed while active, or that has a callback of
// Open MPI's own, as a nonblocking collective of a derived type does.
#pragma once

#include <atomic>
#include <mutex>
#include <string>
#include <vector>

#include "formats/journal/layout/file_layout.hpp"
#include "tracer/library/open_mpi.hpp"
#include "tracer/library/request_table.hpp"

namespace landfall::tracer {

/// When a call was entered and returned, and when the same thread's call before it returned.
struct CallTicks {
  Tick previous_return = 0;
  Tick enter = 0;
  Tick returned = 0;
};

class CompletionWatch {
 public:
  /// Make it after MPI_Init, with the thread level that MPI provided.
  explicit CompletionWatch(int thread_level);

  const char* timing() const;
  /// Why the timing is not exact.
  const std::string& reason() const { return reason_; }

  bool is_bounded() const { return !is_open_mpi && timing_ == Timing::bounded; }
  const open_mpi::RequestHook& hook() const { return hook_; }

  /// Begins to watch for the request's completion. Call it once the posting call has returned.
  void watch(OpenRequest& request, const CallTicks& call) {
    if (timing_ == Timing::reported) {
      return;
    }
    if (is_complete(request)) {
      return completed_in(request, call);
    }
    request.has_own_handle = true;
    if (is_bounded()) {
      return start_checking(request, call);
    }
    // Another thread may complete it just now and miss the callback. Its time then stays unknown.
    request.queue->watched.store(request.live, std::memory_order_release);
    hook_.install(request.handle, stamp_completion);
  }

  /// For a request that needs no watching: it completed inside this very call.
  void completed_in(OpenRequest& request, const CallTicks& call) const {
    if (timing_ != Timing::reported) {
      request.live->not_before.publish(is_bounded() ? call.enter : 0);
      request.live->completed.publish(call.returned);
    }
  }

  /// Call it before the request is released. `is_complete` is whether `call` has reported it.
  void unwatch(OpenRequest& request, const CallTicks& call, bool is_complete) {
    if (is_bounded()) {
      stop_checking(request, call, is_complete);
    }
  }

  /// Call it at the end of every MPI call. Returns whether it saw a request complete.
  bool test_open_requests(const CallTicks& call) { return is_bounded() && test_some(call); }
  /// Ends bounded timing, since a request may be checked only while no other thread can free it.
  void note_second_thread();

 private:
  enum class Timing { exact, bounded, reported };

  bool is_complete(const OpenRequest& request) const {
#ifdef OPEN_MPI
    return hook_.is_complete(request.handle);
#else
    return is_complete_(static_cast<MPI_Request>(request.handle)) != 0;
#endif
  }

  static int stamp_completion(void* request);
  std::unique_lock<std::mutex> lock_if_shared();
  void start_checking(OpenRequest& request, const CallTicks& call);
  bool test_some(const CallTicks& call);
  void stop_checking(OpenRequest& request, const CallTicks& call, bool is_complete);
  void drop(OpenRequest& request);

  Timing timing_ = Timing::reported;
  std::string reason_;
  open_mpi::RequestHook hook_;

  int (*is_complete_)(MPI_Request) = nullptr;
  bool may_be_shared_;
  std::mutex mutex_;
  bool has_second_thread_ = false;
  std::vector<OpenRequest*> watched_;
  std::size_t next_check_ = 0;
};

}  // namespace landfall::tracer
