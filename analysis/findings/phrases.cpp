#include "analysis/findings/phrases.hpp"

#include <cctype>
#include <set>

#include "analysis/site_names.hpp"

namespace landfall::analysis::findings {

using namespace model;

std::string describe(const Trace& trace, CallSite site, Detail detail) {
  const std::string& name = function_of(trace, site);
  if (!site.site.valid()) {
    return name;
  }
  const Site& place = trace.definitions.sites[site.site];
  const bool in_full = detail == Detail::full && place.file.empty();
  return fmt::format("{} at {}", name, in_full ? place.label() : brief_label(place));
}

std::string describe(const Trace& trace, CallRef call) {
  return describe(trace, call_site_of(trace, call));
}

std::string describe(const Trace& trace, std::span<const CallSite> sites, Detail detail) {
  std::string first = describe(trace, sites.front(), detail);
  // An unrolled or inlined call has many sites on one line.
  std::set<std::string> others;
  for (const CallSite site : sites) {
    others.insert(describe(trace, site, detail));
  }
  others.erase(first);
  if (others.empty()) {
    return first;
  }
  return fmt::format(
      "{} and {}", first,
      others.size() == 1 ? *others.begin() : format_count(others.size(), "other call site"));
}

std::string describe_gap(const Trace& trace, CallRef near, Time time) {
  const Process& process = trace.ranks[near.rank];
  const IdRange<CallId> calls = process.threads[process.thread_of(near.id)].calls;
  const CallId next = process.calls.overlapping(calls, {Time::min(), time}).last;
  if (next == calls.first) {
    return "before " + describe(trace, CallRef{near.rank, next});
  }
  const std::string before = describe(trace, CallRef{near.rank, next.previous()});
  if (next == calls.last) {
    return "after " + before;
  }
  const std::string after = describe(trace, CallRef{near.rank, next});
  return before == after ? "between two calls of " + before
                         : fmt::format("between {} and {}", before, after);
}

const std::string& function_of(const Trace& trace, CallSite site) {
  return trace.definitions.regions[site.region].name;
}

std::string format_rank(Rank rank) {
  return format_ranks({&rank, 1});
}

std::string_view summed_over(std::span<const Rank> ranks) {
  return ranks.size() > 1 ? " in all" : "";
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

}  // namespace landfall::analysis::findings
