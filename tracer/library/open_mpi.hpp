// All that the tracer knows of Open MPI's internals. None of it is in an installed header, so each
// part is looked up by name, and each layout is verified at run time before it is used.
#pragma once

#include <algorithm>
#include <atomic>
#include <cstddef>
#include <map>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "tracer/library/mpi.hpp"

namespace landfall::tracer::open_mpi {

/// Runs once, when the library completes the request, on whichever thread does that. Returns 0.
using Callback = int (*)(void* request);

/// Access to a request object's completion flag, status and one-shot callback.
class RequestHook {
 public:
  /// Verifies the layout, after MPI_Init. Returns what is wrong with it; empty if it is as
  /// expected.
  std::string verify();

  bool is_complete(std::uint64_t request) const {
    return field<std::uintptr_t>(request, complete_offset_).load(std::memory_order_acquire) ==
           completed;
  }

  /// A quick test. It is true whenever a final_status has an error, and seldom otherwise.
  bool may_have_failed(std::span<const std::uint64_t> requests) const {
    return has_status_ && std::any_of(requests.begin(), requests.end(), [&](std::uint64_t request) {
             return request != 0 && status_of(request).MPI_ERROR != MPI_SUCCESS;
           });
  }

  /// Null unless the request is complete, and the place of its status has been verified too.
  const MPI_Status* final_status(std::uint64_t request) const {
    return has_status_ && request != 0 && is_complete(request) ? &status_of(request) : nullptr;
  }

  /// Only for an incomplete request, since complete ones may all share one object. A callback of
  /// the library's own is left in place. So is the callback's data field, which UCX reads. The
  /// callback is never removed: another thread may already have seen it, and would then call a null
  /// pointer.
  void install(std::uint64_t request, Callback callback) const {
    const auto slot = field<Callback>(request, callback_offset_);
    if (slot.load(std::memory_order_relaxed) == nullptr) {
      slot.store(callback, std::memory_order_release);
    }
  }

 private:
  static constexpr std::uintptr_t completed = 1;

  bool has_expected_layout(std::size_t size) const;
  bool is_callback_called();

  template <class T>
  static std::atomic_ref<T> field(std::uint64_t request, std::size_t offset) {
    return std::atomic_ref(*reinterpret_cast<T*>(request + offset));
  }

  const MPI_Status& status_of(std::uint64_t request) const {
    return *reinterpret_cast<const MPI_Status*>(request + complete_offset_ - sizeof(MPI_Status));
  }

  bool has_status_ = false;
  std::size_t callback_offset_ = 0;
  std::size_t complete_offset_ = 0;
};

/// What the members of `group` seem to be in MPI_COMM_WORLD, in linear time. The caller must
/// confirm each. Empty if the group's layout is not as expected.
std::vector<int> guess_world_ranks(MPI_Group group);

/// Like MPI_Comm_create_group on MPI_COMM_WORLD, but none of the program's receives can match its
/// messages. Those of the public function can match an open receive with MPI_ANY_TAG.
int create_private_communicator(MPI_Group group, MPI_Comm* result);
bool can_create_private_communicator();

/// Has the library call `heartbeat`, which returns 0, now and then while it waits.
void call_while_waiting(int (*heartbeat)());

/// The MCA parameters that were set in any way, by name.
std::map<std::string, std::string> changed_parameters();
/// Nothing if there is none of that very name.
std::optional<std::string> parameter(const std::string& name);
/// Read from the library's own variable, since on Open MPI 5 the MCA parameter can be wrong.
std::optional<bool> yields_when_idle();

}  // namespace landfall::tracer::open_mpi
