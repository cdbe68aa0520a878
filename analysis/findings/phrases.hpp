// Pieces of the findings' sentences.
#pragma once

#include <fmt/core.h>

#include <span>
#include <string>

#include "analysis/time_split.hpp"
#include "model/wording.hpp"

namespace landfall::analysis::findings {

/// How much to say of a call site that has no source line.
enum class Detail : std::uint8_t { brief, full };

/// "MPI_Barrier at halo.c:58", or the name alone where the trace has no call sites.
std::string describe(const model::Trace& trace, CallSite site, Detail detail = Detail::brief);
std::string describe(const model::Trace& trace, model::CallRef call);
/// The first one or two, and then "and 3 other call sites".
std::string describe(const model::Trace& trace, std::span<const CallSite> sites,
                     Detail detail = Detail::brief);

/// "between MPI_Bsend at a.c:10 and MPI_Recv at a.c:14", for a time when the thread of `near` was
/// outside MPI.
std::string describe_gap(const model::Trace& trace, model::CallRef near, model::Time time);

const std::string& function_of(const model::Trace& trace, CallSite site);
std::string format_rank(model::Rank rank);
/// " in all" for several ranks, and nothing for one.
std::string_view summed_over(std::span<const model::Rank> ranks);
std::string lower_case(std::string text);
std::string capitalised(std::string text);

}  // namespace landfall::analysis::findings
