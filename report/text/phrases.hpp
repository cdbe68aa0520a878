// Pieces that many sentences share.
#pragma once

#include <fmt/format.h>

#include <span>
#include <string>

#include "analysis/wait_states/time_split.hpp"
#include "model/wording.hpp"
#include "report/text/site_names.hpp"

namespace landfall::report {

/// As in site_names.hpp, for a single sentence.
std::string describe(const model::Trace& trace, analysis::CallSite site,
                     SiteDetail detail = SiteDetail::brief);
/// The first one or two, and then "and 3 other places".
std::string describe(const model::Trace& trace, std::span<const analysis::CallSite> sites,
                     SiteDetail detail = SiteDetail::brief);

const std::string& function_of(const model::Trace& trace, analysis::CallSite site);
/// "between MPI_Send at halo.c:58 and MPI_Recv at halo.c:61". Either region may be invalid.
std::string describe_stretch(const model::Trace& trace, analysis::CallSite from,
                             analysis::CallSite to);
/// With enough decimals to tell its ends apart, and to paste them into --begin and --end.
std::string range_text(model::TimeRange range);
std::string joined(const std::vector<std::string>& items, std::string_view separator = ", ");
/// "tag 7", "any tag"
std::string format_tag(std::int32_t tag);
/// " in all" for several ranks, and nothing for one.
std::string_view summed_over(std::span<const model::Rank> ranks);
std::string_view was_or_were(std::span<const model::Rank> ranks);
std::string lower_case(std::string text);
std::string capitalised(std::string text);

}  // namespace landfall::report
