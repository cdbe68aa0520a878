#include "tracer/library/completion_watch.hpp"

#include "formats/journal/system/environment.hpp"
#include "tracer/clock.hpp"
#include "tracer/session.hpp"

namespace landfall::tracer {
namespace {

/// Checking a request costs about 5 ns. Each call may check this many, and one more for each 256
/// ticks that it took, which adds about 5% to a long call. Further requests are checked in turn, so
/// their bounds can span several calls.
constexpr std::size_t checks_per_call = 64;
constexpr int ticks_per_check_bits = 8;

bool has_progress_thread() {
  for (const char* name :
       {"MPIR_CVAR_ASYNC_PROGRESS", "MPICH_ASYNC_PROGRESS", "I_MPI_ASYNC_PROGRESS"}) {
    if (const std::string value = journal::variable(name); !value.empty() && value != "0") {
      return true;
    }
  }
  return false;
}

/// Bounds the completion of a request just found complete. Nothing completes between calls, so one
/// that was incomplete after the previous call was still so at this call's entry.
void bound(OpenRequest& request, const CallTicks& call) {
  request.live->not_before.publish(request.last_check == call.previous_return ? call.enter
                                                                              : request.last_check);
  request.live->completed.publish(call.returned);
}

}  // namespace

CompletionWatch::CompletionWatch(int thread_level)
    : may_be_shared_(thread_level > MPI_THREAD_FUNNELED) {
  if (is_open_mpi) {
    reason_ = hook_.verify();
    timing_ = reason_.empty() ? Timing::exact : Timing::reported;
    return;
  }
  is_complete_ = reinterpret_cast<int (*)(MPI_Request)>(find_function("MPIX_Request_is_complete"));
  if (is_complete_ == nullptr) {
    reason_ = library_name() + " cannot show a request's state without driving progress";
  } else if (has_progress_thread()) {
    reason_ = "a progress thread completes requests between calls";
  } else {
    timing_ = Timing::bounded;
    reason_ = library_name() + " has no completion callback";
  }
}

const char* CompletionWatch::timing() const {
  return timing_ == Timing::exact ? "exact" : timing_ == Timing::bounded ? "bounded" : "reported";
}

int CompletionWatch::stamp_completion(void* request) {
  const Session* session = recording_session.load(std::memory_order_acquire);
  const HandleQueue* queue = session != nullptr ? session->requests.find(key_of(request)) : nullptr;
  if (auto* live = queue != nullptr ? queue->watched.load(std::memory_order_acquire) : nullptr) {
    live->completed.publish(now());
    this_thread.saw_completion = true;
  }
  return 0;
}

void CompletionWatch::start_checking(OpenRequest& request, const CallTicks& call) {
  const auto lock = lock_if_shared();
  if (!has_second_thread_) {
    request.last_check = call.returned;
    request.watch_index = static_cast<std::uint32_t>(watched_.size());
    watched_.push_back(&request);
  }
}

std::unique_lock<std::mutex> CompletionWatch::lock_if_shared() {
  return may_be_shared_ ? std::unique_lock(mutex_) : std::unique_lock<std::mutex>();
}

void CompletionWatch::drop(OpenRequest& request) {
  watched_[*request.watch_index] = watched_.back();
  watched_.back()->watch_index = request.watch_index;
  watched_.pop_back();
  request.watch_index.reset();
}

bool CompletionWatch::test_some(const CallTicks& call) {
  const auto lock = lock_if_shared();
  const std::size_t before = watched_.size();
  const std::size_t allowed =
      checks_per_call + ((call.returned - call.enter) >> ticks_per_check_bits);
  // Go downwards, so that the request which `drop` moves into a gap has been checked already.
  next_check_ = allowed >= before ? before : std::min(next_check_, before);
  for (std::size_t checks = std::min(before, allowed); checks > 0; --checks) {
    next_check_ = (next_check_ == 0 ? watched_.size() : next_check_) - 1;
    OpenRequest& request = *watched_[next_check_];
    if (is_complete(request)) {
      bound(request, call);
      drop(request);
    } else {
      request.last_check = call.returned;
    }
  }
  return watched_.size() < before;
}

void CompletionWatch::stop_checking(OpenRequest& request, const CallTicks& call, bool is_complete) {
  const auto lock = lock_if_shared();
  if (request.watch_index) {
    if (is_complete) {
      bound(request, call);
    }
    drop(request);
  }
}

void CompletionWatch::note_second_thread() {
  const std::lock_guard lock(mutex_);
  has_second_thread_ = true;
  while (!watched_.empty()) {
    drop(*watched_.back());
  }
}

}  // namespace landfall::tracer
