// Finds the functions whose purpose is file I/O: the file calls, and the formatting, parsing and
// gathering that go with them.
//
// The search starts at the user's function that makes a file call. It moves out to a caller as long
// as the time which that caller adds is mostly I/O work too, or is negligible. All time under the
// function where it stops is file I/O. If even the first function mostly does other things, only
// its file calls and its formatting count.
#pragma once

#include <vector>

#include "analysis/statistics/efficiency.hpp"
#include "analysis/wait_states/time_split.hpp"

namespace landfall::analysis {

using FileWorkId = model::Id<struct FileWorkTag>;

struct FileWork {
  /// Its innermost frame is in the function. Invalid for the calls that have no place.
  model::PathId function;
  /// All time under the function counts, and not only its file calls and its formatting.
  bool is_whole = false;
};

struct FileWorks {
  model::Column<FileWorkId, FileWork> list;  ///< Empty where the trace has no file calls.
  /// For a path, the work that a sample or an MPI call with it is a part of, if any.
  model::Column<model::PathId, FileWorkId> of_stacks;
  /// For the path of a file call, its work.
  model::Column<model::PathId, FileWorkId> of_calls;
  FileWorkId without_place;

  FileWorkId of(model::PathId stack) const {
    return stack.valid() && !of_stacks.empty() ? of_stacks[stack] : FileWorkId();
  }
  FileWorkId of(const model::FileCall& call) const {
    return call.path.valid() ? of_calls[call.path] : without_place;
  }
};

/// Whether a stack is in a function on files, or in one that makes or parses text.
inline bool is_on_text(const model::Definitions& definitions, model::PathId stack) {
  return definitions.kind_of(stack) == model::CodeKind::files ||
         definitions.kind_of(stack) == model::CodeKind::text;
}

/// Whether a sample under a function on files was taken in its system call.
inline bool is_in_system(const model::Sample& sample) {
  return sample.activity == model::Sample::Activity::kernel || sample.is_asleep;
}

/// From the threads that call MPI. Collective.
FileWorks find_file_work(const model::Trace& trace, const TimeSplit& split,
                         const Efficiency& efficiency, const model::Progress& progress,
                         const shards::Exchange& exchange);

}  // namespace landfall::analysis
