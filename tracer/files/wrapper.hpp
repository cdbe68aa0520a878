// What the wrappers of the C library's functions on files have in common.
#pragma once

#include "tracer/files/file_call.hpp"
#include "tracer/preload/c_function.hpp"
#include "tracer/preload/interpose.hpp"

namespace landfall::tracer {

/// Runs and records `call()`, which returns the bytes that it moved, or zero if it moves none.
template <class Call>
[[gnu::always_inline]] inline CFunction::Word call_on_descriptor(const char* function,
                                                                 Caller caller, int descriptor,
                                                                 Call call) {
  Session* const session = session_for_file_call();
  const std::uint32_t file = session != nullptr && descriptor >= 0
                                 ? Descriptors::file_of(descriptor)
                                 : Descriptors::no_file;
  if (file == Descriptors::no_file) {
    return call();
  }
  const Tick enter = now();
  const CFunction::Word result = call();
  const Tick returned = now();
  if (result >= 0 || errno != EBADF) [[likely]] {
    record_file_call(*session,
                     {function, caller, enter, returned,
                      result > 0 ? static_cast<std::uint64_t>(result) : 0, file, descriptor});
  }
  return result;
}

/// Runs `call()`, and records the close only if the descriptor's file is already known.
template <class Call>
[[gnu::always_inline]] inline CFunction::Word close_descriptor(Caller caller, int descriptor,
                                                               Call call) {
  const std::uint32_t file = Descriptors::file_of(descriptor);
  Session* const session = file < Descriptors::no_file ? session_for_file_call() : nullptr;
  // Forget the descriptor before the call, since another thread can get its number at once. Forget
  // it again afterwards, since a thread may have used the old file meanwhile.
  Descriptors::set(descriptor, Descriptors::unknown);
  const Tick enter = session != nullptr ? now() : 0;
  const CFunction::Word result = call();
  Descriptors::set(descriptor, Descriptors::unknown);
  if (session != nullptr) {
    record_file_call(*session, {"close", caller, enter, now(), 0, file});
  }
  return result;
}

}  // namespace landfall::tracer
