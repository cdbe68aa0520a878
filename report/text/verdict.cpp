#include "report/text/verdict.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <functional>
#include <optional>
#include <span>

#include "analysis/rates.hpp"
#include "analysis/thresholds.hpp"
#include "report/text/phrases.hpp"
#include "report/text/steps.hpp"

namespace landfall::report {
namespace {

using namespace model;
using namespace analysis;
using ledger::Account;
using ledger::Heading;

/// Below this share of computing, the POP centre calls a run worth improving.
constexpr double share_of_an_efficient_run = 0.8;

struct HeadingWords {
  const char* after_share;  ///< "3% without a CPU"
  const char* as_loss;      ///< "The largest loss is the lack of a CPU"
};

const HeadingWords& words_of_heading(Heading heading) {
  static constexpr auto words = std::to_array<HeadingWords>({{"computing", "computing"},
                                                             {"files", "file I/O"},
                                                             {"moving data", "moving data"},
                                                             {"waiting", "waiting for other ranks"},
                                                             {"idle", "idle cores"},
                                                             {"without a CPU", "the lack of a CPU"},
                                                             {"in the tracer", "the tracer itself"},
                                                             {"unknown", "unknown"}});
  static_assert(words.size() == ledger::headings.size());
  return words.at(static_cast<std::size_t>(heading));
}

const char* name_of_loss(const Account& account, Heading heading) {
  return heading == Heading::waiting && 2 * account.for_device > account[heading]
             ? "waiting for the GPU"
             : report::name_of_loss(heading);
}

/// The time that is in none of `listed`.
Duration time_in_none(const ledger::Phases& phases, std::span<const ledger::Phase> listed) {
  Duration rest = phases.whole;
  for (const ledger::Phase& phase : listed) {
    rest -= phase.time;
  }
  return rest;
}

/// "this run", or the part of it that the figures cover.
std::string scope_of(const AnalysedRun& run) {
  if (is_incomplete(run.trace)) {
    return "what was recorded of this incomplete run";
  }
  return covers_the_run(run) ? "this run" : "this part of the run";
}

/// "compute for only 17% of this run"
std::string computing_clause(const AnalysedRun& run) {
  const Account& account = run.analysis.account;
  const double computing = account.share_of(Heading::computing);
  const double unknown = account.share_of(Heading::unknown);
  std::string text = fmt::format("The cores compute for {}{} of {}",
                                 computing + unknown < share_of_an_efficient_run ? "only " : "",
                                 format_percent(computing), scope_of(run));
  if (unknown >= analysis::least_share_gained) {
    text += fmt::format(", and the trace does not show how they spend another {}",
                        format_percent(unknown));
  }
  return text;
}

/// ", mostly in 264,770 calls of MPI_Alltoall", where one function has most of a loss.
std::string where_lost(const AnalysedRun& run, Heading heading) {
  const Account& account = run.analysis.account;
  for (const FunctionRow& row : run.statistics.functions) {
    const Parts& parts = row.totals.parts;
    const Duration time = heading == Heading::moving_data ? parts.own_work + parts.other_messages
                          : heading == Heading::waiting   ? parts.late_peer + parts.stalled
                          : heading == Heading::files     ? parts.io
                                                          : Duration();
    const Region& region = run.trace.definitions.regions[row.region];
    if (2 * time > account[heading] && account.share_of(heading) >= analysis::least_share_gained &&
        !is_init_or_finalize(region)) {
      return fmt::format(", mostly in {} of {}", format_count(row.totals.count, "call"),
                         region.name);
    }
  }
  return "";
}

/// "the largest loss is moving data (60% of the cores' time), and without it ..."
std::string loss_clause(const AnalysedRun& run, const ledger::Loss& loss) {
  if (loss.share < least_share_printed) {
    return "the trace shows no loss worth naming";
  }
  // A program cannot stop moving its data, so that bound is the one of an ideal network.
  const char* const remedy =
      loss.heading == Heading::moving_data ? "an ideal network" : "ending it";
  const bool in_doubt = run.analysis.account.share_of(Heading::unknown) > loss.share;
  const bool is_below_tracer = run.analysis.account.share_of(Heading::tracer) > loss.share;
  const Duration length = run.analysis.efficiency.working.length();
  return fmt::format(
      "the largest {}loss{} is {} ({} of the cores' time{}), and {} could save up to {} of {}",
      in_doubt ? "known " : "", is_below_tracer ? ", the tracer aside," : "",
      name_of_loss(run.analysis.account, loss.heading), format_percent(loss.share),
      where_lost(run, loss.heading), remedy, format_duration(loss.bound), format_duration(length));
}

std::string verdict_without_findings(const AnalysedRun& run, const ledger::Phases& phases,
                                     const ledger::Loss& loss) {
  const Account& account = run.analysis.account;
  std::string first = computing_clause(run);
  if (account.share_of(Heading::unknown) < analysis::least_share_gained) {
    if (account.share_of(Heading::computing) + account.share_of(Heading::tracer) <
        share_of_an_efficient_run) {
      first += ", though no single cause stands out";
    } else if (!phases.list.empty() &&
               phases.list.front().time > time_in_none(phases, phases.list)) {
      first += fmt::format(", and the longest phase is {} ({})", phases.list.front().name,
                           format_percent(share(phases.list.front().time, phases.whole)));
    }
  }
  return fmt::format("{}. {}.", first, capitalised(loss_clause(run, loss)));
}

std::string verdict_on_finding(const AnalysedRun& run, const findings::Finding& finding,
                               const ledger::Loss& loss) {
  const std::string title = text_of(run.trace, finding).title;
  const Duration length = run.analysis.efficiency.working.length();
  const Duration gain = finding.gain.value_or(Duration());
  std::string first = title;
  if (finding.kind == findings::Kind::deadlock) {
    first = "The job is in a deadlock, and cannot finish";
  } else if (share(gain, length) >= least_share_printed) {
    first += fmt::format(": a fix would save {} {} of {} ({})",
                         finding.gain_is_upper_bound ? "up to" : "about", format_duration(gain),
                         format_duration(length), format_percent(share(gain, length)));
  }
  const Account& account = run.analysis.account;
  if (account.held() == Duration::zero()) {
    return first + '.';
  }
  // If the finding's gain is most of what the largest loss could save, that bound would only repeat
  // it.
  if (gain > Duration::zero() && analysis::is_most(gain, loss.bound)) {
    return fmt::format("{}. {}; their largest loss is {} ({}).", first, computing_clause(run),
                       name_of_loss(run.analysis.account, loss.heading),
                       format_percent(loss.share));
  }
  return fmt::format("{}. In {}, {}.", first, scope_of(run), loss_clause(run, loss));
}

std::string ledger_text(const Account& account) {
  auto in_order = ledger::headings;
  std::ranges::stable_sort(in_order, std::greater(), [&](Heading one) { return account[one]; });
  std::vector<std::string> items;
  for (const Heading heading : in_order) {
    if (const double part = account.share_of(heading); part >= least_share_printed) {
      items.push_back(format_percent(part) + ' ' + words_of_heading(heading).after_share);
      if (const double device = share(account.for_device, account.held());
          heading == Heading::waiting && device >= least_share_printed) {
        items.back() += fmt::format(" ({} for the GPU)", format_percent(device));
      }
    }
  }
  return joined(items);
}

std::string list_of_phases(const ledger::Phases& phases) {
  constexpr std::size_t most_listed = 5;
  const auto listed = std::span(phases.list).first(std::min(phases.list.size(), most_listed));
  std::vector<std::string> items;
  for (const ledger::Phase& phase : listed) {
    items.push_back(format_percent(share(phase.time, phases.whole)) + ' ' + phase.name);
  }
  if (const Duration rest = time_in_none(phases, listed);
      share(rest, phases.whole) >= analysis::least_share_gained) {
    items.push_back(format_percent(share(rest, phases.whole)) + " elsewhere");
  }
  return joined(items);
}

}  // namespace

const char* name_of(Heading heading) {
  return words_of_heading(heading).after_share;
}

const char* name_of_loss(Heading heading) {
  return words_of_heading(heading).as_loss;
}

std::string verdict(const AnalysedRun& run, const ledger::Phases& phases) {
  const ledger::Loss loss = ledger::largest_loss(run.analysis.account, run.analysis.efficiency);
  if (!run.analysis.findings.empty()) {
    return verdict_on_finding(run, run.analysis.findings.front(), loss);
  }
  if (run.analysis.account.held() == Duration::zero()) {
    return fmt::format("There is no time between MPI_Init and MPI_Finalize to judge in {}.",
                       scope_of(run));
  }
  return verdict_without_findings(run, phases, loss);
}

std::vector<Line> at_a_glance(const AnalysedRun& run, const ledger::Phases& phases) {
  const Account& account = run.analysis.account;
  std::vector<Line> lines;
  if (account.held() > Duration::zero()) {
    lines.push_back({"Where the cores' time went", ledger_text(account)});
  }
  if (!phases.list.empty()) {
    lines.push_back({"By phase", list_of_phases(phases)});
  }
  if (const std::optional<Steps>& steps = run.analysis.steps; steps && steps->other) {
    lines.push_back({"Other steps", other_loop_text(*steps, *steps->other)});
  }
  if (const std::optional<PopEfficiencies> pop = run.analysis.efficiency.of_the_run()) {
    std::string text = efficiency_text(*pop);
    if (run.statistics.totals.parts.io > Duration::zero()) {
      text += " and I/O";
    }
    if (share(account.asleep + account[Heading::without_cpu], account.held()) >=
        analysis::least_share_gained) {
      text += ", where all time outside MPI counts as computing";
    }
    const std::optional<HybridEfficiencies>& hybrid = run.analysis.hybrid;
    if (hybrid) {
      lines.push_back(
          {"Efficiency",
           fmt::format("{} with threads = {} MPI x {} serial regions x {} parallel regions",
                       format_percent(hybrid->parallel), format_percent(pop->parallel),
                       format_percent(hybrid->serial_regions),
                       format_percent(hybrid->parallel_regions))});
    }
    lines.push_back({hybrid ? "Of MPI alone" : "Efficiency", std::move(text)});
  }
  return lines;
}

}  // namespace landfall::report
