#include "report/text/circumstances.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <functional>
#include <map>
#include <set>
#include <span>

#include "model/wording.hpp"
#include "report/text/memory_peak.hpp"

namespace landfall::report {
namespace {

using namespace model;

using RanksByHost = std::map<HostId, std::vector<Rank>>;

/// Enough to recognise a pattern, and short enough for one line.
constexpr std::size_t most_listed = 4;

RanksByHost ranks_by_host(const Trace& trace) {
  RanksByHost hosts;
  for (const Rank rank : trace.ranks.ids()) {
    if (trace.ranks[rank].placement.host.valid()) {
      hosts[trace.ranks[rank].placement.host].push_back(rank);
    }
  }
  return hosts;
}

std::string listed(const std::vector<std::string>& items, std::string_view separator) {
  const auto first = std::span(items).first(std::min(items.size(), most_listed));
  std::string text = fmt::to_string(fmt::join(first, separator));
  if (items.size() > most_listed) {
    text += fmt::format("{}and {} more", separator, format_count(items.size() - most_listed));
  }
  return text;
}

/// What `describe` says of all ranks if that is the same, else of each group that is alike.
std::string by_rank(const Trace& trace,
                    const std::function<std::string(const Placement&)>& describe) {
  std::map<std::string, std::size_t> positions;
  std::vector<std::pair<std::string, std::vector<Rank>>> groups;
  for (const Rank rank : trace.ranks.ids()) {
    const Process& process = trace.ranks[rank];
    if (process.ending != Ending::missing) {
      const std::string text = describe(process.placement);
      const auto found = positions.try_emplace(text, groups.size());
      if (found.second) {
        groups.push_back({text, {}});
      }
      groups[found.first->second].second.push_back(rank);
    }
  }
  if (groups.size() == 1) {
    return groups.front().first;
  }
  std::vector<std::string> items;
  items.reserve(groups.size());
  for (const auto& [text, ranks] : groups) {
    items.push_back(fmt::format("{}: {}", format_ranks(ranks), text.empty() ? "none" : text));
  }
  return listed(items, "; ");
}

/// "24", or "20 to 24" where hosts differ; empty if `count` is 0 for all.
std::string spread(const RanksByHost& hosts,
                   const std::function<std::size_t(const std::vector<Rank>&)>& count) {
  std::set<std::size_t> counts;
  for (const auto& host : hosts) {
    counts.insert(count(host.second));
  }
  counts.erase(0);
  if (counts.empty()) {
    return "";
  }
  return counts.size() == 1
             ? format_count(*counts.begin())
             : format_count(*counts.begin()) + " to " + format_count(*counts.rbegin());
}

/// The number of different values in one of the lists of some ranks' placements.
std::size_t distinct(const Trace& trace, const std::vector<Rank>& ranks,
                     std::vector<std::uint32_t> Placement::*list) {
  std::set<std::uint32_t> values;
  for (const Rank rank : ranks) {
    const std::vector<std::uint32_t>& own = trace.ranks[rank].placement.*list;
    values.insert(own.begin(), own.end());
  }
  return values.size();
}

std::string allowed_cores(const Trace& trace, const RanksByHost& hosts) {
  const std::string cores =
      spread(hosts, [&](const auto& ranks) { return distinct(trace, ranks, &Placement::cores); });
  const std::string threads = spread(
      hosts, [&](const auto& ranks) { return distinct(trace, ranks, &Placement::allowed_cpus); });
  return cores == threads || cores.empty()
             ? cores
             : fmt::format("{} ({} hardware threads)", cores, threads);
}

std::string rank_order(const RanksByHost& hosts) {
  const auto every_step_is = [&hosts](std::size_t step) {
    return std::all_of(hosts.begin(), hosts.end(), [step](const auto& host) {
      return std::adjacent_find(host.second.begin(), host.second.end(), [step](Rank a, Rank b) {
               return b.index() - a.index() != step;
             }) == host.second.end();
    });
  };
  if (hosts.size() < 2) {
    return "";
  }
  if (every_step_is(1)) {
    return "in blocks by host";
  }
  return every_step_is(hosts.size()) ? "round-robin over hosts" : "irregular";
}

/// In the order of their first ranks.
std::string host_names(const Trace& trace) {
  const RanksByHost hosts = ranks_by_host(trace);
  std::map<Rank, HostId> in_order;
  for (const auto& [host, ranks] : hosts) {
    in_order[ranks.front()] = host;
  }
  std::vector<std::string> names;
  names.reserve(hosts.size());
  for (const auto& [rank, host] : in_order) {
    names.push_back(trace.definitions.hosts[host].name);
  }
  return listed(names, ", ");
}

bool records_thread_variables(const Trace& trace) {
  return std::ranges::any_of(trace.ranks, [](const Process& process) {
    return process.placement.thread_variables.has_value();
  });
}

/// Those that were set for any rank.
std::set<std::string> thread_variable_names(const Trace& trace) {
  std::set<std::string> names;
  for (const Process& process : trace.ranks) {
    if (const auto& variables = process.placement.thread_variables) {
      for (const auto& entry : *variables) {
        names.insert(entry.first);
      }
    }
  }
  return names;
}

std::string describe_thread_variable(const Trace& trace, const std::string& name) {
  return by_rank(trace, [&name](const Placement& placement) -> std::string {
    const auto& variables = placement.thread_variables;
    return !variables ? "unknown" : variables->contains(name) ? variables->at(name) : "not set";
  });
}

/// `other`'s thread variables count as "not set" here only if this run's tracer looked for them.
std::map<std::string, std::string> description_by_name(const Trace& trace, const Trace& other) {
  std::map<std::string, std::string> values;
  for (const Circumstance& entry : describe_run(trace)) {
    values[entry.name] = entry.value;
  }
  if (records_thread_variables(trace)) {
    for (const std::string& name : thread_variable_names(other)) {
      values.try_emplace(name, "not set");
    }
  }
  return values;
}

analysis::Difference describe_move(const Trace& a, const Trace& b, analysis::MovedRank moved) {
  const Placement& in_a = a.ranks[moved.rank].placement;
  const Placement& in_b = b.ranks[moved.rank].placement;
  if (moved.to_another_host) {
    return {fmt::format("host of rank {}", moved.rank.index()),
            std::string(a.definitions.host_name(in_a.host)),
            std::string(b.definitions.host_name(in_b.host))};
  }
  return {fmt::format("binding of rank {}", moved.rank.index()), describe_cpus(in_a),
          describe_cpus(in_b)};
}

}  // namespace

std::size_t count_hosts(const Trace& trace) {
  return ranks_by_host(trace).size();
}

Duration greatest_clock_error(const Trace& trace) {
  Duration error{};
  for (const Process& process : trace.ranks) {
    error = std::max(error, process.clock_error);
  }
  return error;
}

std::string describe_cpus(const Placement& placement) {
  const std::vector<std::uint32_t>& cpus = placement.allowed_cpus;
  std::string text;
  for (std::size_t first = 0, last = 0; first < cpus.size(); first = ++last) {
    while (last + 1 < cpus.size() && cpus[last + 1] == cpus[last] + 1) {
      ++last;
    }
    text += fmt::format("{}{}", first > 0 ? "," : "", cpus[first]);
    text += last > first ? fmt::format("-{}", cpus[last]) : "";
  }
  return cpus.empty() ? "" : (cpus.size() == 1 ? "CPU " : "CPUs ") + text;
}

std::vector<Circumstance> describe_run(const Trace& trace) {
  const RanksByHost hosts = ranks_by_host(trace);
  const auto cpu_model = [&trace](const Placement& placement) {
    return placement.host.valid() ? trace.definitions.hosts[placement.host].cpu_model : "";
  };
  const auto quota = [](const Placement& placement) {
    return placement.cpu_quota ? fmt::format("{:g} CPUs", *placement.cpu_quota) : "";
  };
  std::vector<Circumstance> all{
      {"program", trace.run.program},
      {"library", trace.run.library},
      {"ranks", format_count(trace.ranks.size())},
      {"hosts", host_names(trace)},
      {"ranks per host", spread(hosts, [](const auto& ranks) { return ranks.size(); })},
      {"rank order", rank_order(hosts)},
      {"allowed cores per host", allowed_cores(trace, hosts)},
      {"binding", by_rank(trace, describe_cpus)},
      {"CPU model", by_rank(trace, cpu_model)},
      {"CPU quota", by_rank(trace, quota)},
      {"completion timing", std::string(name_of(trace.run.timing))},
      {"recorded by", trace.run.creator}};
  for (const std::string& name : thread_variable_names(trace)) {
    all.push_back({name, describe_thread_variable(trace, name)});
  }
  std::erase_if(all, [](const Circumstance& entry) { return entry.value.empty(); });
  return all;
}

std::vector<analysis::Difference> changed_circumstances(const Trace& a, const Trace& b,
                                                        const analysis::Comparison& comparison) {
  std::vector<analysis::Difference> changes =
      analysis::differences(description_by_name(a, b), description_by_name(b, a));
  if (comparison.first_moved && host_names(a) == host_names(b) &&
      by_rank(a, describe_cpus) == by_rank(b, describe_cpus)) {
    changes.push_back(describe_move(a, b, *comparison.first_moved));
  }
  if (std::optional<analysis::Difference> peak = changed_peak(a, b)) {
    changes.push_back(std::move(*peak));
  }
  return changes;
}

}  // namespace landfall::report
