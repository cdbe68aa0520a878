#include "runs/survey/survey.hpp"

#include <algorithm>
#include <exception>
#include <new>
#include <tuple>
#include <utility>
#include <variant>

#include "analysis/parallel.hpp"
#include "runs/load.hpp"
#include "runs/survey/search.hpp"

namespace landfall::runs {
namespace {

/// One finding on a host may be that job's own doing.
constexpr std::uint64_t least_jobs_for_a_culprit = 2;
/// Enough to keep a login node's share of cores busy.
constexpr std::size_t summaries_read_at_once = 64;

using Loaded = std::variant<PassedOver, Summary>;

Loaded load_found(const Found& found, const model::Progress& progress) try {
  switch (found.kind) {
    case Found::Kind::trace:
      return load_summary({.path = found.path}, progress);
    case Found::Kind::saved_summary:
      return load_saved_summary(found.path);
    default:
      return PassedOver{found.path, found.problem, found.kind == Found::Kind::unrelated};
  }
} catch (const NotASummary& error) {
  return PassedOver{found.path, error.what(), true};
} catch (const model::Cancelled&) {
  throw;
} catch (const std::bad_alloc&) {
  return PassedOver{found.path, found.path + " does not fit into memory"};
} catch (const std::exception& error) {
  const std::string cause = error.what();
  return PassedOver{
      found.path, cause.find(found.path) == std::string::npos ? found.path + ": " + cause : cause};
}

/// A run that is found twice counts once. This is equal for a trace, its summary and their copies,
/// while two runs differ at least in their nanoseconds.
std::size_t fingerprint_of(const Summary& summary, const SurveyedJob& job) {
  return std::hash<shards::Bytes>()(
      shards::pack(std::tuple(job.program, job.id, job.started, job.ranks, job.time, job.held,
                              job.gain, summary.job.hosts)));
}

}  // namespace

void JobTotals::add(CoreTime held_by_job, CoreTime gain_of_job, const std::string& kind) {
  ++jobs;
  held += held_by_job;
  gain += gain_of_job;
  if (!kind.empty()) {
    KindTotal& total = kinds[kind];
    total.gain += gain_of_job;
    ++total.jobs;
  }
}

std::uint64_t JobTotals::jobs_with_findings() const {
  std::uint64_t count = 0;
  for (const auto& entry : kinds) {
    count += entry.second.jobs;
  }
  return count;
}

std::string JobTotals::main_kind() const {
  const auto most =
      std::ranges::max_element(kinds, {}, [](const auto& entry) { return entry.second; });
  return most == kinds.end() ? "" : most->first;
}

Survey::Survey(std::span<const std::filesystem::path> paths,
               const std::function<void(const PassedOver&)>& on_passing_over,
               const model::Progress& progress) {
  const auto take = [&](const Loaded& loaded) {
    if (const auto* file = std::get_if<PassedOver>(&loaded)) {
      passed_over_.push_back(spool_.put(*file));
      on_passing_over(*file);
    } else {
      add(std::get<Summary>(loaded));
    }
  };
  std::vector<Found> batch;
  const auto take_batch = [&] {
    std::vector<Loaded> loaded(batch.size());
    analysis::for_each_block(batch.size(), [&](std::size_t first, std::size_t end) {
      for (std::size_t at = first; at < end; ++at) {
        loaded[at] = load_found(batch[at], {});
      }
    });
    std::ranges::for_each(loaded, take);
    batch.clear();
  };
  search_for_runs(paths, [&](Found found) {
    progress.step("Surveying", found.place);
    // A trace takes all cores by itself, and much memory.
    if (found.kind == Found::Kind::trace) {
      take_batch();
      take(load_found(found, {.stop = progress.stop}));
      return;
    }
    batch.push_back(std::move(found));
    if (batch.size() == summaries_read_at_once) {
      take_batch();
    }
  });
  take_batch();
  std::ranges::sort(ranking_, {}, [](const Ranked& job) {
    return std::tuple(-job.gain, -job.held, job.place.offset);
  });
}

void Survey::add(const Summary& summary) {
  SurveyedJob job = surveyed(summary);
  const auto [first, is_new] = by_fingerprint_.try_emplace(fingerprint_of(summary, job));
  if (!is_new) {
    job.same_as = spool_.get(first->second).path;
  }
  ranking_.push_back({job.gain, job.held, spool_.put(job)});
  if (is_new) {
    first->second = ranking_.back().place;
    totals_.add(job.held, job.gain, job.kind);
    programs_[job.program].add(job.held, job.gain, job.kind);
    add_to_hosts(summary, job);
  }
}

/// A finding that names several hosts counts for each of them.
void Survey::add_to_hosts(const Summary& summary, const SurveyedJob& job) {
  std::map<std::string, const Finding*> blame;
  for (const Finding& finding : summary.findings) {
    for (const std::string& host : finding.culprit_hosts) {
      const Finding*& best = blame[host];
      if (best == nullptr || gain_of(summary, finding) > gain_of(summary, *best)) {
        best = &finding;
      }
    }
  }
  for (const auto& [name, finding] : blame) {
    HostTotals& host = hosts_[name];
    ++host.jobs_on_it;
    host.as_culprit.add(job.held, gain_of(summary, *finding), finding->kind);
    if (!job.program.empty()) {
      host.programs.insert(job.program);
    }
  }
  for (const std::string& name : summary.job.hosts) {
    hosts_[name].jobs_on_it += blame.contains(name) ? 0 : 1;
  }
}

std::vector<ProgramTotals> Survey::programs() const {
  std::vector<ProgramTotals> programs;
  programs.reserve(programs_.size());
  for (const auto& [program, totals] : programs_) {
    programs.push_back({program, totals});
  }
  std::ranges::stable_sort(programs, std::greater(), [](const ProgramTotals& program) {
    return std::pair(program.totals.gain, program.totals.held);
  });
  return programs;
}

std::vector<HostTotals> Survey::culprit_hosts() const {
  std::vector<HostTotals> hosts;
  for (const auto& [name, host] : hosts_) {
    if (host.as_culprit.jobs >= least_jobs_for_a_culprit) {
      hosts.emplace_back(host).host = name;
    }
  }
  std::ranges::stable_sort(hosts, std::greater(), [](const HostTotals& host) {
    return std::pair(host.as_culprit.jobs, host.as_culprit.gain);
  });
  return hosts;
}

}  // namespace landfall::runs
