#include "analysis/findings/sampled/sampled_loss.hpp"

#include "analysis/rates.hpp"

namespace landfall::analysis::findings {

using namespace model;

RankTallies tally_sampled_loss(const Context& context, Rank rank, const SampleShare& share_of,
                               double cores) {
  RankTallies found(context);
  const Process& process = context.trace.ranks[rank];
  if (process.calls.size() == 0) {
    return found;
  }
  const Thread& thread = process.threads[main_thread_of(process)];
  const TimeRange working = context.efficiency.ranks[rank].working;
  const auto shares = sampled_shares(context.trace, rank, thread, working, share_of);
  for_each_stretch(context.trace, rank, thread, working,
                   [&](CallId next, const StretchEnds& ends, TimeRange range) {
                     const double part = shares.at(ends).share();
                     const Duration saved = scaled(time_seen(process, thread, range), part);
                     if (saved > Duration::zero()) {
                       found.add({}, {{rank, next}, ends.second, range, scaled(saved, cores)});
                       found.savings[{}].push_back(
                           {range, next, static_cast<float>(share(saved, range.length()))});
                     }
                   });
  return found;
}

RankTallies tally_stretches(const Context& context, Rank rank, double part, double cores) {
  RankTallies found(context);
  const Process& process = context.trace.ranks[rank];
  if (process.calls.size() > 0 && part > 0) {
    for_each_stretch(
        context.trace, rank, process.threads[main_thread_of(process)],
        context.efficiency.ranks[rank].working,
        [&](CallId next, const StretchEnds& ends, TimeRange range) {
          found.add({}, {{rank, next}, ends.second, range, scaled(range.length(), part * cores)});
          found.savings[{}].push_back({range, next, static_cast<float>(part)});
        });
  }
  return found;
}

std::vector<IdleCores::Code> code_of_ranks(const Context& context, const std::vector<Rank>& ranks,
                                           const std::function<bool(const Sample&)>& wanted) {
  Profile profile;
  for (const Rank rank : ranks) {
    if (const Process& process = context.trace.ranks[rank]; context.trace.is_local(rank)) {
      for (const Sample& sample :
           samples_in(process.threads[main_thread_of(process)], context.efficiency.working)) {
        profile.add(std::span(&sample, wanted(sample) ? 1 : 0));
      }
    }
  }
  std::vector<IdleCores::Code> code;
  for (const Occupation& occupation :
       occupations_of(context.trace.definitions, context.exchange.sum(std::move(profile)))) {
    if (occupation.site.valid() && code.size() < least_for_a_pattern) {
      code.push_back({occupation.site, occupation.time});
    }
  }
  return code;
}

bool is_well_sampled(const Context& context, Duration time) {
  return time >= beyond_all_hiccups && is_negligible(sampling_period(context.trace.run), time);
}

}  // namespace landfall::analysis::findings
