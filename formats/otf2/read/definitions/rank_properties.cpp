#include "formats/otf2/read/definitions/rank_properties.hpp"

#include <algorithm>
#include <charconv>
#include <map>
#include <set>
#include <sstream>
#include <string_view>
#include <unordered_map>

#include "formats/otf2/names.hpp"
#include "model/wording.hpp"

namespace landfall::formats::otf2 {
namespace {

using namespace model;
using Settings = std::map<std::string, std::string>;

template <class Number>
std::optional<Number> number_in(std::string_view text) {
  Number value{};
  const bool parsed = std::from_chars(text.begin(), text.end(), value).ec == std::errc();
  return parsed ? std::optional(value) : std::nullopt;
}

std::vector<std::uint32_t> numbers_in(std::string_view text) {
  std::vector<std::uint32_t> numbers;
  while (const std::optional<std::uint32_t> number = number_in<std::uint32_t>(text)) {
    numbers.push_back(*number);
    text.remove_prefix(std::min(text.find(','), text.size() - 1) + 1);
  }
  return numbers;
}

class Properties {
 public:
  void add(std::string name, std::string value) { values_[std::move(name)] = std::move(value); }

  bool has(const char* name) const { return values_.contains(name); }

  /// Empty when absent.
  std::string operator[](const char* name) const {
    const std::string* value = find_in(values_, name);
    return value != nullptr ? *value : "";
  }

  Settings under(const std::string& prefix) const {
    Settings found;
    for (auto entry = values_.lower_bound(prefix);
         entry != values_.end() && entry->first.starts_with(prefix); ++entry) {
      found[entry->first.substr(prefix.size())] = entry->second;
    }
    return found;
  }

 private:
  Settings values_;
};

Ending ending_named(const std::string& name) {
  static const std::map<std::string, Ending> endings = {
      {ending::finalized, Ending::finalized}, {ending::killed, Ending::killed},
      {ending::running, Ending::running},     {ending::undetermined, Ending::undetermined},
      {ending::stopped, Ending::stopped},     {ending::missing, Ending::missing}};
  const Ending* ending = find_in(endings, name);
  return ending != nullptr ? *ending : Ending::unknown;
}

Timing timing_named(std::string_view name) {
  if (name == name_of(Timing::exact)) {
    return Timing::exact;
  }
  return name == name_of(Timing::bounded) ? Timing::bounded : Timing::reported;
}

TracingCost tracing_cost_in(const std::string& text) {
  const std::vector<std::uint32_t> ns = numbers_in(text);
  return ns.size() == 2 ? TracingCost{Duration(ns[0]), Duration(ns[1])} : TracingCost();
}

/// The number with which a variable begins, as in " 4,2"; zero if there is none.
std::uint32_t thread_count_in(const Settings& variables, const std::string& name) {
  const std::string* value = find_in(variables, name);
  std::string_view text = value != nullptr ? *value : std::string_view();
  text.remove_prefix(std::min(text.find_first_not_of(" \t"), text.size()));
  return number_in<std::uint32_t>(text).value_or(0);
}

void describe_threads(const std::string& text, Placement& placement) {
  Settings& variables = placement.thread_variables.emplace();
  std::istringstream lines(text);
  for (std::string name, value; std::getline(lines, name, '=') && std::getline(lines, value);) {
    variables[name] = value;
  }
  placement.openmp_threads = thread_count_in(variables, "OMP_NUM_THREADS");
  if (const std::uint32_t limit = thread_count_in(variables, "OMP_THREAD_LIMIT"); limit > 0) {
    placement.openmp_threads = std::min(placement.openmp_threads, limit);
  }
}

void describe(const Properties& properties, Process& process, Host& host) {
  process.ending = ending_named(properties[rank_property::ending]);
  const auto error = number_in<std::int64_t>(properties[rank_property::clock_error]);
  process.clock_error = Duration(std::max<std::int64_t>(error.value_or(0), 0));
  process.call_cost = tracing_cost_in(properties[rank_property::call_cost]);
  process.poll_cost = tracing_cost_in(properties[rank_property::poll_cost]);
  process.peak_memory_bytes =
      number_in<std::uint64_t>(properties[rank_property::peak_memory]).value_or(0);

  const std::string others = properties[rank_property::other_threads];
  process.other_threads = others == other_threads::cannot_act ? OtherThreads::cannot_act
                          : others == other_threads::may_act  ? OtherThreads::may_act
                                                              : OtherThreads::unknown;

  Placement& placement = process.placement;
  placement.allowed_cpus = numbers_in(properties[rank_property::allowed_cpus]);
  placement.cores = numbers_in(properties[rank_property::cores]);
  if (placement.cores.size() != placement.allowed_cpus.size()) {
    placement.cores = placement.allowed_cpus;
  }
  const auto quota = number_in<std::uint32_t>(properties[rank_property::cpu_quota]);
  if (quota.value_or(0) > 0) {
    placement.cpu_quota = *quota / 1000.0;
  }
  placement.host_cpus = number_in<std::uint32_t>(properties[rank_property::host_cpus]).value_or(0);
  placement.available_cores =
      number_in<std::uint32_t>(properties[rank_property::available_cores]).value_or(0);
  placement.given_cores =
      number_in<std::uint32_t>(properties[rank_property::given_cores]).value_or(0);
  placement.given_cores_on_host =
      number_in<std::uint32_t>(properties[rank_property::given_cores_on_host]).value_or(0);
  placement.cpus_at_start = numbers_in(properties[rank_property::cpus_at_start]);
  if (placement.cpus_at_start == placement.allowed_cpus) {
    placement.cpus_at_start.clear();
  }
  placement.quota_group = properties[rank_property::quota_group];
  if (properties.has(rank_property::thread_variables)) {
    describe_threads(properties[rank_property::thread_variables], placement);
  }
  if (host.cpu_model.empty()) {
    host.cpu_model = properties[rank_property::cpu_model];
  }
}

std::optional<TickRange> dropped_ticks(const Properties& properties) {
  const auto first = number_in<Ticks>(properties[rank_property::dropped_from]);
  const auto last = number_in<Ticks>(properties[rank_property::dropped_until]);
  return first && last && *first <= *last ? std::optional(TickRange{*first, *last}) : std::nullopt;
}

/// Tells which ranks read the same clock: those with the same host and the same clock error.
/// Different clocks under one host name, as in containers, differ in that error, which is measured
/// in nanoseconds.
class Clocks {
 public:
  ClockId of(const Process& process) {
    return ids_.try_emplace({process.placement.host, process.clock_error}, ids_.size())
        .first->second;
  }

 private:
  std::map<std::pair<HostId, Duration>, ClockId> ids_;
};

/// Merges the ranks' properties into one description of the run.
class RunProperties {
 public:
  void add(Rank rank, const Properties& properties, Run& run) {
    for (const auto& [number, sentence] : properties.under(rank_property::warning)) {
      const auto [entry, is_new] = index_of_warning_.insert({sentence, warnings_.size()});
      if (is_new) {
        warnings_.push_back({sentence, {}});
      }
      std::vector<Rank>& ranks = warnings_[entry->second].ranks;
      if (ranks.empty() || ranks.back() != rank) {
        ranks.push_back(rank);
      }
    }
    if (properties[rank_property::timing].empty()) {
      return;  // It was not traced.
    }
    run.sample_rate =
        std::max(run.sample_rate,
                 number_in<std::uint32_t>(properties[rank_property::sample_rate]).value_or(0));
    run.polls_per_timed_one = std::max(
        run.polls_per_timed_one,
        number_in<std::uint32_t>(properties[rank_property::polls_per_timed_one]).value_or(1));
    run.has_own_reductions |= !properties[rank_property::has_own_reductions].empty();
    if (run.job_id.empty()) {
      run.job_id = properties[rank_property::job_id];
    }
    if (run.sampling_refusal.empty()) {
      run.sampling_refusal = properties[rank_property::sampling_refusal];
    }
    const Timing timing = timing_named(properties[rank_property::timing]);
    if (!first_traced_.valid() || timing > run.timing) {
      run.timing = timing;
      run.timing_reason = properties[rank_property::timing_reason];
    }
    if (!first_traced_.valid()) {
      first_traced_ = rank;
      run.program = properties[rank_property::program];
      run.library = properties[rank_property::library];
      run.launcher = properties[rank_property::launcher];
      run.lone_processes =
          number_in<std::uint32_t>(properties[rank_property::lone_processes]).value_or(0);
      run.lone_processes_launcher = properties[rank_property::lone_processes_launcher];
      run.settings = properties.under(rank_property::setting);
      run.in_force = properties.under(rank_property::in_force);
    }
    for (const auto& [name, value] : properties.under(rank_property::setting)) {
      const std::string* first = find_in(run.settings, name);
      if (first == nullptr || *first != value) {
        differing_.insert(name);
      }
    }
  }

  void add_warnings(Trace& trace) const {
    for (const auto& [sentence, ranks] : warnings_) {
      const bool of_all = ranks.size() == trace.ranks.size();
      trace.warnings.push_back(of_all ? sentence : "On " + format_ranks(ranks) + ": " + sentence);
    }
    std::string names;
    for (const std::string& name : differing_) {
      names += (names.empty() ? "" : ", ") + name;
    }
    if (!names.empty()) {
      trace.warnings.push_back("The settings shown are those of " +
                               format_ranks({&first_traced_, 1}) + ". Other ranks differ in " +
                               names + ".");
    }
  }

 private:
  struct Warning {
    std::string sentence;
    std::vector<Rank> ranks;
  };

  Rank first_traced_;
  std::vector<Warning> warnings_;
  std::unordered_map<std::string, std::size_t> index_of_warning_;
  std::set<std::string> differing_;
};

}  // namespace

std::vector<RankFacts> read_rank_properties(const GlobalDefinitions& all,
                                            const std::vector<ProcessLayout>& layout,
                                            Trace& trace) {
  std::unordered_multimap<OTF2_LocationGroupRef, const GlobalDefinitions::Property*> by_group;
  for (const GlobalDefinitions::Property& property : all.location_group_properties) {
    if (property.type == OTF2_TYPE_STRING) {
      by_group.insert({property.owner, &property});
    }
  }

  std::vector<RankFacts> facts(layout.size());
  RunProperties of_run;
  Clocks clocks;
  for (const Rank rank : trace.ranks.ids()) {
    Properties properties;
    const auto [first, last] = by_group.equal_range(layout[rank.index()].group);
    for (auto entry = first; entry != last; ++entry) {
      properties.add(all.text(entry->second->name), all.text(entry->second->value.stringRef));
    }
    Process& process = trace.ranks[rank];
    describe(properties, process, trace.definitions.hosts[process.placement.host]);
    if (!properties[rank_property::clock_error].empty()) {
      process.clock = clocks.of(process);
    }
    of_run.add(rank, properties, trace.run);
    facts[rank.index()] = {timing_named(properties[rank_property::timing]),
                           number_in<Ticks>(properties[rank_property::recorded_until]),
                           dropped_ticks(properties),
                           !properties[rank_property::has_totals].empty()};
    process.lacks_counts = !properties[rank_property::lacks_counts].empty();
    if (!properties[(std::string(rank_property::warning) + callback_topic).c_str()].empty()) {
      process.lacks_counts = true;
      trace.uncounted[rank] = all_time;
    }
  }
  of_run.add_warnings(trace);
  return facts;
}

}  // namespace landfall::formats::otf2
