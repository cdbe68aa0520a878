// Records PETSc's stages and events. The tracer interposes the functions that register their names,
// and adds itself as a logger: up to 3.19 through the two hooks, which it chains to any logger of
// the program's, and from 3.20 on as a handler. PetscLogIsActive still gives the answer that it
// would untraced.
#include <dlfcn.h>

#include <algorithm>
#include <array>
#include <string>

#include "tracer/preload/dynamic_tables.hpp"
#include "tracer/ranges/ranges.hpp"

namespace landfall::tracer {
namespace {

constexpr auto petsc = model::RangeSource::petsc;
constexpr RangeKey petsc_stage = range_key(petsc, 0);
constexpr std::uint8_t petsc_event = 1;

using EventHook = int(int event, int unused, void*, void*, void*, void*);

/// By PETSc's ids, which count from zero.
class PetscNames {
 public:
  void set(int id, const char* name) {
    // PETSc pads some names for its table.
    std::string_view text = name != nullptr ? name + std::strspn(name, " ") : "";
    text = text.substr(0, text.find_last_not_of(' ') + 1);
    if (static_cast<unsigned>(id) < names_.size() &&
        (names_[id] == nullptr || text != names_[id].load())) {
      // The old name is never freed, since another thread may be using it.
      names_[id] = strndup(text.data(), text.size());
    }
  }

  const char* operator[](int id) const {
    return static_cast<unsigned>(id) < names_.size() ? names_[id].load() : nullptr;
  }

 private:
  std::array<std::atomic<const char*>, 8192> names_{};
};

/// Nothing here has a destructor, because PetscFinalize may be called after those have run.
struct Petsc {
  /// The handle of the only PETSc that is loaded. With several, calls are only passed on.
  void* library = nullptr;
  PetscNames events;
  PetscNames stages;
  /// One bit for each pushed stage, innermost lowest: whether it began a range.
  std::uint64_t are_stages_ranges = 0;
  std::uint64_t module_changes = 0;
  void* handler = nullptr;
  bool has_hooks = false;
  EventHook* programs_begin = nullptr;
  EventHook* programs_end = nullptr;
};

constinit Petsc the_petsc;

std::vector<LoadedModule> loaded_petscs() {
  std::vector<LoadedModule> modules = loaded_modules();
  std::erase_if(modules, [](const LoadedModule& module) {
    return module.is_tracer() || !DynamicTables(module).defines("PetscLogEventRegister");
  });
  return modules;
}

/// The definition that `caller` would have reached untraced. Python loads PETSc outside the global
/// scope, and can load two.
void* find_for_caller(const char* name, void* caller) {
  const OwnWork own;
  void* function = dlsym(RTLD_NEXT, name);
  std::vector<LoadedModule> scopes = loaded_petscs();
  const std::vector<LoadedModule> all = loaded_modules();
  if (const auto* module = module_containing(all, reinterpret_cast<std::uintptr_t>(caller));
      module != nullptr && !module->is_tracer() && !module->path.empty()) {
    scopes.insert(scopes.begin(), *module);
  }
  for (auto scope = scopes.begin(); function == nullptr && scope != scopes.end(); ++scope) {
    function = dlsym(scope->open_handle(), name);
  }
  dlerror();
  return function;
}

/// The real PETSc function behind a wrapper.
template <class Signature>
class NextInPetsc {
 public:
  explicit constexpr NextInPetsc(const char* name) : name_(name) {}

  Signature* operator()(void* caller) {
    if (library_ == nullptr || library_ != the_petsc.library) {
      function_ = reinterpret_cast<Signature*>(find_for_caller(name_, caller));
      library_ = the_petsc.library;
    }
    return function_;
  }

 private:
  const char* name_;
  std::atomic<void*> library_ = nullptr;
  std::atomic<Signature*> function_ = nullptr;
};

/// Null if this PETSc has none.
template <class T>
T* in_petsc(const char* name) {
  const OwnWork own;
  // The program can hold copies of its variables.
  void* address = std::is_function_v<T> ? nullptr : dlsym(RTLD_DEFAULT, name);
  address = address != nullptr ? address : dlsym(the_petsc.library, name);
  dlerror();
  return reinterpret_cast<T*>(address);
}

int begin_petsc_event(int event, int unused, void* a, void* b, void* c, void* d) {
  EventHook* const programs = the_petsc.programs_begin;
  const int error = programs != nullptr ? programs(event, unused, a, b, c, d) : 0;
  if (const char* name = the_petsc.events[event]) {
    begin_range(petsc, range_key(petsc, petsc_event, static_cast<unsigned>(event)), name);
  }
  return error;
}

int end_petsc_event(int event, int unused, void* a, void* b, void* c, void* d) {
  end_range(range_key(petsc, petsc_event, static_cast<unsigned>(event)));
  EventHook* const programs = the_petsc.programs_end;
  return programs != nullptr ? programs(event, unused, a, b, c, d) : 0;
}

void take_hooks() {
  EventHook** const begin = in_petsc<EventHook*>("PetscLogPLB");
  EventHook** const end = in_petsc<EventHook*>("PetscLogPLE");
  the_petsc.has_hooks = begin != nullptr && end != nullptr;
  if (the_petsc.has_hooks && *begin != begin_petsc_event) {
    the_petsc.programs_begin = std::exchange(*begin, begin_petsc_event);
    the_petsc.programs_end = std::exchange(*end, end_petsc_event);
  }
}

/// On MPI_COMM_SELF, since PETSc duplicates a handler's communicator.
void start_handler() {
  using Create = int(MPI_Comm, EventHook*, EventHook*, void*, void*, void**);
  const auto create = in_petsc<Create>("PetscLogHandlerCreateLegacy");
  const auto start = in_petsc<int(void*)>("PetscLogHandlerStart");
  const auto release = in_petsc<int(void**)>("PetscLogHandlerDestroy");
  void* handler = nullptr;
  if (create != nullptr && start != nullptr && release != nullptr &&
      create(MPI_COMM_SELF, begin_petsc_event, end_petsc_event, nullptr, nullptr, &handler) == 0) {
    the_petsc.handler = start(handler) == 0 ? handler : nullptr;
    release(&handler);  // PetscFinalize frees it.
  }
}

/// Call it before a name is registered, since that may be in a PETSc that has only just been
/// loaded.
void find_only_petsc() {
  const OwnWork own;
  if (const std::uint64_t changes = count_module_changes();
      changes != std::exchange(the_petsc.module_changes, changes)) {
    const std::vector<LoadedModule> all = loaded_petscs();
    the_petsc.library = all.size() == 1 ? all.front().open_handle() : nullptr;
  }
}

/// Call it once PetscInitialize has registered its first event, which is before any event begins.
void join_petsc() {
  the_petsc.handler = nullptr;
  the_petsc.has_hooks = false;
  if (recording_session != nullptr && wants_ranges()) {
    take_hooks();
    if (!the_petsc.has_hooks) {
      start_handler();
    }
  }
}

bool is_only_logger() {
  return the_petsc.has_hooks && the_petsc.programs_begin == nullptr;
}

}  // namespace

#define LANDFALL_NEXT_IN_PETSC(name)                                  \
  static constinit NextInPetsc<decltype(name)> next_of_##name(#name); \
  const auto next = next_of_##name(__builtin_return_address(0))

#pragma GCC visibility push(default)
extern "C" {

int PetscLogStageRegister(const char* name, int* stage) {
  find_only_petsc();
  LANDFALL_NEXT_IN_PETSC(PetscLogStageRegister);
  const int error = next(name, stage);
  if (error == 0) {
    the_petsc.stages.set(*stage, name);
  }
  return error;
}

int PetscLogEventRegister(const char* name, int class_id, int* event) {
  find_only_petsc();
  LANDFALL_NEXT_IN_PETSC(PetscLogEventRegister);
  const int error = next(name, class_id, event);
  if (error == 0 && the_petsc.library != nullptr) {
    the_petsc.events.set(*event, name);
    if (*event == 0) {
      join_petsc();
    }
  }
  return error;
}

int PetscLogStagePush(int stage) {
  LANDFALL_NEXT_IN_PETSC(PetscLogStagePush);
  const int error = next(stage);
  // The main stage is the whole run.
  const bool is_range = error == 0 && stage > 0 && the_petsc.library != nullptr && wants_ranges();
  the_petsc.are_stages_ranges = the_petsc.are_stages_ranges << 1 | (is_range ? 1 : 0);
  if (is_range) {
    begin_range(petsc, petsc_stage, the_petsc.stages[stage]);
  }
  return error;
}

int PetscLogStagePop() {
  LANDFALL_NEXT_IN_PETSC(PetscLogStagePop);
  if ((std::exchange(the_petsc.are_stages_ranges, the_petsc.are_stages_ranges >> 1) & 1) != 0) {
    end_range(petsc_stage);
  }
  return next();
}

/// Follows changes of the hooks. PetscFinalize removes all of them through this function.
int PetscLogSet(EventHook* begin, EventHook* end) {
  LANDFALL_NEXT_IN_PETSC(PetscLogSet);
  const int error = next(begin, end);
  if (std::exchange(the_petsc.has_hooks, false) && begin != nullptr) {
    take_hooks();
  }
  return error;
}

/// A PetscBool has one byte or four, by the version.
int PetscLogIsActive(void* is_active) {
  LANDFALL_NEXT_IN_PETSC(PetscLogIsActive);
  if (is_only_logger()) {
    *static_cast<int*>(is_active) = 0;
    return 0;
  }
  const auto state = the_petsc.handler != nullptr ? in_petsc<void*>("petsc_log_state") : nullptr;
  if (state == nullptr || *state == nullptr) {
    return next(is_active);
  }
  in_petsc<int(void*)>("PetscObjectReference")(the_petsc.handler);
  in_petsc<int(void*)>("PetscLogHandlerStop")(the_petsc.handler);
  const int error = next(is_active);
  in_petsc<int(void*)>("PetscLogHandlerStart")(the_petsc.handler);
  in_petsc<int(void*)>("PetscObjectDereference")(the_petsc.handler);
  return error;
}

// With any hook, 3.18 and 3.19 keep a stack of events, and fail at an end that has no beginning.

int PetscLogPushCurrentEvent_Internal(int event) {
  LANDFALL_NEXT_IN_PETSC(PetscLogPushCurrentEvent_Internal);
  return is_only_logger() ? 0 : next(event);
}

int PetscLogPopCurrentEvent_Internal() {
  LANDFALL_NEXT_IN_PETSC(PetscLogPopCurrentEvent_Internal);
  return is_only_logger() ? 0 : next();
}

// With any hook, older versions time each kernel on a GPU, and wait for it.

int PetscLogGpuTimeBegin() {
  LANDFALL_NEXT_IN_PETSC(PetscLogGpuTimeBegin);
  return is_only_logger() ? 0 : next();
}

int PetscLogGpuTimeEnd() {
  LANDFALL_NEXT_IN_PETSC(PetscLogGpuTimeEnd);
  return is_only_logger() ? 0 : next();
}

}  // extern "C"
#pragma GCC visibility pop

}  // namespace landfall::tracer
