// idle_cores in a team of threads: one thread works alone, or some finish long before the others.
#include <mutex>

#include "analysis/findings/detectors.hpp"
#include "analysis/findings/sampled/sampled_loss.hpp"
#include "analysis/rates.hpp"

namespace landfall::analysis::findings {
namespace {

using namespace model;

/// A part of a team, or the sum of those in one function.
struct IdlePart {
  TeamPart part;
  Duration idle{};

  IdlePart& operator+=(const IdlePart& more) {
    part += more.part;
    idle += more.idle;
    return *this;
  }
};

/// Threads that lack a CPU finish unevenly for that reason, which is reported as oversubscription.
bool has_cpus_for_its_team(const Context& context, Rank rank) {
  return context.analysis.cores[rank].team > 1 &&
         context.analysis.accounts[rank].share_of(ledger::Heading::without_cpu) <
             least_share_in_doubt;
}

/// Whether `idle` is over three times the sampling error. The variance of a count of samples is
/// that count.
bool stands_clear_of_sampling(const Context& context, const TeamPart& part, Duration idle) {
  const double deviation = std::sqrt(in_seconds(part.main_at_work + part.others_at_work) *
                                     in_seconds(sampling_period(context.trace.run)));
  return in_seconds(idle) > least_for_a_pattern * deviation;
}

std::optional<Finding> find_idle_threads_where(Context& context, bool is_serial) {
  std::map<OccupationKey, IdlePart> by_function;
  std::mutex mutex;
  Tallies tallies = tally_ranks(context, [&](Rank rank) {
    if (!has_cpus_for_its_team(context, rank)) {
      return RankTallies(context);
    }
    const double cores = context.analysis.cores[rank].team;
    const Team team(context.trace.definitions, context.trace.ranks[rank],
                    context.efficiency.ranks[rank].working);
    std::map<const TeamPart*, double> shares;
    for (const auto& [key, part] : team.parts()) {
      const TeamLoss loss = TeamLoss::of(part, cores);
      if (loss.is_serial == is_serial &&
          (is_serial || stands_clear_of_sampling(context, part, loss.time))) {
        shares[&part] = share(loss.time, part.length()) / cores;
        const std::lock_guard lock(mutex);
        by_function[key] += {part, loss.time};
      }
    }
    const auto share_of = [&](const Sample& sample) {
      const auto found = shares.find(team.part_of(sample));
      return found != shares.end() ? found->second : 0;
    };
    return tally_sampled_loss(context, rank, share_of, cores);
  });
  by_function = shards::sum_by_key(context.exchange, std::move(by_function));
  std::optional<Finding> finding =
      report_if_worthwhile(context, std::move(tallies), Kind::idle_cores);
  if (!finding || !is_well_sampled(context, finding->time / std::ssize(finding->ranks))) {
    return std::nullopt;
  }

  IdleCores figures{is_serial ? IdleCores::Why::serial_part : IdleCores::Why::uneven_threads};
  for (const Rank rank : finding->ranks) {
    figures.cores += context.analysis.cores[rank].team;
  }
  figures.busy_cores = figures.cores - share(finding->time, context.run_time());
  for (const auto& [key, sum] : by_function) {
    figures.code.push_back({sum.part.function, sum.part.length(), sum.idle, sum.part.main_at_work,
                            sum.part.others_at_work});
  }
  std::ranges::stable_sort(figures.code, std::greater(), &IdleCores::Code::idle);
  figures.code.resize(std::min<std::size_t>(figures.code.size(), least_for_a_majority));
  finding->figures = std::move(figures);
  finding->culprits = finding->ranks;
  finding->gain_is_upper_bound = is_serial;
  // Every threaded program has some serial code and some uneven work.
  finding->is_remark = finding->gain < context.threshold(large_share);
  return finding;
}

}  // namespace

std::vector<Finding> find_idle_threads(Context& context) {
  std::vector<Finding> findings;
  for (const bool is_serial : {true, false}) {
    if (auto finding =
            context.analysis.hybrid ? find_idle_threads_where(context, is_serial) : std::nullopt) {
      findings.push_back(*std::move(finding));
    }
  }
  return findings;
}

}  // namespace landfall::analysis::findings
