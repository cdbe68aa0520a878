#include "analysis/findings/tally.hpp"

#include <cmath>

#include "analysis/parallel.hpp"
#include "analysis/rates.hpp"

namespace landfall::analysis::findings {
namespace {

using namespace model;

/// Shorter claims would cost more memory than the time that they explain is worth.
constexpr Duration shortest_claim = std::chrono::microseconds(50);

/// Ties go to the earlier one, so that the order in which ranks finish does not matter.
bool is_worse(const Occurrence& a, const Occurrence& b) {
  return std::tie(a.time, b.range.begin, b.call) > std::tie(b.time, a.range.begin, a.call);
}

/// Where many ranks wait for one call, the worst of them stands for all.
void keep_if_among_worst(std::vector<Occurrence>& worst_few, const Occurrence& occurrence) {
  if (worst_few.size() == most_listed && !is_worse(occurrence, worst_few.back())) {
    return;
  }
  const auto cause_of = [](const Occurrence& one) {
    return one.peer.call.valid() ? one.peer.call : one.call;
  };
  const auto same = std::ranges::find(worst_few, cause_of(occurrence), cause_of);
  if (same != worst_few.end()) {
    if (!is_worse(occurrence, *same)) {
      return;
    }
    worst_few.erase(same);
  }
  worst_few.insert(std::ranges::upper_bound(worst_few, occurrence, is_worse), occurrence);
  worst_few.resize(std::min(worst_few.size(), most_listed));
}

Instance instance_of(const Occurrence& occurrence) {
  Instance instance{occurrence.range, occurrence.site, {occurrence.call}};
  if (occurrence.peer.call.valid()) {
    instance.calls.push_back(occurrence.peer.call);
  }
  return instance;
}

template <class Key>
std::vector<Key> keys_of(const std::map<Key, Duration>& sums) {
  std::vector<Key> keys;
  keys.reserve(sums.size());
  for (const auto& entry : sums) {
    keys.push_back(entry.first);
  }
  return keys;
}

/// A pseudo-random order, so that an example is seldom the run's first occurrence.
auto shuffled(const Occurrence& occurrence) {
  return std::tuple(scrambled(static_cast<std::uint64_t>(occurrence.range.end.count() + 1)),
                    occurrence.call, occurrence.range);
}

}  // namespace

SimilarOccurrences& SimilarOccurrences::operator+=(const SimilarOccurrences& more) {
  if (!example.call.valid() || shuffled(more.example) < shuffled(example)) {
    example = more.example;
  }
  time += more.time;
  return *this;
}

void Tally::add(const Occurrence& occurrence, TimeRange steps) {
  const int size = std::ilogb(std::pow(static_cast<double>(occurrence.time.count()) + 1, 2));
  by_class[{steps.overlap(occurrence.range) > Duration::zero(), occurrence.site, size}] +=
      {occurrence.time, occurrence};
  if (count == 0 || is_worse(occurrence, worst)) {
    worst = occurrence;
  }
  keep_if_among_worst(worst_few, occurrence);
  time += occurrence.time;
  ++count;
  by_rank[occurrence.call.rank] += occurrence.time;
  by_site[occurrence.site] += occurrence.time;
  if (occurrence.peer.call.valid()) {
    by_peer[occurrence.peer.call.rank] += occurrence.time;
  }
}

Tally& Tally::operator+=(const Tally& other) {
  if (other.count > 0 && (count == 0 || is_worse(other.worst, worst))) {
    worst = other.worst;
  }
  for (const Occurrence& occurrence : other.worst_few) {
    keep_if_among_worst(worst_few, occurrence);
  }
  time += other.time;
  count += other.count;
  add_by_key(by_rank, other.by_rank);
  add_by_key(by_peer, other.by_peer);
  add_by_key(by_site, other.by_site);
  add_by_key(by_class, other.by_class);
  causes.insert(other.causes.begin(), other.causes.end());
  return *this;
}

Rank Tally::worst_hit_rank() const {
  const auto most =
      std::max_element(by_rank.begin(), by_rank.end(),
                       [](const auto& a, const auto& b) { return a.second < b.second; });
  return most == by_rank.end() ? Rank() : most->first;
}

Duration Tally::most_on_one_rank() const {
  return by_rank.empty() ? Duration::zero() : by_rank.at(worst_hit_rank());
}

Rank Tally::main_peer() const {
  // Half would be too little: two ranks that take turns at being late each cause about that.
  for (const auto& [peer, caused] : by_peer) {
    if (3 * caused >= 2 * time) {
      return peer;
    }
  }
  return {};
}

std::vector<Rank> Tally::peers() const {
  return keys_of(by_peer);
}

std::vector<CallSite> Tally::sites() const {
  std::vector<CallSite> sites = keys_of(by_site);
  std::ranges::stable_sort(sites, std::greater(),
                           [this](CallSite site) { return by_site.at(site); });
  return sites;
}

std::vector<Rank> Tally::main_peers() const {
  Duration most{};
  for (const auto& entry : by_peer) {
    most = std::max(most, entry.second);
  }
  std::vector<Rank> ranks = peers();
  std::erase_if(ranks, [&](Rank rank) { return 2 * by_peer.at(rank) < most; });
  return ranks;
}

bool Tally::has_much_in_steps() const {
  Duration in_steps{};
  for (const auto& [of_class, like] : by_class) {
    in_steps += of_class.in_steps ? like.time : Duration::zero();
  }
  return 3 * in_steps >= time;
}

Occurrence Tally::typical() const {
  std::array<std::map<CallSite, Duration>, 2> sites;  // Outside the steps, and within.
  for (const auto& [of_class, like] : by_class) {
    sites.at(of_class.in_steps ? 1 : 0)[of_class.site] += like.time;
  }
  const bool is_steady = sites[0].empty() || (!sites[1].empty() && has_much_in_steps());
  const std::map<CallSite, Duration>& candidates = sites.at(is_steady ? 1 : 0);
  const auto [site, at_site] =
      *std::ranges::max_element(candidates, {}, [](const auto& entry) { return entry.second; });
  auto median = by_class.lower_bound({is_steady, site});
  for (Duration shorter = median->second.time; 2 * shorter < at_site;) {
    shorter += (++median)->second.time;
  }
  return median->second.example;
}

RankTallies::RankTallies(const Context& context)
    : steps(context.analysis.steps ? context.analysis.steps->range : TimeRange()) {}

void RankTallies::add(const CauseKey& cause, const Occurrence& occurrence) {
  Tally& tally = by_cause[cause];
  tally.causes.insert(cause);
  tally.add(occurrence, steps);
}

void RankTallies::add_excess_work(const CauseKey& cause, const Occurrence& occurrence) {
  add(cause, occurrence);
  const auto part = static_cast<float>(share(occurrence.time, occurrence.range.length()));
  savings[cause].push_back(
      {.range = occurrence.range, .call = occurrence.call.id, .own_work = part});
}

void RankTallies::claim(TimeRange range) {
  if (range.length() >= shortest_claim) {
    claims.push_back(range);
  }
}

Tallies tally_ranks(const Context& context, const std::function<RankTallies(Rank)>& pass) {
  Tallies ranks(context.trace.ranks.size());
  for_each_rank(context.trace, context.progress, looking_for_findings,
                [&](Rank rank) { ranks[rank] = pass(rank); });
  return ranks;
}

std::vector<Tally> add_up(Context& context, Tallies& ranks) {
  for_each_rank(context.trace, context.progress, looking_for_findings,
                [&](Rank rank) { context.claim(rank, std::exchange(ranks[rank].claims, {})); });
  std::map<CauseKey, Tally> by_cause;
  for (RankTallies& of_rank : ranks) {
    add_by_key(by_cause, std::exchange(of_rank.by_cause, {}));
  }
  std::vector<Tally> tallies;
  for (auto& entry : shards::sum_by_key(context.exchange, std::move(by_cause))) {
    tallies.push_back(std::move(entry.second));
  }
  return tallies;
}

std::vector<Tally> choose_worth_reporting(std::vector<Tally> tallies, Duration threshold) {
  std::stable_sort(tallies.begin(), tallies.end(),
                   [](const Tally& a, const Tally& b) { return a.time > b.time; });
  std::vector<Tally> chosen;
  Tally rest;
  for (Tally& tally : tallies) {
    if (chosen.size() + 1 < most_of_a_kind && tally.most_on_one_rank() >= threshold) {
      chosen.push_back(std::move(tally));
    } else {
      rest += tally;
    }
  }
  if (rest.most_on_one_rank() >= threshold) {
    chosen.push_back(std::move(rest));
  }
  return chosen;
}

Finding report_cause(const Context& context, const Tallies& ranks, Tally tally,
                     const Measure& measure) {
  Finding finding = measure(context, tally);
  finding.is_outside_steps = context.analysis.steps && !tally.has_much_in_steps();
  const Occurrence worst = std::exchange(tally.worst, tally.typical());
  const bool is_the_worst = worst.call == tally.worst.call && worst.range == tally.worst.range;
  finding.typical = is_the_worst ? finding.worst : measure(context, tally).worst;

  replay::Savings savings(ranks.size());
  bool saves = false;
  for (const Rank rank : ranks.ids()) {
    for (const auto& [cause, of_cause] : ranks[rank].savings) {
      if (tally.causes.contains(cause)) {
        savings[rank].insert(savings[rank].end(), of_cause.begin(), of_cause.end());
        saves = true;
      }
    }
  }
  if (context.exchange.any(saves)) {
    finding.fix = replay::Fix::of(std::move(savings));
  }
  return finding;
}

Finding report_cause(const Context& context, const Tallies& ranks, Tally tally, Kind kind) {
  return report_cause(
      context, ranks, std::move(tally),
      [kind](const Context& context, const Tally& one) { return finding_of(context, one, kind); });
}

std::vector<Finding> report_causes(Context& context, Tallies ranks, const Measure& measure,
                                   double least_share) {
  std::vector<Finding> findings;
  for (Tally& tally :
       choose_worth_reporting(add_up(context, ranks), context.threshold(least_share))) {
    findings.push_back(report_cause(context, ranks, std::move(tally), measure));
  }
  return findings;
}

Duration gain_of_its_time(const Context& context, const Finding& finding) {
  const Duration least = context.threshold(least_share_gained);
  const Duration alone =
      finding.fix && finding.time >= least ? context.gain_of(*finding.fix) : Duration::zero();
  const Duration left =
      alone >= least && context.earlier_fixes ? context.gain_left_to(*finding.fix) : alone;
  return 2 * left >= alone ? alone : left;
}

std::optional<Finding> report_if_worthwhile(Context& context, Tallies ranks, Kind kind,
                                            const Appraise& appraise) {
  Column<Rank, std::vector<TimeRange>> claims;
  for (RankTallies& of_rank : ranks) {
    claims.push_back(std::exchange(of_rank.claims, {}));
  }
  const std::vector<Tally> tallies = add_up(context, ranks);
  if (tallies.empty()) {
    return std::nullopt;
  }
  Finding finding = report_cause(context, ranks, tallies.front(), kind);
  finding.gain = appraise ? appraise(finding) : gain_of_its_time(context, finding);
  if (finding.gain < context.threshold(least_share_gained)) {
    return std::nullopt;
  }
  for_each_rank(context.trace, context.progress, looking_for_findings,
                [&](Rank rank) { context.claim(rank, claims[rank]); });
  return finding;
}

Finding finding_of(const Context& context, const Tally& tally, Kind kind) {
  const Occurrence& worst = tally.worst;
  Finding finding{.kind = kind,
                  .time = tally.time,
                  .ranks = keys_of(tally.by_rank),
                  .sites = tally.sites(),
                  .culprits = tally.main_peers(),
                  .worst = instance_of(worst)};
  for (const Occurrence& occurrence : tally.worst_few) {
    Instance& instance = finding.next_worst.emplace_back(instance_of(occurrence));
    if (occurrence.request.valid()) {
      instance.requests.push_back({occurrence.call.rank, occurrence.request});
    }
  }
  if (worst.request.valid()) {
    highlight(
        context, worst.call.rank, [&](RequestId id) { return id == worst.request; }, finding);
  }
  return finding;
}

void highlight(const Context& context, Rank rank, const std::function<bool(RequestId)>& wanted,
               Finding& finding) {
  finding.worst.requests = context.from_rank(rank, [&] {
    std::vector<RequestRef> requests = finding.worst.requests;
    std::vector<RequestRef> partners;
    for (const RequestId id : context.trace.ranks[rank].requests.ids()) {
      if (requests.size() < most_highlights && wanted(id)) {
        requests.push_back({rank, id});
        if (const RequestRef partner = context.dependencies(rank).partner(id); partner.valid()) {
          partners.push_back(partner);
        }
      }
    }
    requests.insert(requests.end(), partners.begin(), partners.end());
    return requests;
  });
}

}  // namespace landfall::analysis::findings
