// costly_call outside the recorded calls: MPI's bindings, as when they pickle, and its quick
// queries.
#include <mutex>
#include <set>

#include "analysis/findings/detectors.hpp"
#include "analysis/findings/sampled/sampled_loss.hpp"
#include "analysis/rates.hpp"

namespace landfall::analysis::findings {
namespace {

using namespace model;

/// The functions that call MPI_Wtime. One that spins on the clock spends much time in the binding,
/// which is waiting and not the binding's cost.
std::set<PathId> callers_of_the_clock(const Definitions& definitions,
                                      std::span<const Sample> samples) {
  std::set<PathId> frames;
  for (const Sample& sample : samples) {
    if (definitions.kind_of(sample.frame) == CodeKind::mpi_clock) {
      frames.insert(charged_frame(definitions, sample.frame));
    }
  }
  return frames;
}

}  // namespace

std::vector<Finding> find_binding_costs(Context& context) {
  const Definitions& definitions = context.trace.definitions;
  Profile profile;
  std::mutex mutex;
  Tallies tallies = tally_ranks(context, [&](Rank rank) {
    const Process& process = context.trace.ranks[rank];
    const ThreadId main = main_thread_of(process);
    const auto samples =
        main.valid() ? samples_in(process.threads[main], context.efficiency.ranks[rank].working)
                     : std::span<const Sample>();
    const std::set<PathId> watchers = callers_of_the_clock(definitions, samples);
    const auto is_cost = [&](const Sample& sample) {
      return sample.is_at_work() && definitions.kind_of(sample.frame) == CodeKind::mpi &&
             !watchers.contains(charged_frame(definitions, sample.frame));
    };
    Profile own;
    for (const Sample& sample : samples) {
      own.add(std::span(&sample, is_cost(sample) ? 1 : 0));
    }
    if (own.times.total() < context.threshold(least_share_gained) ||
        !is_well_sampled(context, own.times.total())) {
      return RankTallies(context);
    }
    {
      const std::lock_guard lock(mutex);
      profile += own;
    }
    return tally_sampled_loss(context, rank,
                              [&](const Sample& sample) { return is_cost(sample) ? 1 : 0; });
  });
  profile = context.exchange.sum(std::move(profile));
  std::optional<Finding> finding =
      report_if_worthwhile(context, std::move(tallies), Kind::costly_call);
  if (!finding) {
    return {};
  }
  BindingCost figures{share(finding->time / std::ssize(finding->ranks), context.run_time())};
  Profile as_program;
  for (const auto& [state, time] : profile.stacks) {
    as_program.stacks[{Sample::Activity::program, state.second}] += time;
    figures.is_python = figures.is_python || definitions.is_in_python(state.second);
  }
  figures.callers = occupations_of(definitions, as_program);
  figures.callers.resize(std::min<std::size_t>(figures.callers.size(), least_for_a_pattern));
  finding->figures = std::move(figures);
  finding->gain_is_upper_bound = true;
  finding->is_remark = finding->gain < context.threshold(large_share);
  return {*std::move(finding)};
}

}  // namespace landfall::analysis::findings
