#include "report/text/phrases.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <cctype>
#include <cmath>
#include <set>

namespace landfall::report {

using namespace model;
using analysis::CallSite;

std::string describe(const Trace& trace, CallSite site, SiteDetail detail) {
  return describe(analysis::TellingFrames(trace.definitions), site, detail);
}

std::string describe(const Trace& trace, std::span<const CallSite> sites, SiteDetail detail) {
  const analysis::TellingFrames frames(trace.definitions);
  std::string first = describe(frames, sites.front(), detail);
  // Many paths may read alike.
  std::set<std::string> others;
  for (const CallSite site : sites) {
    others.insert(describe(frames, site));
  }
  others.erase(describe(frames, sites.front()));
  if (others.empty()) {
    return first;
  }
  return fmt::format(
      "{} and {}", first,
      others.size() == 1 ? *others.begin() : format_count(others.size(), "other place"));
}

const std::string& function_of(const Trace& trace, CallSite site) {
  return trace.definitions.regions[site.region].name;
}

std::string range_text(TimeRange range) {
  const double length = std::max(in_seconds(range.length()), 1e-7);
  const int decimals = std::clamp(2 - static_cast<int>(std::floor(std::log10(length))), 3, 9);
  return fmt::format("{0:.{2}f}s to {1:.{2}f}s", in_seconds(range.begin), in_seconds(range.end),
                     decimals);
}

std::string joined(const std::vector<std::string>& items, std::string_view separator) {
  return fmt::format("{}", fmt::join(items, separator));
}

std::string describe_stretch(const Trace& trace, CallSite from, CallSite to) {
  const analysis::TellingFrames frames(trace.definitions);
  if (!from.region.valid() || !to.region.valid()) {
    return from.region.valid() ? "after " + describe(frames, from)
           : to.region.valid() ? "before " + describe(frames, to)
                               : "elsewhere";
  }
  const std::string before = describe(frames, from);
  const std::string after = describe(frames, to);
  return before == after ? "between two calls of " + before
                         : fmt::format("between {} and {}", before, after);
}

std::string format_tag(std::int32_t tag) {
  return tag == any_tag ? "any tag" : fmt::format("tag {}", tag);
}

std::string_view summed_over(std::span<const Rank> ranks) {
  return ranks.size() > 1 ? " in all" : "";
}

std::string_view was_or_were(std::span<const model::Rank> ranks) {
  return ranks.size() == 1 ? "was" : "were";
}

std::string lower_case(std::string text) {
  std::transform(text.begin(), text.end(), text.begin(),
                 [](unsigned char letter) { return static_cast<char>(std::tolower(letter)); });
  return text;
}

std::string capitalised(std::string text) {
  if (!text.empty()) {
    text.front() = static_cast<char>(std::toupper(static_cast<unsigned char>(text.front())));
  }
  return text;
}

}  // namespace landfall::report
