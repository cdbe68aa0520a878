// The details of an item that are about the program's code, and a chain of waits in words.
#pragma once

#include "analysis/delays/chains.hpp"
#include "report/text/item_description.hpp"

namespace landfall::report {

/// The line to show for a call: that of the user's script, or the innermost of the telling ones, or
/// else the call's own.
model::SiteId source_of(const scene::TraceIndex& index, model::CallRef call);
/// From the inside out, as a debugger lists it.
void add_stack(Description& description, const model::Definitions& definitions, model::PathId path);

// Each of these takes a span of its kind.
/// The calls around it, what ran, and the time without a CPU.
void add_gap(Description& description, const scene::TraceIndex& index, const scene::Span& gap);
void add_function(Description& description, const scene::TraceIndex& index,
                  const scene::Span& code);
void add_sample(Description& description, const scene::TraceIndex& index,
                const scene::Span& sample);

/// For a chain that has links. Its title is the cause, or says that they form a cycle.
Description describe(const scene::TraceIndex& index, const analysis::WaitChain& chain);
/// The call, or the time between two, with which such a chain began. Nothing if it has none.
scene::Item cause_of(const scene::TraceIndex& index, const analysis::WaitChain& chain);

}  // namespace landfall::report
