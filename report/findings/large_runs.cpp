// The words for the findings of large runs: slow links, placement, one rank that serves all, a
// message that passes through all ranks, communication that dominates, and steps that slow down.
#include "analysis/rates.hpp"
#include "report/findings/kinds.hpp"
#include "report/text/computing.hpp"

namespace landfall::report {

using namespace model;
using namespace analysis;
using namespace analysis::findings;

namespace {

std::string share_of_bytes(std::uint64_t part, std::uint64_t whole) {
  return format_percent(static_cast<double>(part) / static_cast<double>(whole));
}

}  // namespace

std::string format_hosts(const Trace& trace, std::span<const HostId> hosts) {
  constexpr std::size_t most_named = 4;
  std::vector<std::string> names;
  for (const HostId host : hosts) {
    names.push_back(trace.definitions.hosts[host].name);
  }
  std::ranges::sort(names);
  if (names.size() > most_named) {
    names.resize(most_named - 1);
    names.push_back(format_count(hosts.size() - names.size()) + " more");
  }
  if (names.size() < 2) {
    return joined(names);
  }
  return joined(std::vector(names.begin(), names.end() - 1)) + " and " + names.back();
}

std::string code_around(const Trace& trace, CallSite site) {
  const std::vector<SiteId> frames = trace.definitions.frames(site.path);
  return frames.empty() || trace.definitions.sites[frames.back()].function.empty()
             ? function_of(trace, site)
             : short_name(trace.definitions.sites[frames.back()]);
}

std::string call_in_function(const Trace& trace, CallSite site) {
  const std::string call = describe(trace, site);
  const std::string function = code_around(trace, site);
  return call.find(function) != std::string::npos ? call : call + " in " + function;
}

FindingText phrase(const Trace& trace, const Finding& finding, const SlowLink& link) {
  const std::string hosts = format_hosts(trace, finding.culprit_hosts);
  const bool is_one = finding.culprit_hosts.size() == 1;
  const std::string transfer = link.transfers.collective.valid()
                                   ? trace.definitions.regions[link.transfers.collective].name
                                   : "message";
  FindingText text{
      .title = link.is_shared ? fmt::format("The uplink that {} share is slow", hosts)
               : is_one       ? fmt::format("The network link of {} is slow", hosts)
                              : fmt::format("The network links of {} are slow", hosts),
      .summary = fmt::format(
          "In {}, each {} between {} and another host takes {}. The same takes {} elsewhere.{}",
          code_around(trace, finding.sites.front()), transfer, is_one ? hosts : "one of them",
          format_duration(link.slow), format_duration(link.usual),
          link.is_shared ? " Among themselves, these hosts are as quick as any." : ""),
      .advice = fmt::format("Run the job without {}. If that helps, have {} checked: its speed, "
                            "its errors, and which interface MPI uses.",
                            hosts,
                            link.is_shared ? "their switch's uplink"
                            : is_one       ? "its link"
                                           : "each link"),
      .evidence = {{"contrast", std::string(link.is_shared ? "uplink" : "link")},
                   {"bytes", link.transfers.bytes},
                   {"slow_s", link.slow},
                   {"usual_s", link.usual}},
      .on_gain = "if it were as quick as the others"};
  if (is_one) {
    text.evidence.push_back({"host", hosts});
  }
  return text;
}

FindingText phrase(const Trace& trace, const Finding& finding, const ScatteredPlacement& bytes) {
  return {.title = "Ranks that talk to each other are on different hosts",
          .summary = fmt::format("{} of the data goes between hosts, which costs most in {}. With "
                                 "consecutive ranks on each host, that would be {}.",
                                 share_of_bytes(bytes.between_hosts, bytes.all),
                                 code_around(trace, finding.sites.front()),
                                 share_of_bytes(bytes.if_consecutive, bytes.all)),
          .advice =
              "Have the launcher fill one host after another. Look for a cyclic distribution, a "
              "mapping by node, or a host file that lists each host many times.",
          .evidence = {{"bytes", bytes.all},
                       {"bytes_between_hosts", bytes.between_hosts},
                       {"bytes_between_hosts_if_consecutive", bytes.if_consecutive}},
          .on_gain = "with consecutive ranks on each host"};
}

FindingText phrase(const Trace& trace, const Finding& finding, const Funnel& funnel) {
  const std::string hub = capitalised(format_rank(funnel.hub));
  const bool serves = funnel.sends > 0 && funnel.receives > 0;
  const std::uint64_t messages = funnel.sends + funnel.receives;
  FindingText text{
      .title = fmt::format("{} {} all other ranks in turn", hub,
                           serves             ? "serves"
                           : funnel.sends > 0 ? "sends to"
                                              : "receives from"),
      .summary = fmt::format(
          "{} spends {} on {} of {} on average, in {}, while the others wait. That time grows "
          "with the number of ranks.",
          hub, format_duration(finding.time), format_count(messages, "message"),
          format_bytes(funnel.bytes / std::max<std::uint64_t>(messages, 1)),
          call_in_function(trace, finding.sites.front())),
      .advice = serves ? "Hand out larger pieces of work, or let several ranks serve."
                : funnel.sends > 0
                    ? "Use MPI_Bcast or MPI_Scatter, or let each rank read its own part."
                    : "Use MPI_Reduce or MPI_Gather, let each rank write its own part, or "
                      "collect less often.",
      .evidence = {{"pattern", std::string("funnel")},
                   {"sends", funnel.sends},
                   {"receives", funnel.receives},
                   {"bytes", funnel.bytes}},
      .on_gain = "if that took no time"};
  if (funnel.holds_in_step) {
    text.summary = fmt::format(
        "{} deals with each rank in {}. That is little work, but it holds all ranks in step, where "
        "they could otherwise run ahead of each other.",
        hub, call_in_function(trace, finding.sites.front()));
    text.advice =
        "Do that less often, or start it without waiting and complete it some steps later.";
    text.on_gain = "if no rank waited for it";
  }
  return text;
}

FindingText phrase(const Trace& trace, const Finding& finding, const TokenChain& chain) {
  return {.title = "A message passes through all ranks in turn",
          .summary = fmt::format(
              "Each rank waits in {} for the one before it, and only then sends on. One round "
              "through {} takes {}, which grows with the number of ranks.",
              call_in_function(trace, finding.sites.front()), format_count(chain.ranks, "rank"),
              format_duration(chain.length)),
          .advice =
              "Use MPI_Scan or MPI_Exscan for a running sum or offset, so that all ranks do their "
              "parts at once.",
          .evidence = {{"pattern", std::string("token")},
                       {"chain_ranks", chain.ranks},
                       {"round_s", chain.length}},
          .on_gain = "if no rank waited for its turn"};
}

FindingText phrase(const Trace& trace, const Finding& finding, const CommunicationBound& bound) {
  const std::uint64_t ranks = trace.ranks.size();
  const std::uint64_t turns = finding.ranks.size() * std::max<std::uint64_t>(bound.steps, 1);
  const Volume& costliest = bound.costliest;
  const std::uint64_t size = costliest.bytes / std::max<std::uint64_t>(costliest.transfers, 1);
  return {
      .title = bound.is_latency
                   ? fmt::format("This problem is too small for {}", format_count(ranks, "rank"))
                   : "Much of the run goes to moving data",
      .summary = fmt::format(
          "A rank spends {} of the run on {}, without its waits. {} of that is in {}: {} of {} on "
          "each rank{}.",
          format_percent(bound.share_of_run), bound.is_latency ? "small messages" : "moving data",
          format_percent(share(costliest.time, bound.all.time)),
          call_in_function(trace, finding.sites.front()),
          format_count(std::max<std::uint64_t>((costliest.transfers + turns / 2) / turns, 1),
                       "transfer"),
          format_bytes(size), bound.steps > 0 ? " in each step" : ""),
      .advice = bound.is_latency
                    ? "Try fewer ranks, so that each computes more between two exchanges."
                    : "Move less data: send only what the other rank needs, or send it less often. "
                      "Fewer ranks help only if each then sends less.",
      .evidence = {{"limit", std::string(bound.is_latency ? "latency" : "bandwidth")},
                   {"share_of_run", bound.share_of_run},
                   {"transfers", costliest.transfers},
                   {"bytes", costliest.bytes},
                   {"steps", bound.steps}},
      .on_gain = "if communicating took no time"};
}

FindingText phrase(const Trace& trace, const Finding& finding, const Slowdown& slowdown) {
  const ledger::Growth& growth = slowdown.growth;
  const GrowingCode& code = slowdown.code;
  const std::string name = code.region.valid() ? trace.definitions.regions[code.region].name
                           : code.sampled      ? occupation_name(trace, *code.sampled)
                                               : "";
  FindingText text{
      .title = "The steps get slower as the run goes on",
      .summary = fmt::format("The mean step takes {} in the first quarter of the run, and {} in "
                             "the last. The code {} grows "
                             "from {} to {}{}.",
                             format_duration(slowdown.steps.mean_early),
                             format_duration(slowdown.steps.mean_late),
                             describe_stretch(trace, growth.ends.first, growth.ends.second),
                             format_duration(growth.early), format_duration(growth.late),
                             name.empty() ? "" : ", most of all in " + name),
      .advice =
          "If the problem itself does not grow, look there for something that does: a list that is "
          "searched, data that loses its order, or memory that is never freed.",
      .evidence = {{"early_step_s", slowdown.steps.mean_early},
                   {"late_step_s", slowdown.steps.mean_late},
                   {"early_s", growth.early},
                   {"late_s", growth.late}},
      .on_gain = "if that code stayed as quick as it began"};
  text.remark = fmt::format("The steps grow from {} to {}, which costs {}.",
                            format_duration(slowdown.steps.mean_early),
                            format_duration(slowdown.steps.mean_late),
                            format_duration(finding.gain.value_or(Duration())));
  return text;
}

}  // namespace landfall::report
