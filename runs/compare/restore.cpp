#include "runs/compare/restore.hpp"

#include <algorithm>
#include <array>
#include <map>
#include <optional>
#include <utility>

#include "model/path_interner.hpp"
#include "report/json/values.hpp"
#include "runs/read_summary.hpp"

namespace landfall::runs::compare {
namespace {

using namespace model;
using analysis::CallSite;

Duration duration_or_zero(const Value& value) {
  return value ? value.duration() : Duration();
}

std::uint64_t count_or_zero(const Value& value) {
  return value ? value.count() : 0;
}

std::vector<std::uint32_t> read_cpus(const Value& list) {
  std::vector<std::uint32_t> cpus;
  for (const Value& cpu : list.items()) {
    cpus.push_back(static_cast<std::uint32_t>(cpu.count()));
  }
  return cpus;
}

std::optional<analysis::PopEfficiencies> read_pop(const Value& factors) {
  if (!factors) {
    return std::nullopt;
  }
  return analysis::PopEfficiencies{factors["parallel"].number(), factors["load_balance"].number(),
                                   factors["communication"].number()};
}

TimeRange read_range(const Value& range) {
  return {range["begin_s"].moment(), range["end_s"].moment()};
}

analysis::CallTotals read_totals(const Value& row) {
  return {row["count"].count(), count_or_zero(row["bytes"]), read_parts(row)};
}

class Restorer {
 public:
  Restorer(const Document& document, Restored& restored)
      : root_(document.root()),
        trace_(restored.figures.trace),
        analysis_(restored.figures.analysis),
        statistics_(restored.figures.statistics),
        saved_(restored.saved),
        paths_(trace_.definitions) {}

  void restore() {
    restore_run(root_["run"]);
    restore_ranks();
    restore_placement();
    restore_efficiency();
    restore_calls();
    restore_samples();
    restore_findings();
    if (const Value steps = root_["steps"]) {
      restore_steps(steps);
    }
  }

 private:
  RegionId region_named(const std::string& name, CallRole role) {
    const auto [entry, is_new] = regions_.try_emplace(name);
    if (is_new) {
      entry->second = trace_.definitions.regions.add({name, role});
    }
    return entry->second;
  }

  RegionId call_named(const Value& name) { return region_named(name.text(), role_of(name.text())); }

  SiteId site_of(const Value& frame) {
    Site site{.function = frame["function"].text(),
              .file = frame["file"].text(),
              .line = static_cast<std::uint32_t>(count_or_zero(frame["line"])),
              .module = frame["module"].text(),
              .offset = count_or_zero(frame["offset"])};
    site.kind = site.file.ends_with(".py") ? SiteKind::python : SiteKind::native;
    return paths_.site(site);
  }

  PathId path_of(const Value& frames) {
    PathId path;
    for (const Value& frame : frames.items()) {
      path = paths_.path(path, site_of(frame));
    }
    return path;
  }

  /// Those that stand for one place in the code.
  std::vector<Value> single_rows(std::string_view key) {
    std::vector<Value> rows = root_[key].items();
    saved_.has_merged_rows |=
        std::erase_if(rows, [](const Value& row) { return static_cast<bool>(row["merged"]); }) > 0;
    return rows;
  }

  void restore_run(const Value& run) {
    Run& facts = trace_.run;
    facts.creator = run["recorded_by"].text();
    facts.program = run["program"].text();
    facts.library = run["library"].text();
    facts.ending = run["ended"].text() == "finalized"    ? RunEnding::finalized
                   : run["ended"].text() == "incomplete" ? RunEnding::incomplete
                                                         : RunEnding::unknown;
    for (const Timing timing : {Timing::exact, Timing::bounded}) {
      facts.timing = run["completion_timing"].text() == name_of(timing) ? timing : facts.timing;
    }
    facts.timing_reason = run["completion_timing_reason"].text();
    facts.settings = root_["settings"].texts_by_key();
    facts.in_force = root_["settings_in_force"].texts_by_key();
    trace_.duration = run["duration_s"].duration();
    trace_.loaded = read_range(root_["selection"]);
    trace_.warnings = root_["warnings"].texts();
    if (const Value gap = root_["gap"]) {
      trace_.gap = read_range(gap);
      trace_.has_whole_run = gap["calls_cover_whole_run"].is_true();
    }
  }

  Rank rank_of(const Value& row) const {
    if (row["rank"].count() >= trace_.ranks.size()) {
      row["rank"].refuse("one of the run's ranks");
    }
    return Rank(row["rank"].count());
  }

  void restore_ranks() {
    // A rank costs a kilobyte here, so a number that the file's rows do not bear out has a bound.
    constexpr std::size_t most_ranks_without_a_row = 1U << 20U;
    const std::vector<Value> rows = root_["ranks"].items();
    const std::size_t ranks = root_["run"]["ranks"].count();
    if (rows.empty() || rows.size() > ranks || ranks - rows.size() > most_ranks_without_a_row) {
      root_["ranks"].refuse("a list of the run's ranks");
    }
    trace_.ranks.resize(ranks);
    analysis_.efficiency.ranks.resize(ranks);
    for (const Value& row : rows) {
      const Rank rank = rank_of(row);
      const auto* const ending = std::ranges::find(report::ending_names, row["ended"].text());
      if (ending != report::ending_names.end()) {
        trace_.ranks[rank].ending = static_cast<Ending>(ending - report::ending_names.begin());
      }
      trace_.ranks[rank].peak_memory_bytes = count_or_zero(row["peak_memory_bytes"]);
      analysis_.efficiency.ranks[rank].computing = row["computing_s"].duration();
      statistics_.ranks.push_back(
          {rank, {.parts = read_parts(row)}, row["init_and_finalize_s"].duration()});
    }
    statistics_.totals.parts = read_parts(root_);
  }

  void restore_placement() {
    std::map<std::string, HostId> hosts;
    for (const Value& row : root_["placement"].items()) {
      Process& process = trace_.ranks[rank_of(row)];
      Placement& placement = process.placement;
      if (row["host"]) {
        const auto [entry, is_new] = hosts.try_emplace(row["host"].text());
        if (is_new) {
          entry->second = trace_.definitions.hosts.add({entry->first, row["cpu_model"].text()});
        }
        placement.host = entry->second;
      }
      placement.allowed_cpus = read_cpus(row["allowed_cpus"]);
      placement.cores = read_cpus(row["cores"]);
      if (const Value quota = row["cpu_quota"]) {
        placement.cpu_quota = quota.number();
      }
      if (const Value variables = row["thread_variables"]) {
        placement.thread_variables = variables.texts_by_key();
      }
      process.clock_error = duration_or_zero(row["clock_error_s"]);
    }
  }

  void restore_efficiency() {
    const Value start = root_["run"]["working_begin_s"];
    saved_.knows_start = static_cast<bool>(start);
    analysis::Efficiency& efficiency = analysis_.efficiency;
    efficiency.working.begin = start ? start.moment() : Time();
    efficiency.working.end = efficiency.working.begin + root_["run"]["working_s"].duration();
    const Value factors = root_["efficiency"];
    efficiency.pop = read_pop(factors);
    efficiency.transfer = factors ? factors["transfer"].number() : 1;
    if (const Value hybrid = factors["hybrid"]) {
      analysis_.hybrid = {hybrid["parallel"].number(), hybrid["threads"].number(),
                          hybrid["serial_regions"].number(), hybrid["parallel_regions"].number()};
    }
  }

  void restore_calls() {
    for (const Value& row : root_["calls"].items()) {
      statistics_.functions.push_back({call_named(row["name"]), read_totals(row)});
    }
    for (const Value& row : single_rows("call_sites")) {
      if (row["place"]) {
        statistics_.sites.push_back({{call_named(row["call"]), site_of(row)}, read_totals(row)});
      }
    }
    for (const Value& row : single_rows("call_paths")) {
      statistics_.paths.push_back(
          {{call_named(row["call"]), path_of(row["frames"])}, read_totals(row)});
    }
  }

  void restore_samples() {
    // In the order of Sample::Activity.
    constexpr std::array<std::string_view, Sample::activities> keys{
        "program_s", "kernel_s", "asleep_s", "without_cpu_s", "tracer_s", "idle_s", "device_s"};
    const Value sampling = root_["sampling"];
    analysis::Computing& computing = statistics_.computing;
    trace_.run.sample_rate = static_cast<std::uint32_t>(count_or_zero(sampling["rate_hz"]));
    for (const Value& row : single_rows("functions")) {
      const Site site{.function = row["function"].text(), .module = row["module"].text()};
      computing.occupations.push_back(
          {{.site = paths_.site(site), .time = row["self_s"].duration()}});
    }
    for (std::size_t at = 0; at < keys.size(); ++at) {
      const auto activity = static_cast<Sample::Activity>(at);
      computing.sampled[activity] = duration_or_zero(sampling["sampled"][keys.at(at)]);
      const Duration time =
          computing.sampled[activity] + duration_or_zero(sampling["workers"][keys.at(at)]);
      if (activity != Sample::Activity::program && time > Duration::zero()) {
        computing.occupations.push_back({{.activity = activity, .time = time}});
      }
    }
  }

  void restore_findings() {
    for (const Value& row : root_["findings"].items()) {
      const std::optional<analysis::findings::Kind> kind =
          analysis::findings::kind_named(row["kind"].text());
      if (!kind) {
        trace_.warnings.push_back("a finding of a later release is left out: " +
                                  row["title"].text());
        continue;
      }
      analysis::findings::Finding finding{.kind = *kind, .time = row["seconds"].duration()};
      if (const std::vector<Value> sites = row["call_sites"].items();
          !sites.empty() && sites.front()["call"]) {
        finding.sites.push_back({call_named(sites.front()["call"])});
      }
      analysis_.findings.push_back(std::move(finding));
      saved_.findings.push_back({row["title"].text(), row.as_json()});
    }
  }

  /// A summary has the marker only in words, which stand as its name. They are more than an MPI
  /// function's name if they tell a place in the code.
  CallSite marker_of(const std::string& words) {
    return {region_named(
        words, words.find(' ') == std::string::npos ? role_of(words) : CallRole::not_mpi)};
  }

  void restore_steps(const Value& row) {
    analysis::Steps steps{.rank = Rank(count_or_zero(row["rank"])),
                          .marker = marker_of(row["marker"].text()),
                          .first = row["first"] ? row["first"].count() : 1,
                          .count = row["count"].count(),
                          .range = read_range(row),
                          .cut = count_or_zero(row["cut"]),
                          .median = row["median_s"].duration(),
                          .slowest = {row["slowest"]["step"].count(), read_range(row["slowest"])},
                          .steady = read_pop(row["efficiency"]),
                          .start_up = read_pop(row["start_up_efficiency"])};
    if (const Value other = row["other_loop"]) {
      steps.other = {other["count"].count(), other["step_at"].text()};
    }
    if (const Value drift = row["drift"]) {
      steps.drift = {drift["first_quarter_s"].duration(), drift["last_quarter_s"].duration(),
                     drift["clear"].is_true()};
    }
    analysis_.steps = std::move(steps);
  }

  Value root_;
  Trace& trace_;
  analysis::Analysis& analysis_;
  analysis::Statistics& statistics_;
  Saved& saved_;
  PathInterner paths_;
  std::map<std::string, RegionId> regions_;
};

}  // namespace

Restored restore(const Document& document) {
  Restored restored;
  Restorer(document, restored).restore();
  return restored;
}

}  // namespace landfall::runs::compare
