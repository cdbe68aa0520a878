// The details of an item that are about the program's code, and a chain of waits in words.
#pragma once

#include "analysis/delays/chains.hpp"
#include "report/text/item_description.hpp"

namespace landfall::report {

/// The source line to show for a call: that of the user's Python script, or else the innermost of
/// the frames that name its place, or else its immediate caller.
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

/// The chain must have links. The title is its cause, or says that the waits form a cycle.
Description describe(const scene::TraceIndex& index, const analysis::WaitChain& chain);
/// The call, or the time between two, with which such a chain began. Nothing if it has none.
scene::Item cause_of(const scene::TraceIndex& index, const analysis::WaitChain& chain);

}  // namespace landfall::report
