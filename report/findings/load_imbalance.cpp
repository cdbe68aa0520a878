// The words for load_imbalance, by its shape.
#include "analysis/rates.hpp"
#include "report/findings/kinds.hpp"
#include "report/text/computing.hpp"
#include "report/text/steps.hpp"

namespace landfall::report {

using namespace model;
using namespace analysis;
using namespace analysis::findings;

namespace {

using Shape = LoadImbalance::Shape;

/// In the order of Shape.
constexpr std::array shape_names{"steady",        "serial_section", "moving",      "rare_pauses",
                                 "between_roles", "slower_core",    "slower_host", "slower_socket"};

std::string since_text(const LoadImbalance& imbalance) {
  return imbalance.slow && imbalance.slow->first_step > 0
             ? fmt::format(" from step {} on", imbalance.slow->first_step)
             : "";
}

/// "2.5 times", "30% more than"
std::string how_much_work(const LoadImbalance& imbalance) {
  constexpr double least_in_times = 1.5;
  constexpr double most_in_times = 100;
  const double ratio = imbalance.slow && imbalance.slow->first_step > 0
                           ? imbalance.slow->factor
                           : share(imbalance.on_rank, imbalance.on_other);
  if (ratio >= most_in_times || imbalance.on_other <= Duration::zero()) {
    return "far more work than";
  }
  return ratio >= least_in_times ? fmt::format("{:.1f} times the work of", ratio)
                                 : format_percent(ratio - 1) + " more work than";
}

/// "every 16th rank from rank 0", "all ranks of n005", "ranks 0-3, 8"
std::string culprits_text(const Trace& trace, const Finding& finding, const ledger::RankSet& set) {
  using enum ledger::RankSet::Pattern;
  if (set.pattern == every_nth) {
    const std::uint32_t last = set.period / 10 % 10 == 1 ? 0 : set.period % 10;
    return fmt::format("every {}{} rank, from {},", set.period,
                       last == 1   ? "st"
                       : last == 2 ? "nd"
                       : last == 3 ? "rd"
                                   : "th",
                       format_rank(finding.culprits.front()));
  }
  return set.pattern == hosts ? fmt::format("{}, on {},", format_ranks(finding.culprits),
                                            format_hosts(trace, set.hosts))
                              : format_ranks(finding.culprits);
}

/// "Rank 1 computes for 7.7 s and rank 0 for 3 s. Of the difference, 61% lies under PCG::solve."
std::string excess_text(const Trace& trace, const LoadImbalance& imbalance) {
  constexpr std::size_t most_named = 3;
  constexpr double least_share_of_stretch = 0.4;
  const LoadImbalance::Excess& excess = imbalance.excess;
  std::string text =
      fmt::format("{} computes for {} and {} for {}.", capitalised(format_rank(imbalance.rank)),
                  format_duration(imbalance.on_rank), format_rank(imbalance.other),
                  format_duration(imbalance.on_other));
  const double part = share(excess.between_those, excess.time);
  if (const double in_region = share(excess.in_region, excess.time);
      in_region >= least_share_of_stretch) {
    text += fmt::format(" Of the difference, {} lies in {}.", format_percent(in_region),
                        trace.definitions.regions[excess.region].name);
  } else if (part >= least_share_of_stretch && 2 * excess.between_those > excess.under_it) {
    text +=
        fmt::format(" Of the difference, {} lies {}{}.", format_percent(part),
                    describe_stretch(trace, excess.from, excess.to),
                    excess.mostly_there && excess.sampled.empty()
                        ? ", where it is mostly " + occupation_phrase(trace, *excess.mostly_there)
                        : "");
  } else if (excess.under.valid() &&
             (excess.sampled.empty() || !excess.sampled.front().site.valid() ||
              !is_same_function(trace.definitions, excess.under, excess.sampled.front().site))) {
    text += fmt::format(" Of the difference, {} lies under {}.",
                        format_percent(share(excess.under_it, excess.time)),
                        short_name(trace.definitions.sites[excess.under]));
  }
  std::vector<std::string> named;
  for (const Occupation& more : excess.sampled) {
    if (named.size() < most_named) {
      named.push_back(format_duration(more.time) + " more " + occupation_phrase(trace, more));
    }
  }
  return named.empty() ? text
                       : fmt::format("{} By the samples, it spends {}.", text, joined(named));
}

std::string placement_of(const Trace& trace, Rank rank) {
  const Placement& placement = trace.ranks[rank].placement;
  const std::string host(trace.definitions.host_name(placement.host));
  if (placement.allowed_cpus.size() != 1) {
    return host.empty() ? "where it runs" : host;
  }
  return fmt::format("CPU {} of {}", placement.allowed_cpus.front(), host);
}

void word_slower_place(const Trace& trace, const Finding& finding, const LoadImbalance& imbalance,
                       FindingText& text) {
  const double factor =
      imbalance.slow ? imbalance.slow->factor : share(imbalance.on_rank, imbalance.on_other);
  const std::string hosts = format_hosts(trace, imbalance.culprits.hosts);
  const std::string ranks = format_ranks(finding.culprits);
  const std::string place = imbalance.shape == Shape::slower_host     ? hosts
                            : imbalance.shape == Shape::slower_socket ? "a part of " + hosts
                                                                      : ranks;
  text.title = fmt::format("The same code runs {} more slowly on {}{}", format_percent(factor - 1),
                           place, since_text(imbalance));
  if (imbalance.shape == Shape::slower_host) {
    text.summary += fmt::format(" The slow ones are {}, which is all that {} has.", ranks, hosts);
    text.advice = fmt::format(
        "Run the job without {}. If that helps, have it checked for a lower clock, missing memory "
        "or another job's processes.",
        hosts);
  } else if (imbalance.shape == Shape::slower_socket) {
    text.summary +=
        fmt::format(" The slow ones are {}, which lie side by side, as on one socket.", ranks);
    text.advice = fmt::format(
        "Run the job without {}. If that helps, have that socket checked for a lower clock or "
        "missing memory.",
        hosts);
  } else {
    text.summary += " All of its code is slower alike, as on a slower core or with more data.";
    text.advice = fmt::format(
        "Check {} for a lower clock, a busy sibling thread or remote memory. Run the rank "
        "elsewhere and compare, before you divide the work anew.",
        placement_of(trace, imbalance.rank));
  }
  text.on_gain = "if all ranks were equally fast";
}

/// Work cannot be moved between ranks that run different code, but ranks can change their role.
void word_roles(const Trace& trace, const std::vector<Role>& roles, FindingText& text) {
  const Role& waits = roles.front();
  const Role& late = roles.back();
  const std::string waiting_name = role_name(trace, roles, waits);
  const std::string late_name = role_name(trace, roles, late);
  text.title =
      fmt::format("One role has more work than another: {} waits for {}", waiting_name, late_name);
  text.advice =
      fmt::format("Give {} ({}) more of the ranks, or shift work from it to {} ({}).", late_name,
                  format_ranks(late.ranks), waiting_name, format_ranks(waits.ranks));
  text.evidence.push_back({"waiting_role", waiting_name});
  text.evidence.push_back({"late_role", late_name});
  text.on_gain = "if the roles had even work";
}

void word_shape(const Trace& trace, const Finding& finding, const LoadImbalance& imbalance,
                FindingText& text) {
  const std::string culprits = format_ranks(finding.culprits);
  const bool is_one = finding.culprits.size() == 1 ||
                      imbalance.culprits.pattern == ledger::RankSet::Pattern::every_nth;
  switch (imbalance.shape) {
    case Shape::steady:
      text.title = fmt::format("{} {} {} {}{}",
                               capitalised(culprits_text(trace, finding, imbalance.culprits)),
                               is_one ? "has" : "have up to", how_much_work(imbalance),
                               format_rank(imbalance.other), since_text(imbalance));
      text.advice = fmt::format("Move work from {} to the others.", culprits);
      if (imbalance.gain_if_spread) {
        text.advice += fmt::format(" If none of it can be saved, that gains {}.",
                                   format_duration(*imbalance.gain_if_spread));
      }
      return;
    case Shape::serial_section:
      text.title = capitalised(culprits) + " works alone while the others wait";
      text.advice = fmt::format(
          "Only {} runs this code. Have all ranks do their parts of it, or let "
          "the others go on meanwhile.",
          culprits);
      return;
    case Shape::moving:
      text.title = "The slowest rank changes from one exchange to the next";
      text.summary = fmt::format(
          "Over the whole run the ranks compute about equally long, but not between the same two "
          "calls. {}",
          finding.culprits.size() == 1
              ? capitalised(culprits) + " causes more of the waiting than any other."
              : fmt::format("The others wait for {} in turn.", culprits));
      text.advice =
          "No fixed division of the work helps. Divide it anew as it moves, or synchronise "
          "less often, so that the differences even out.";
      return;
    case Shape::rare_pauses:
      text.title = finding.culprits.empty()
                       ? "Rare pauses strike all ranks alike, and the others wait for each"
                       : fmt::format("Rare long pauses on {} hold the others up", culprits);
      text.summary = fmt::format(
          "{} stretches between calls take far longer than in the steps around them, {} each on "
          "average. {}",
          format_count(imbalance.pauses.count),
          format_duration(imbalance.pauses.time /
                          static_cast<std::int64_t>(imbalance.pauses.count)),
          finding.culprits.empty() ? "The more ranks a job has, the more of its steps meet one."
                                   : text.summary);
      text.advice =
          "See what runs in such a pause: output, garbage collection, paging, or something "
          "outside the job. Do it on all ranks at once, or in the background.";
      text.on_gain = "without those pauses";
      return;
    case Shape::between_roles:
      word_roles(trace, imbalance.roles, text);
      return;
    default:
      word_slower_place(trace, finding, imbalance, text);
  }
}

}  // namespace

FindingText phrase(const Trace& trace, const Finding& finding, const LoadImbalance& imbalance) {
  FindingText text{.summary = excess_text(trace, imbalance),
                   .on_gain = imbalance.slow ? "without that extra work" : "if the work were even"};
  text.evidence = {
      {"shape", std::string(shape_names.at(static_cast<std::size_t>(imbalance.shape)))},
      {"may_be_noise", imbalance.may_be_noise},
      {"rank", std::uint64_t{imbalance.rank.index()}},
      {"computing_s", imbalance.on_rank},
      {"other_rank", std::uint64_t{imbalance.other.index()}},
      {"other_computing_s", imbalance.on_other},
      {"load_balance", imbalance.load_balance}};
  if (imbalance.excess.under.valid()) {
    text.evidence.push_back({"under", short_name(trace.definitions.sites[imbalance.excess.under])});
  }
  if (imbalance.excess.region.valid()) {
    text.evidence.push_back({"region", trace.definitions.regions[imbalance.excess.region].name});
  }
  if (imbalance.slow) {
    text.evidence.push_back({"factor", imbalance.slow->factor});
    text.evidence.push_back({"first_step", imbalance.slow->first_step});
  }
  if (imbalance.gain_if_spread) {
    text.evidence.push_back({"gain_if_spread_s", *imbalance.gain_if_spread});
  }
  FactTable& table = text.tables.emplace_back(FactTable{"sampled_excess"});
  for (const Occupation& more : imbalance.excess.sampled) {
    table.rows.push_back({{"function", occupation_name(trace, more)}, {"more_s", more.time}});
  }
  word_shape(trace, finding, imbalance, text);
  if (imbalance.may_be_noise) {
    text.title = "The ranks compute for different times";
    text.summary += " The steps of this run differ about as much from each other.";
    text.advice = "If another run has the same late ranks, give those less work.";
    text.remark =
        fmt::format("Uneven computing costs {}, but is within the noise between this run's steps.",
                    format_duration(finding.gain.value_or(Duration())));
  }
  return text;
}

}  // namespace landfall::report
