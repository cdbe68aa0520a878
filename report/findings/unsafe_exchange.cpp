// The words for unsafe_exchange.
#include "report/findings/kinds.hpp"

namespace landfall::report {

using namespace model;
using namespace analysis;
using namespace analysis::findings;

namespace {

constexpr const char* is_a_fault = "none in time: this is a fault that can hang or break a run";
constexpr std::size_t most_members_named = 4;

}  // namespace

FindingText phrase(const Trace& trace, const Finding& /*finding*/, const UnsafeExchange& unsafe) {
  const std::vector<UnsafeExchange::Member>& cycle = unsafe.cycle;
  FindingText text{
      .title = "The run ends only because the library buffers its sends",
      .advice = "Use MPI_Sendrecv, or post the receives with MPI_Irecv before the sends.",
      .on_gain = is_a_fault};
  std::vector<std::string> links;
  std::vector<Rank> ranks;
  std::uint64_t largest = 0;
  std::optional<Transport::Limit> limit;
  for (std::size_t at = 0; at < cycle.size(); ++at) {
    const Rank next = cycle[(at + 1) % cycle.size()].rank;
    ranks.push_back(cycle[at].rank);
    if (at < most_members_named) {
      links.push_back(fmt::format("{} in {} for {}", format_rank(cycle[at].rank),
                                  describe(trace, cycle[at].site), format_rank(next)));
    }
    if (const std::optional<std::uint64_t> bytes = cycle[at].sends) {
      largest = std::max(largest, *bytes);
      // The job hangs only once all sends of the cycle block, so the highest eager limit counts.
      const std::optional<Transport::Limit> own =
          Transport(trace).eager_limit(cycle[at].rank, next);
      limit = own && (!limit || own->bytes > limit->bytes) ? own : limit;
    }
  }
  if (cycle.size() > most_members_named) {
    links.push_back(fmt::format("and so on round {}", format_count(cycle.size(), "rank")));
  }
  text.summary = fmt::format(
      "A send may wait for its receive. Then these would wait for each other: {}. The messages "
      "have {} now. ",
      joined(links, "; "), format_bytes(largest));
  text.summary += limit ? fmt::format("It will hang from about {} on ({}).",
                                      format_bytes(limit->bytes), describe(*limit))
                        : "It will hang once they pass the library's eager limit, which this trace "
                          "does not have.";
  text.evidence = {
      {"pattern", std::string("cycle_of_sends")}, {"cycle", ranks}, {"bytes", largest}};
  if (limit) {
    text.evidence.push_back({"eager_limit_bytes", limit->bytes});
  }
  return text;
}

FindingText phrase(const Trace& trace, const Finding& finding, const OpenAtFinalize& ends) {
  const std::string example =
      ends.peer.valid()
          ? fmt::format(" One is for {}, with {}.", format_rank(ends.peer), format_tag(ends.tag))
          : "";
  FindingText text{.evidence = {{"pattern", std::string(ends.are_messages ? "never_received"
                                                                          : "never_completed")},
                                {"count", ends.count}},
                   .on_gain = is_a_fault};
  if (ends.are_messages) {
    text.title = "Messages are never received";
    text.summary =
        fmt::format("{} sent {} in {} that no receive took before MPI_Finalize.{}",
                    capitalised(format_ranks(finding.ranks)), format_count(ends.count, "message"),
                    describe(trace, finding.sites), example);
    text.advice =
        "Receive them, or do not send them. Above the eager limit such a send never ends.";
  } else {
    text.title = "Requests are never completed";
    text.summary = fmt::format(
        "{} posted {} in {} that no Wait, Test or MPI_Request_free ended before MPI_Finalize.{}",
        capitalised(format_ranks(finding.ranks)), format_count(ends.count, "request"),
        describe(trace, finding.sites), example);
    text.advice =
        "Wait for each request, after MPI_Cancel if it is a receive that nothing will match. Until "
        "then it holds memory, and its buffer is not free.";
  }
  return text;
}

}  // namespace landfall::report
