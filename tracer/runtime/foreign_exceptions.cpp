// Lets the program's exceptions pass the tracer's frames: those that an error handler throws, and
// the one that cancels a thread inside MPI.
//
// The tracer has private copies of libstdc++ and of libgcc's unwinder. The program's exception is
// driven by another unwinder, perhaps LLVM's, whose contexts only its own functions can read. So
// the linker sends the personality routine and its calls through here, and they go to the unwinder
// that is at work. CMakeLists.txt reads the list.
#include <dlfcn.h>
#include <unwind.h>

#include <functional>

// The linker's names for the ends of the tracer's code.
extern "C" [[gnu::visibility("hidden")]] const char __ehdr_start[];
extern "C" [[gnu::visibility("hidden")]] const char __etext[];

namespace {

using Personality = _Unwind_Reason_Code(int, _Unwind_Action, _Unwind_Exception_Class,
                                        _Unwind_Exception*, _Unwind_Context*);

/// The handle of the library whose unwinder is asking the personality routine; null for our own.
[[gnu::tls_model("initial-exec")]] constinit thread_local void* asking_unwinder = nullptr;

/// The program's exception for which the tracer's destructors are running.
struct Passing {
  _Unwind_Exception* exception = nullptr;
  void* unwinder = nullptr;
};

[[gnu::tls_model("initial-exec")]] constinit thread_local Passing passing;

/// An unwinder that exports nothing is a static libgcc, which shares its contexts with ours.
template <class Function>
Function* function_of(void* unwinder, const char* name, Function* own) {
  void* theirs = unwinder != nullptr ? dlsym(unwinder, name) : nullptr;
  return theirs != nullptr ? reinterpret_cast<Function*>(theirs) : own;
}

void* unwinder_of(const _Unwind_Exception* exception) {
  return exception == passing.exception ? passing.unwinder : nullptr;
}

bool is_own_code(const void* address) {
  return std::less<const void*>()(__ehdr_start, address) &&
         std::less<const void*>()(address, __etext);
}

/// The library at `address`, if it exports an unwinder of its own and does not just depend on one.
void* exported_unwinder(const void* address) {
  Dl_info library{};
  dladdr(address, &library);
  void* handle = dlopen(library.dli_fname, RTLD_LAZY | RTLD_NOLOAD);
  handle = handle != nullptr ? handle : dlopen(nullptr, RTLD_LAZY);
  Dl_info owner{};
  const bool is_its_own =
      dladdr(dlsym(handle, "_Unwind_SetGR"), &owner) != 0 && owner.dli_fbase == library.dli_fbase;
  return is_its_own ? handle : nullptr;
}

/// libgcc learns the sizes of the registers when it first unwinds, and cannot set one before.
void prepare_own_unwinder() {
  _Unwind_Backtrace([](_Unwind_Context*, void*) { return _URC_END_OF_STACK; }, nullptr);
}

}  // namespace

// NOLINTBEGIN(bugprone-macro-parentheses): the arguments are types and lists.
#define REDIRECT(name, unwinder, Result, parameters, arguments)   \
  extern "C" Result __real_##name parameters;                     \
  extern "C" Result __wrap_##name parameters {                    \
    return function_of(unwinder, #name, __real_##name) arguments; \
  }
// NOLINTEND(bugprone-macro-parentheses)

// clang-format off
REDIRECT(_Unwind_GetIPInfo, asking_unwinder, _Unwind_Ptr, (_Unwind_Context* context, int* is_exact), (context, is_exact))
REDIRECT(_Unwind_GetLanguageSpecificData, asking_unwinder, void*, (_Unwind_Context* context), (context))
REDIRECT(_Unwind_GetRegionStart, asking_unwinder, _Unwind_Ptr, (_Unwind_Context* context), (context))
REDIRECT(_Unwind_SetGR, asking_unwinder, void, (_Unwind_Context* context, int index, _Unwind_Word value), (context, index, value))
REDIRECT(_Unwind_SetIP, asking_unwinder, void, (_Unwind_Context* context, _Unwind_Ptr address), (context, address))
REDIRECT(_Unwind_Resume, unwinder_of(exception), void, (_Unwind_Exception* exception), (exception))
REDIRECT(_Unwind_Resume_or_Rethrow, unwinder_of(exception), _Unwind_Reason_Code, (_Unwind_Exception* exception), (exception))
// clang-format on

extern "C" Personality __real___gxx_personality_v0;

extern "C" _Unwind_Reason_Code __wrap___gxx_personality_v0(int version, _Unwind_Action actions,
                                                           _Unwind_Exception_Class kind,
                                                           _Unwind_Exception* exception,
                                                           _Unwind_Context* context) {
  const void* caller = __builtin_return_address(0);
  if (is_own_code(caller)) {
    // The tracer's own exception may reuse the address of an earlier one of the program's.
    passing = exception == passing.exception ? Passing() : passing;
    return __real___gxx_personality_v0(version, actions, kind, exception, context);
  }
  // The tracer must never catch the program's exception, whatever its type. Only destructors run.
  if ((actions & _UA_SEARCH_PHASE) != 0) {
    return _URC_CONTINUE_UNWIND;
  }
  prepare_own_unwinder();
  passing = {exception, exported_unwinder(caller)};
  asking_unwinder = passing.unwinder;
  const _Unwind_Reason_Code result = __real___gxx_personality_v0(
      version, static_cast<_Unwind_Action>(actions | _UA_FORCE_UNWIND), kind, exception, context);
  asking_unwinder = nullptr;
  return result;
}
