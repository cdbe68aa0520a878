// The files from which this process's modules were loaded. A build or an installation can replace
// one while the job runs, and its name then leads to other code.
#pragma once

#include "formats/journal/layout/code.hpp"
#include "tracer/stacks/modules.hpp"

namespace landfall::tracer {

/// Describes a loaded module's file. It never gives the size or date of a file that has replaced
/// it.
formats::journal::Module file_of_loaded(const LoadedModule& module);
/// Describes a module that may have been unloaded. Only a build id can then identify its file.
formats::journal::Module file_of_unloaded(const LoadedModule& module);

/// Call it for each module that the process has unloaded.
void note_unloading(const LoadedModule& module);

/// Opens the file that `wanted` describes, or a copy, if this process still has it mapped. Returns
/// the descriptor, or -1.
int open_mapped_file(const formats::journal::Module& wanted);

}  // namespace landfall::tracer
