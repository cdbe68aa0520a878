// The requests that a Wait or Test was given. MPI overwrites the handles of those that it finishes,
// so they are saved first: in the journal's head, where they also show what a hung call waits for.
// A call with more than journal::most_awaited handles does not show them.
#pragma once

#include <cstddef>

#include "tracer/library/requests.hpp"

namespace landfall::tracer {

class GivenRequests {
 public:
  /// `before` has the handles if the call has been made already.
  GivenRequests(Call& call, int count, const MPI_Request* variables, const MPI_Request* before)
      : call_(call),
        variables_(variables),
        count_(variables != nullptr && count > 0 ? static_cast<std::size_t>(count) : 0) {
    journal::ThreadHead& head = call.thread.journal().head();
    const bool fits = count_ <= head.awaited.size();
    handles_ = fits ? head.awaited.data() : room_for_many();
    journal::LengthAndChecksum checksum;
    for (std::size_t index = 0; index < count_; ++index) {
      checksum.add_wide(handles_[index] = key_of((before != nullptr ? before : variables)[index]));
    }
    journal::publish(head.status.awaited.bits, fits ? checksum.bits : 0);
    if (call.session.requests.is_concurrent()) {
      claim();
    }
  }

  GivenRequests(const GivenRequests&) = delete;
  GivenRequests& operator=(const GivenRequests&) = delete;

  ~GivenRequests() {
    journal::publish(call_.thread.journal().head().status.awaited.bits, 0);
    if (call_.session.requests.is_concurrent()) {
      put_back_claims();
    }
  }

  /// The statuses to give MPI: the program's, or the tracer's if it ignores them.
  MPI_Status* statuses(MPI_Status* given) {
    std::vector<MPI_Status>& own = call_.thread.statuses;
    if (given != MPI_STATUSES_IGNORE || count_ == 0) {
      return given;
    }
    if (own.size() < count_) [[unlikely]] {
      own.resize(count_);
    }
    return own.data();
  }

  /// Whether one of them is seen to have failed before the call is made.
  bool has_early_failure() const {
    return call_.session.completions.hook().may_have_failed({handles_, count_}) && has_failed_one();
  }

  /// The statuses of those that are complete already. The others' error is MPI_ERR_PENDING.
  const MPI_Status* early_statuses();

  // After the call has returned `code`.
  /// For a call that finishes one request; `index` may be MPI_UNDEFINED.
  void finish_one(int index, const MPI_Status* status, int code);
  /// For one that finishes `count` of them: those in `indices`, or the first if that is null.
  void finish_many(int count, const int* indices, const MPI_Status* statuses, int code);

 private:
  std::uint64_t* room_for_many();
  /// Takes the requests out of the table before the call. Under MPI_THREAD_MULTIPLE, MPI can give a
  /// handle to another thread even before the call has returned.
  void claim();
  void put_back_claims();
  bool has_failed_one() const;
  /// False for an inactive persistent request, which keeps the status of its last start.
  bool is_open(std::size_t index) const;
  /// The commonest case, without the tests that the others need for each request.
  void finish_all_plainly(const MPI_Status* statuses);
  void finish(std::size_t index, const MPI_Status& status, int code);

  Call& call_;
  const MPI_Request* variables_;
  std::size_t count_;
  std::uint64_t* handles_;
};

}  // namespace landfall::tracer
