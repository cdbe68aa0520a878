#include "analysis/findings/survey.hpp"

#include <mutex>

#include "analysis/parallel.hpp"

namespace landfall::analysis::findings {
namespace {

using namespace model;

/// More findings of one kind than this would bury the other kinds.
constexpr std::size_t most_of_a_kind = 3;
/// Shorter claims would cost more memory than the time that they explain is worth.
constexpr Duration shortest_claim = std::chrono::microseconds(50);

/// Ties go to the earlier one, so that the order in which ranks finish does not matter.
bool is_worse(const Instance& a, const Instance& b) {
  return std::tie(a.time, b.range.begin, b.call) > std::tie(b.time, a.range.begin, a.call);
}

template <class Key>
void add_all(std::map<Key, Duration>& sums, const std::map<Key, Duration>& more) {
  for (const auto& [key, time] : more) {
    sums[key] += time;
  }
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

}  // namespace

void Group::add(const Trace& trace, const Instance& instance) {
  if (count == 0 || is_worse(instance, worst)) {
    worst = instance;
  }
  time += instance.time;
  ++count;
  by_rank[instance.call.rank] += instance.time;
  by_site[call_site_of(trace, instance.call)] += instance.time;
  if (instance.peer_call.valid()) {
    by_peer[instance.peer_call.rank] += instance.time;
  }
}

void Group::merge(const Group& other) {
  if (count == 0 || is_worse(other.worst, worst)) {
    worst = other.worst;
  }
  time += other.time;
  count += other.count;
  add_all(by_rank, other.by_rank);
  add_all(by_peer, other.by_peer);
  add_all(by_site, other.by_site);
}

Rank Group::worst_hit_rank() const {
  const auto most =
      std::max_element(by_rank.begin(), by_rank.end(),
                       [](const auto& a, const auto& b) { return a.second < b.second; });
  return most == by_rank.end() ? Rank() : most->first;
}

Duration Group::most_on_one_rank() const {
  return by_rank.empty() ? Duration::zero() : by_rank.at(worst_hit_rank());
}

Rank Group::main_peer() const {
  // Two ranks that take turns at being late each cause about half.
  for (const auto& [peer, caused] : by_peer) {
    if (3 * caused >= 2 * time) {
      return peer;
    }
  }
  return {};
}

std::vector<Rank> Group::peers() const {
  return keys_of(by_peer);
}

Finding Group::to_finding(const Context& context, Kind kind) const {
  Finding finding{.kind = kind,
                  .time = time,
                  .ranks = keys_of(by_rank),
                  .sites = keys_of(by_site),
                  .worst = worst.range,
                  .calls = {worst.call}};
  std::stable_sort(finding.sites.begin(), finding.sites.end(),
                   [&](CallSite a, CallSite b) { return by_site.at(a) > by_site.at(b); });
  if (worst.peer_call.valid()) {
    finding.calls.push_back(worst.peer_call);
  }
  if (worst.request.valid()) {
    highlight(
        context, worst.call.rank, [&](RequestId id) { return id == worst.request; }, finding);
  }
  return finding;
}

void Notes::claim(TimeRange range) {
  if (range.length() >= shortest_claim) {
    claims_.push_back(range);
  }
}

Groups survey(Context& context, const std::function<void(Rank, Notes&)>& look) {
  Groups groups;
  Column<Rank, std::vector<TimeRange>> claims(context.trace.ranks.size());
  std::mutex mutex;
  for_each_rank(context.trace, context.progress, "Looking for findings", [&](Rank rank) {
    Notes notes(context.trace);
    look(rank, notes);
    claims[rank] = std::move(notes.claims_);
    const std::lock_guard lock(mutex);
    for (const auto& [cause, group] : notes.groups_) {
      groups[cause].merge(group);
    }
  });
  for_each_block(claims.size(), [&](std::size_t first, std::size_t end) {
    for (const Rank rank : IdRange<Rank>{Rank(first), Rank(end)}) {
      context.claim(rank, std::exchange(claims[rank], {}));
    }
  });
  return groups;
}

std::vector<Group> worth_reporting(std::vector<Group> groups, Duration threshold) {
  std::stable_sort(groups.begin(), groups.end(),
                   [](const Group& a, const Group& b) { return a.time > b.time; });
  std::vector<Group> chosen;
  Group rest;
  for (Group& group : groups) {
    if (chosen.size() + 1 < most_of_a_kind && group.most_on_one_rank() >= threshold) {
      chosen.push_back(std::move(group));
    } else {
      rest.merge(group);
    }
  }
  if (rest.most_on_one_rank() >= threshold) {
    chosen.push_back(std::move(rest));
  }
  return chosen;
}

std::vector<Finding> report_causes(
    Context& context, const std::function<void(const Context&, Rank, Notes&)>& look,
    const std::function<Finding(const Context&, const Group&)>& explain, double least_share) {
  std::vector<Group> groups;
  for (auto& entry : survey(context, [&](Rank rank, Notes&notes) { look(context, rank, notes); })) {
    groups.push_back(std::move(entry.second));
  }
  std::vector<Finding> findings;
  for (const Group& group : worth_reporting(std::move(groups), context.threshold(least_share))) {
    findings.push_back(explain(context, group));
  }
  return findings;
}

void highlight(const Context& context, Rank rank, const std::function<bool(RequestId)>& wanted,
               Finding& finding) {
  std::vector<RequestRef> partners;
  for (const RequestId id : context.trace.ranks[rank].requests.ids()) {
    if (finding.requests.size() < most_highlights && wanted(id)) {
      finding.requests.push_back({rank, id});
      if (const RequestRef partner = context.matching.partner_of(context.trace, {rank, id});
          partner.valid()) {
        partners.push_back(partner);
      }
    }
  }
  finding.requests.insert(finding.requests.end(), partners.begin(), partners.end());
}

}  // namespace landfall::analysis::findings
