// Turns one thread's Enter and Leave records for MPI functions into flat calls.
//
// A call inside another is part of the outer one, as when MPI_Finalize runs a callback that frees a
// communicator. But the outer call may instead have lost its Leave. So inner calls get rows of
// their own, which are removed if the outer Leave does come.
#pragma once

#include <cstdint>
#include <vector>

#include "formats/otf2/read/definitions/ref_catalog.hpp"
#include "model/process.hpp"

namespace landfall::formats::otf2 {

class CallTracker {
 public:
  struct Call {
    model::CallId id;
    KnownRegion region;
  };

  explicit CallTracker(model::Process& process) : process_(process) {}

  [[gnu::always_inline]] void enter(const KnownRegion& region, model::PathId path,
                                    model::Time time) {
    if (open_.empty()) {
      nested_uses_.clear();
      nested_accesses_.clear();
    } else {
      interrupt(time);
    }
    Call& call = open_.emplace_back();
    call.id = process_.calls.add({time, time}, region.id, path);
    call.region = region;
  }

  /// Returns the call that ended; invalid if `region` was not entered.
  model::CallId leave(model::RegionId region, model::Time time) {
    if (open_.empty() || open_.back().region.id != region ||
        open_.back().id.next().index() != process_.calls.size()) {
      return leave_outer(region, time);
    }
    const model::CallId id = open_.back().id;
    open_.pop_back();
    process_.calls.leave[id] = time;
    return id;
  }

  bool in_call() const { return !open_.empty(); }
  const Call& current() const { return open_.back(); }

  /// Notes that a request refers to the current call, in case that call is later merged into an
  /// outer one.
  void used_by(model::RequestId request) {
    if (open_.size() > 1 && request.valid()) {
      nested_uses_.push_back({current().id, request});
    }
  }

  void used_by(model::AccessId access) {
    if (open_.size() > 1 && access.valid()) {
      nested_accesses_.emplace_back(current().id, access);
    }
  }

  /// Returns whether the thread was still in its last call, which then lasts until `time`.
  bool finish(model::Time time);

  /// Calls that were never left, and Leave records without a call.
  std::uint64_t unpaired() const { return unpaired_; }

 private:
  struct Use {
    model::CallId call;
    model::RequestId request;
  };

  void interrupt(model::Time time);
  model::CallId leave_outer(model::RegionId region, model::Time time);
  void absorb_calls_after(model::CallId outer);

  model::Process& process_;
  std::vector<Call> open_;  ///< Outermost first.
  std::vector<Use> nested_uses_;
  std::vector<std::pair<model::CallId, model::AccessId>> nested_accesses_;
  std::uint64_t unpaired_ = 0;
};

}  // namespace landfall::formats::otf2
