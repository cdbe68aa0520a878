// Keeps a failed store into a mapped journal from ending the job. Any other SIGBUS goes to the
// action that the tracer's handler has displaced, with that action's mask and flags.
#pragma once

namespace landfall::tracer {

/// Installs the handler. `on_own_fault` runs inside it, once the journal's mappings are abandoned.
void handle_bus_errors(void (*on_own_fault)());
/// Puts the handler back if the program has replaced it. It costs one system call.
void keep_handling_bus_errors();
/// Restores the program's action. Call it once no journal is mapped any more.
void stop_handling_bus_errors();

}  // namespace landfall::tracer
