// Exports a wrapper as both MPI_x and PMPI_x. Fortran bindings call the second name, so this sees
// them all with no Fortran wrappers.
//
// An exported function takes its arguments as raw machine words, and hands them on untouched unless
// the rank is recording. So it is harmless under an MPI whose handles have another size. The types
// come from mpi.h, and a wrong number of arguments does not compile.
#pragma once

#include <array>
#include <atomic>
#include <cerrno>
#include <climits>
#include <utility>

#include "tracer/library/callbacks.hpp"
#include "tracer/preload/exports.hpp"

namespace landfall::tracer {

using Word = std::uintptr_t;
static_assert(sizeof(Word) == sizeof(MPI_Offset), "every argument must fit one word");

/// The real function behind a wrapper, which is looked up at its first call.
class Next {
 public:
  explicit constexpr Next(const char* name) : name_(name) {}

  void* address() {
    void* address = address_.load(std::memory_order_relaxed);
    return address != nullptr ? address : look_up();
  }

  template <class... Words>
  int operator()(Words... words) {
    return reinterpret_cast<int (*)(Words...)>(address())(words...);
  }

 private:
  void* look_up();

  const char* name_;
  std::atomic<void*> address_{};
};

class InsideMpi {
 public:
  explicit InsideMpi(const char* function) { this_thread.function = function; }
  InsideMpi(const InsideMpi&) = delete;
  InsideMpi& operator=(const InsideMpi&) = delete;
  ~InsideMpi() { this_thread.function = nullptr; }
};

/// What a wrapper's body is given: call it, exactly once, to make the real call.
class Mpi : public CallOrigin {
 public:
  Mpi(Session& own_session, const char* name, Caller from, void* address)
      : CallOrigin{own_session, name, from}, address_(address) {}

  /// The arguments must have the types of the function's parameters.
  template <class... Arguments>
  int operator()(Arguments... arguments) {
    leave_tracer();
    code_ = pass_on(arguments...);
    enter_tracer();
    return code_;
  }

  /// Makes the real call without any of the tracer's bookkeeping.
  template <class... Arguments>
  int pass_on(Arguments... arguments) const {
    return reinterpret_cast<int (*)(Arguments...)>(address_)(arguments...);
  }

  /// The tracer's code runs between these two, and nothing that it does reaches the program's
  /// errno.
  void enter_tracer() {
    programs_errno_ = errno;
    this_thread.is_in_tracer = true;
    std::atomic_signal_fence(std::memory_order_seq_cst);
  }

  void leave_tracer() const {
    std::atomic_signal_fence(std::memory_order_seq_cst);
    this_thread.is_in_tracer = false;
    errno = programs_errno_;
  }

  bool was_called() const { return code_ != not_called; }
  int code() const { return code_; }

 private:
  static constexpr int not_called = INT_MIN;

  void* address_;
  int code_ = not_called;
  int programs_errno_ = 0;
};

template <class T>
T from_word(Word word) {
  if constexpr (std::is_pointer_v<T>) {
    return reinterpret_cast<T>(word);
  } else {
    return static_cast<T>(word);
  }
}

template <class Signature, class Body>
struct Traced;

template <class... Parameters, class Body>
struct Traced<int(Parameters...), Body> {
  template <class... Words>
  [[gnu::always_inline]] static int enter(const char* function, Next& next, Caller caller,
                                          Words... words) {
    Session* session = recording_session.load(std::memory_order_acquire);
    if (session == nullptr) {
      return next(words...);
    }
    void* address = next.address();
    if (this_thread.function != nullptr) [[unlikely]] {
      Mpi mpi(*session, function, caller, address);
      return enter_inner(mpi, words...);
    }
    const bool is_measured = measured_call.is_due();
    if (is_measured) [[unlikely]] {
      measured_call.begin(
          std::exchange(address, reinterpret_cast<void*>(&timed_real_call<Words...>)));
    }
    int code = MPI_SUCCESS;
    if constexpr (requires { typename Body::IsQuickPoll; }) {
      code = Body::template poll<record>(*session, function, caller, address,
                                         from_word<Parameters>(words)...);
    } else {
      Mpi mpi(*session, function, caller, address);
      code = record(mpi, from_word<Parameters>(words)...);
    }
    if (is_measured) [[unlikely]] {
      session->end_measured_call();
    }
    return code;
  }

  template <class... Words>
  [[gnu::noinline, gnu::cold]] static int enter_inner(Mpi& mpi, Words... words) {
    // This call comes from the tracer's own query, or from a signal handler that may find any lock
    // held.
    if (this_thread.is_in_tracer) {
      return mpi.pass_on(words...);
    }
    const std::array<Word, sizeof...(words) + 1> arguments{words...};
    mpi.enter_tracer();
    const InnerCall inner(mpi.session, mpi.function, mpi.caller, arguments.front());
    mpi.leave_tracer();
    return inner.is_recorded() ? record(mpi, from_word<Parameters>(words)...)
                               : mpi.pass_on(words...);
  }

  [[gnu::noinline]] static int record(Mpi& mpi, Parameters... arguments) {
    const InsideMpi inside(mpi.function);
    mpi.enter_tracer();
    or_stop(mpi.session, [&] { Body::run(mpi, arguments...); });
    mpi.leave_tracer();
    return mpi.was_called() ? mpi.code() : mpi.pass_on(arguments...);
  }
};

template <class... Parameters, class Body>
struct Traced<int(Parameters..., ...), Body> : Traced<int(Parameters...), Body> {};

}  // namespace landfall::tracer

// clang-format off
#define LANDFALL_LIST_0(prefix)
#define LANDFALL_LIST_1(prefix) prefix w1
#define LANDFALL_LIST_2(prefix) LANDFALL_LIST_1(prefix), prefix w2
#define LANDFALL_LIST_3(prefix) LANDFALL_LIST_2(prefix), prefix w3
#define LANDFALL_LIST_4(prefix) LANDFALL_LIST_3(prefix), prefix w4
#define LANDFALL_LIST_5(prefix) LANDFALL_LIST_4(prefix), prefix w5
#define LANDFALL_LIST_6(prefix) LANDFALL_LIST_5(prefix), prefix w6
#define LANDFALL_LIST_7(prefix) LANDFALL_LIST_6(prefix), prefix w7
#define LANDFALL_LIST_8(prefix) LANDFALL_LIST_7(prefix), prefix w8
#define LANDFALL_LIST_9(prefix) LANDFALL_LIST_8(prefix), prefix w9
#define LANDFALL_LIST_10(prefix) LANDFALL_LIST_9(prefix), prefix w10
#define LANDFALL_LIST_11(prefix) LANDFALL_LIST_10(prefix), prefix w11
#define LANDFALL_LIST_12(prefix) LANDFALL_LIST_11(prefix), prefix w12
#define LANDFALL_LIST_13(prefix) LANDFALL_LIST_12(prefix), prefix w13
// clang-format on
#define LANDFALL_AFTER_COMMA(...) __VA_OPT__(, ) __VA_ARGS__

/// Declares `caller` in a wrapper. Asking for the frame's address makes the compiler save the
/// caller's frame pointer, where a StackCache can compare it.
#define LANDFALL_FIND_CALLER(caller)                     \
  asm("" : : "r"(__builtin_frame_address(0)));           \
  const Caller caller {                                  \
    reinterpret_cast<Word>(__builtin_return_address(0)), \
        reinterpret_cast<Word>(__builtin_dwarf_cfa())    \
  }

#define LANDFALL_EXPORT_AS(symbol, name, arity, ...)                                              \
  [[gnu::visibility("default")]] int exported_##symbol(LANDFALL_LIST_##arity(Word)) asm(#symbol); \
  int exported_##symbol(LANDFALL_LIST_##arity(Word)) {                                            \
    static constinit Next next(#symbol);                                                          \
    LANDFALL_FIND_CALLER(caller);                                                                 \
    return __VA_ARGS__(name_of_##name, next,                                                      \
                       caller LANDFALL_AFTER_COMMA(LANDFALL_LIST_##arity()));                     \
  }

/// Sends both names of a function to `handler(function, next, caller, words...)`, always.
#define LANDFALL_EXPORT(name, arity, ...)            \
  constexpr char name_of_##name[] = #name;           \
  LANDFALL_EXPORT_AS(name, name, arity, __VA_ARGS__) \
  LANDFALL_EXPORT_AS(P##name, name, arity, __VA_ARGS__)

/// Has `Body::run(mpi, arguments...)` record a function's calls.
#define LANDFALL_WRAP(name, arity, ...) \
  LANDFALL_EXPORT(name, arity, Traced<decltype(name), __VA_ARGS__>::enter)

/// Like LANDFALL_WRAP, for a function newer than MPI 3.1. Its type is given here, so that it is
/// traced under a newer library than the one whose mpi.h the tracer was built with.
#define LANDFALL_WRAP_DECLARED(name, arity, Signature, ...) \
  LANDFALL_LIST_AS_NEWER(name)                              \
  LANDFALL_EXPORT(name, arity, Traced<Signature, __VA_ARGS__>::enter)

/// For a newer function that mpi.h declares.
#define LANDFALL_WRAP_NEWER(name, arity, ...) \
  LANDFALL_WRAP_DECLARED(name, arity, decltype(name), __VA_ARGS__)

// For a function and, where mpi.h has it, its large-count twin.
#if LANDFALL_HAS_LARGE_COUNTS
#define LANDFALL_WRAP_LARGE(name, arity, ...) \
  LANDFALL_WRAP(name, arity, __VA_ARGS__)     \
  LANDFALL_WRAP_NEWER(name##_c, arity, __VA_ARGS__)
#define LANDFALL_WRAP_NEWER_LARGE(name, arity, ...) \
  LANDFALL_WRAP_NEWER(name, arity, __VA_ARGS__)     \
  LANDFALL_WRAP_NEWER(name##_c, arity, __VA_ARGS__)
#else
#define LANDFALL_WRAP_LARGE LANDFALL_WRAP
#define LANDFALL_WRAP_NEWER_LARGE LANDFALL_WRAP_NEWER
#endif
