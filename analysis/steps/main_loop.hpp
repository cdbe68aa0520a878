// Finds what marks a step among a thread's calls. main_loop.cpp has the rules.
#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "analysis/steps/choice.hpp"
#include "analysis/steps/context_tree.hpp"

namespace landfall::analysis::steps {

struct Marks {
  std::vector<model::CallId> calls;  ///< One in each step; empty if there is no loop.
  /// The call that is made, or without a region the function that is entered, once in each step.
  CallSite marker;
  std::optional<OtherLoop> other;
};

/// The bytes that are written to files under each frame, with those of the frames inside it.
using BytesWritten = std::map<model::PathId, std::uint64_t>;

/// `working` is the time from Init to Finalize that is on record.
Marks find_main_loop(const CallingContextTree& tree, model::Duration working,
                     const BytesWritten& written);

/// The entries of the function, MPI function or "file:line" that `text` names.
Marks find_named_marks(const CallingContextTree& tree, std::string_view text);

}  // namespace landfall::analysis::steps
