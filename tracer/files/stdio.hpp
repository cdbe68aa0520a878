// The system calls that C's stdio makes, and so those of C++'s standard streams.
//
// The C library calls its own read and write, which a preloaded library cannot interpose. But a
// stream reaches them through a table of functions that the library exports, and that table is
// patched here. So a buffered fprintf or getc costs nothing, and the calls and bytes are those that
// the kernel sees.
#pragma once

namespace landfall::tracer {

/// Call it once. If the tables are missing or cannot be written, stdio's calls are not recorded.
void watch_stdio();

}  // namespace landfall::tracer
