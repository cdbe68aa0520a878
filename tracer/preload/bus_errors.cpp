#include "tracer/preload/bus_errors.hpp"

#include <array>
#include <atomic>
#include <cerrno>
#include <csignal>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <utility>

#include "formats/journal/system/mapping.hpp"

namespace landfall::tracer {
namespace {

using SignalAction = struct sigaction;

// For each action that it displaces, the tracer installs a distinct handler, called a layer. A
// program that replaces a layer may later call it or put it back, and must then reach the action
// that this layer displaced.
constexpr std::size_t most_layers = 32;

constinit std::array<SignalAction, most_layers> displaced_actions{};
constinit std::size_t layers_in_use = 0;
constinit std::atomic_flag is_changing_layers;
constinit std::atomic<void (*)()> own_fault_hook;

/// The last fault that this thread has passed on.
struct PassedFault {
  std::size_t layer = 0;
  const siginfo_t* info = nullptr;
  std::uintptr_t frame = 0;
};
[[gnu::tls_model("initial-exec")]] constinit thread_local PassedFault passed_fault;

void on_bus_error(std::size_t layer, siginfo_t* info, void* context);

constexpr auto layer_handlers = []<std::size_t... Layer>(std::index_sequence<Layer...>) {
  return std::array{
      +[](int, siginfo_t* info, void* context) { on_bus_error(Layer, info, context); }...};
}
(std::make_index_sequence<most_layers>());

SignalAction current_bus_action() {
  SignalAction action{};
  sigaction(SIGBUS, nullptr, &action);
  return action;
}

std::optional<std::size_t> layer_of(const SignalAction& action) {
  for (std::size_t layer = 0; layer < most_layers; ++layer) {
    if (action.sa_sigaction == layer_handlers[layer]) {
      return layer;
    }
  }
  return std::nullopt;
}

bool has_flag(const SignalAction& action, unsigned flag) {
  return (static_cast<unsigned>(action.sa_flags) & flag) != 0;
}

bool is_function(const SignalAction& action) {
  return action.sa_handler != SIG_DFL && action.sa_handler != SIG_IGN;
}

void on_bus_error(std::size_t layer, siginfo_t* info, void* context) {
  const int programs_errno = errno;
  const SignalAction current = current_bus_action();
  const std::optional<std::size_t> top = layer_of(current);
  // A handler without SA_SIGINFO that calls this one passes no `info`.
  const bool has_info =
      top.value_or(layer) == layer && has_flag(current, SA_SIGINFO) && info != nullptr;
  const bool is_fault = has_info && info->si_code > 0 && info->si_code != BUS_MCEERR_AO;
  if (is_fault && formats::journal::abandon_mappings(info->si_addr)) {
    if (const auto hook = own_fault_hook.load()) {
      hook();
    }
    errno = programs_errno;
    return;
  }

  // A program's handler that was installed twice has saved its own layer as the previous handler,
  // and calls it. Break that loop.
  const PassedFault fault{layer, info,
                          reinterpret_cast<std::uintptr_t>(__builtin_frame_address(0))};
  const PassedFault before = std::exchange(passed_fault, fault);
  const bool is_loop =
      top == layer && before.layer == layer && before.info == info && fault.frame < before.frame;
  const SignalAction default_action{};
  const SignalAction& action = is_loop ? default_action : displaced_actions[layer];

  if (is_function(action)) {
    if (top == layer && has_flag(action, SA_RESETHAND)) {
      sigaction(SIGBUS, &default_action, nullptr);
    }
    errno = programs_errno;
    if (has_flag(action, SA_SIGINFO)) {
      action.sa_sigaction(SIGBUS, info, context);
    } else {
      action.sa_handler(SIGBUS);
    }
  } else if (action.sa_handler == SIG_DFL || is_fault) {
    // A real fault repeats when this returns, so the core file shows its true address.
    sigaction(SIGBUS, &default_action, nullptr);
    if (!is_fault) {
      raise(SIGBUS);
    }
  }
  passed_fault = before;
}

bool is_same_action(const SignalAction& one, const SignalAction& other) {
  for (int signal = 1; signal < NSIG; ++signal) {
    if (sigismember(&one.sa_mask, signal) != sigismember(&other.sa_mask, signal)) {
      return false;
    }
  }
  return one.sa_handler == other.sa_handler && one.sa_flags == other.sa_flags;
}

/// Finds or makes the layer for this action. Empty once all layers are in use.
std::optional<std::size_t> layer_over(const SignalAction& action) {
  for (std::size_t layer = 0; layer < layers_in_use; ++layer) {
    if (is_same_action(displaced_actions[layer], action)) {
      return layer;
    }
  }
  if (layers_in_use == most_layers) {
    return std::nullopt;
  }
  displaced_actions[layers_in_use] = action;
  return layers_in_use++;
}

void install_layer(std::size_t layer, const SignalAction& expected) {
  SignalAction own = displaced_actions[layer];
  const unsigned flags = is_function(own) ? static_cast<unsigned>(own.sa_flags) : SA_RESTART;
  own.sa_flags = static_cast<int>((flags | SA_SIGINFO) & ~SA_RESETHAND);
  own.sa_sigaction = layer_handlers[layer];
  SignalAction latest{};
  sigaction(SIGBUS, &own, &latest);
  if (latest.sa_handler != expected.sa_handler) {
    sigaction(SIGBUS, &latest, nullptr);  // Another thread has set an action meanwhile.
  }
}

}  // namespace

void handle_bus_errors(void (*on_own_fault)()) {
  own_fault_hook = on_own_fault;
  keep_handling_bus_errors();
}

void keep_handling_bus_errors() {
  const SignalAction current = current_bus_action();
  const std::optional<std::size_t> own = layer_of(current);
  // A program that puts a layer back with `signal` loses its flags.
  if ((own && has_flag(current, SA_SIGINFO)) || own_fault_hook == nullptr ||
      is_changing_layers.test_and_set(std::memory_order_acquire)) {
    return;
  }
  if (const std::optional<std::size_t> layer = own ? own : layer_over(current)) {
    install_layer(*layer, current);
  }
  is_changing_layers.clear(std::memory_order_release);
}

void stop_handling_bus_errors() {
  own_fault_hook = nullptr;
  if (const std::optional<std::size_t> layer = layer_of(current_bus_action())) {
    sigaction(SIGBUS, &displaced_actions[*layer], nullptr);
  }
}

}  // namespace landfall::tracer
