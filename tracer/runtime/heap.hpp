// The tracer's own `operator new`. While a rank records, the tracer stays out of malloc: a signal
// handler that interrupts it may call MPI_Finalize or exit, and would find malloc locked.
#pragma once

#include <atomic>

namespace landfall::tracer {

/// Whether new blocks come from the tracer's pool, and not from malloc.
inline std::atomic<bool> uses_own_heap;

}  // namespace landfall::tracer
