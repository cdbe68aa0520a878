#include "tracer/wrappers/given_requests.hpp"

namespace landfall::tracer {

std::uint64_t* GivenRequests::room_for_many() {
  call_.thread.handles.resize(count_);
  return call_.thread.handles.data();
}

void GivenRequests::claim() {
  std::vector<OpenRequest*>& claimed = call_.thread.claimed;
  claimed.resize(count_);
  for (std::size_t index = 0; index < count_; ++index) {
    claimed[index] = call_.session.requests.take(handles_[index], variables_ + index);
  }
}

void GivenRequests::put_back_claims() {
  for (std::size_t index = count_; index-- > 0;) {
    if (OpenRequest* request = call_.thread.claimed[index]) {
      call_.session.requests.put_back(*request);
    }
  }
}

bool GivenRequests::is_open(std::size_t index) const {
  const RequestTable& table = call_.session.requests;
  if (table.is_concurrent()) {
    return call_.thread.claimed[index] != nullptr;
  }
  const HandleQueue* queue = table.find(handles_[index]);
  return queue != nullptr && queue->first != nullptr;
}

bool GivenRequests::has_failed_one() const {
  for (std::size_t index = 0; index < count_; ++index) {
    const MPI_Status* status = call_.session.completions.hook().final_status(handles_[index]);
    if (status != nullptr && status->MPI_ERROR != MPI_SUCCESS && is_open(index)) {
      return true;
    }
  }
  return false;
}

const MPI_Status* GivenRequests::early_statuses() {
  MPI_Status* own = statuses(MPI_STATUSES_IGNORE);
  for (std::size_t index = 0; index < count_; ++index) {
    if (const MPI_Status* status = call_.session.completions.hook().final_status(handles_[index])) {
      own[index] = *status;
    } else {
      own[index].MPI_ERROR = MPI_ERR_PENDING;
    }
  }
  return own;
}

void GivenRequests::finish(std::size_t index, const MPI_Status& status, int code) {
  RequestTable& table = call_.session.requests;
  OpenRequest* request = table.is_concurrent() ? std::exchange(call_.thread.claimed[index], nullptr)
                                               : table.take(handles_[index], variables_ + index);
  if (request != nullptr) {
    report(call_, table, *request, status, code);
  }
}

void GivenRequests::finish_one(int index, const MPI_Status* status, int code) {
  const auto at = static_cast<std::size_t>(index);
  // A call that fails on its arguments finishes nothing, and leaves `index` unset.
  if (index >= 0 && at < count_ &&
      (code == MPI_SUCCESS || key_of(variables_[at]) != handles_[at] ||
       class_of(code) == MPI_ERR_TRUNCATE)) {
    finish(at, *status, code);
  }
}

void GivenRequests::finish_all_plainly(const MPI_Status* statuses) {
  Call& call = call_;
  RequestTable& table = call.session.requests;
  const MPI_Request* variable = variables_;
  for (const std::uint64_t handle : std::span(handles_, count_)) {
    if (OpenRequest* request = table.take(handle, variable++)) {
      report(call, table, *request, *statuses, MPI_SUCCESS);
    }
    ++statuses;
  }
}

[[gnu::flatten]] void GivenRequests::finish_many(int count, const int* indices,
                                                 const MPI_Status* statuses, int code) {
  if (code == MPI_SUCCESS && indices == nullptr && !call_.session.requests.is_concurrent()) {
    return finish_all_plainly(statuses);
  }
  for (int done = 0; done < count && count_ > 0; ++done) {
    const int own_code = code == MPI_SUCCESS ? code : statuses[done].MPI_ERROR;
    if (own_code == MPI_SUCCESS || class_of(own_code) != MPI_ERR_PENDING) {
      finish(static_cast<std::size_t>(indices != nullptr ? indices[done] : done), statuses[done],
             own_code);
    }
  }
}

}  // namespace landfall::tracer
