#include "runs/scale/parts.hpp"

#include <algorithm>
#include <cmath>
#include <set>
#include <utility>

#include "analysis/thresholds.hpp"
#include "model/call_role.hpp"
#include "runs/repeats.hpp"

namespace landfall::runs::scale {
namespace {

using model::in_seconds;
using TotalsByCode = std::map<CodePlace, CodeTotals>;

bool names_a_collective(const std::string& call) {
  return model::role_of(call) == model::CallRole::collective;
}

/// The bytes of an Allreduce or a scan count what a rank contributes once for each member, though
/// no algorithm sends that much.
bool reduces_for_all(const std::string& call) {
  return call.ends_with("llreduce") || call.ends_with("can");
}

TotalsByCode totals_by_code(const Breakdown& run) {
  TotalsByCode totals;
  for (const CallTimes& path : run.paths.empty() ? run.calls : run.paths) {
    CodeTotals& code = totals[{path.callers, path.call}];
    code.seconds += in_seconds(path.moving_data);
    code.operations += static_cast<double>(path.count);
    code.bytes += static_cast<double>(path.bytes);
  }
  for (const Stretch& stretch : run.stretches) {
    CodeTotals& code = totals[{stretch.callers, stretch.from_call, stretch.to_call}];
    code.seconds += in_seconds(stretch.time);
    code.operations += static_cast<double>(stretch.count);
  }
  for (const CriticalCall& call : run.critical_calls) {
    totals[{call.callers, call.call}].on_critical_path += in_seconds(call.time);
  }
  for (const Stretch& stretch : run.critical_stretches) {
    totals[{stretch.callers, stretch.from_call, stretch.to_call}].on_critical_path +=
        in_seconds(stretch.time);
  }
  return totals;
}

/// Work over span is the number of ranks that run some code at a time. Even a pipeline across a
/// grid keeps about half a row of ranks busy, so with fewer than that they take turns.
bool runs_in_turn(const CodePlace& place, const CodeTotals& code, double ranks) {
  if (code.on_critical_path == 0 || (place.is_in_mpi() && names_a_collective(place.call))) {
    return false;
  }
  const double parallelism = code.seconds / code.on_critical_path;
  // Far below 1, the path's time in the call is something other than its transfers, such as a file.
  constexpr double least_parallelism = 0.5;
  return code.operations >= ranks / 2 && parallelism > least_parallelism &&
         parallelism < std::sqrt(ranks) / 2;
}

std::set<CodePlace> code_in_turn(std::span<const Size> sizes) {
  std::set<CodePlace> places;
  for (const auto& [place, code] : totals_by_code(sizes.back().typical().breakdown)) {
    if (runs_in_turn(place, code, static_cast<double>(sizes.back().ranks))) {
      places.insert(place);
    }
  }
  return places;
}

/// Null if the summary lists no rank.
const RankTotals* rank_with_most_messages(const Breakdown& run) {
  const auto most = std::ranges::max_element(run.ranks, {}, &RankTotals::messages);
  return most == run.ranks.end() ? nullptr : &*most;
}

double median_of_ranks(const Breakdown& run, const auto& seconds_of_rank) {
  std::vector<double> seconds;
  seconds.reserve(run.ranks.size());
  for (const RankTotals& rank : run.ranks) {
    seconds.push_back(seconds_of_rank(rank));
  }
  return median_of(std::move(seconds));
}

double computing_of(const RankTotals& rank) {
  return in_seconds(rank.computing);
}

double busy_time_of(const RankTotals& rank) {
  return in_seconds(rank.computing) + in_seconds(rank.moving_data);
}

enum class HubKind : std::uint8_t { none, master, ordinary_rank };

HubKind kind_of_hub(std::span<const Size> sizes) {
  const Breakdown& largest = sizes.back().typical().breakdown;
  double messages = 0;
  for (const RankTotals& rank : largest.ranks) {
    messages += rank.messages / static_cast<double>(largest.ranks.size());
  }
  const RankTotals* most = rank_with_most_messages(largest);
  if (most == nullptr || most->messages <= analysis::far_slower * messages) {
    return HubKind::none;
  }
  // A rank that has its share of the work computes at least about as long as the others.
  constexpr double least_ordinary_share = 0.9;
  const bool computes_less = std::ranges::any_of(sizes, [](const Size& size) {
    const Breakdown& run = size.typical().breakdown;
    const RankTotals* hub = rank_with_most_messages(run);
    return hub != nullptr &&
           computing_of(*hub) < least_ordinary_share * median_of_ranks(run, computing_of);
  });
  return computes_less ? HubKind::master : HubKind::ordinary_rank;
}

/// Whether one and the same rank computes longest at every size, and clearly so at the largest. Its
/// extra work is then serial code, which is as steady as any computing.
bool has_steady_busiest_rank(std::span<const Size> sizes) {
  std::set<std::uint64_t> busiest;
  double longest = 0;
  for (const Size& size : sizes) {
    const std::vector<RankTotals>& ranks = size.typical().breakdown.ranks;
    const auto rank = std::ranges::max_element(ranks, {}, &RankTotals::computing);
    if (rank == ranks.end()) {
      return false;
    }
    busiest.insert(rank->rank);
    longest = computing_of(*rank);
  }
  const double excess = longest - median_of_ranks(sizes.back().typical().breakdown, computing_of);
  return busiest.size() == 1 &&
         excess > analysis::least_share_of_cause * sizes.back().time().count();
}

NetworkLoad network_load_of(const Breakdown& run, const RankTotals* hub) {
  std::map<std::uint64_t, std::string> host_of_rank;
  std::set<std::string> hosts;
  for (const RankTotals& rank : run.ranks) {
    hosts.insert(host_of_rank[rank.rank] = rank.host);
  }
  NetworkLoad load;
  if (!hosts.empty()) {
    load.ranks_per_host = static_cast<double>(run.ranks.size()) / static_cast<double>(hosts.size());
  }
  std::map<std::string, double> sent;
  std::map<std::string, double> received;
  // Bytes times the distance that they go, with and without its sign.
  double net_flow = 0;
  double all_flow = 0;
  for (const auto& [sender, receiver, bytes] : run.matrix) {
    if (sender == receiver || (hub != nullptr && (sender == hub->rank || receiver == hub->rank))) {
      continue;
    }
    const std::uint64_t distance = std::max(sender, receiver) - std::min(sender, receiver);
    const double flow = bytes * static_cast<double>(distance);
    load.bytes_by_distance[distance] += bytes;
    all_flow += flow;
    net_flow += sender < receiver ? flow : -flow;
    if (host_of_rank[sender] != host_of_rank[receiver]) {
      load.bytes_on_busiest_link =
          std::max({load.bytes_on_busiest_link, sent[host_of_rank[sender]] += bytes,
                    received[host_of_rank[receiver]] += bytes});
    }
  }
  // The flows of an exchange cancel. So do those of a ring, in which all ranks start at once.
  load.is_pipeline = std::abs(net_flow) > all_flow / 2;
  return load;
}

class RunDivider {
 public:
  RunDivider(const Size& size, HubKind hub_kind, bool follows_busiest_rank)
      : summary_(size.typical().summary),
        run_(size.typical().breakdown),
        length_(size.time().count()),
        hub_kind_(hub_kind),
        follows_busiest_rank_(follows_busiest_rank),
        hub_(hub_kind == HubKind::none ? nullptr : rank_with_most_messages(run_)),
        scale_(length_ / in_seconds(run_.critical_length > model::Duration::zero()
                                        ? run_.critical_length
                                        : summary_.time)),
        parts_{.ranks = static_cast<double>(size.ranks)} {}

  /// `least_outlier` is in seconds.
  RunParts divide(const std::set<CodePlace>& in_turn, double least_outlier) && {
    const TotalsByCode totals = totals_by_code(run_);
    for (const CodePlace& place : in_turn) {
      const auto found = totals.find(place);
      CodeTotals code = found == totals.end() ? CodeTotals() : found->second;
      code.seconds *= scale_;
      code.on_critical_path *= scale_;
      parts_.turns[place] = code;
    }
    parts_.network = network_load_of(run_, hub_);
    add_computing(least_outlier);
    add_transfers();
    add_files();
    share_out_the_rest();
    add_hub();
    return std::move(parts_);
  }

 private:
  /// Notes the outliers, and returns the mean rank's computing without them and without the hub, as
  /// a share of the plain mean.
  double set_outliers_apart(double least_outlier) {
    if (run_.ranks.size() < 2) {
      return 1;
    }
    // Of a normal distribution, one value in 30 million lies further out.
    constexpr double deviations_of_an_outlier = 8;
    const double median = median_of_ranks(run_, computing_of);
    const double deviation = median_of_ranks(
        run_, [median](const RankTotals& rank) { return std::abs(computing_of(rank) - median); });
    const double threshold = std::max(deviations_of_an_outlier * deviation, least_outlier / scale_);
    std::vector<double> all;
    std::vector<double> ordinary;
    for (const RankTotals& rank : run_.ranks) {
      const double seconds = all.emplace_back(computing_of(rank));
      if (&rank == hub_) {
        continue;
      }
      const bool is_outlier = seconds - median > threshold;
      ordinary.push_back(is_outlier ? median : seconds);
      if (is_outlier) {
        parts_.outliers.push_back((seconds - median) * scale_);
      }
    }
    return mean_of(all) > 0 ? mean_of(ordinary) / mean_of(all) : 1;
  }

  void add_computing(double least_outlier) {
    const Factors factors = summary_.factors.value_or(Factors{{0, 0, 0}});
    double mean = follows_busiest_rank_
                      ? factors.communication * length_
                      : factors.parallel * length_ * set_outliers_apart(least_outlier);
    double critical = run_.critical_length > model::Duration::zero()
                          ? in_seconds(run_.critical_outside_mpi) * scale_
                          : factors.communication * length_;
    for (const auto& [place, code] : parts_.turns) {
      if (!place.is_in_mpi()) {
        critical -= code.on_critical_path;
        mean -= hub_ == nullptr ? code.seconds / parts_.ranks : 0;
      }
    }
    critical = std::clamp(critical, 0.0, length_);
    parts_.computing = summary_.factors ? std::clamp(mean, 0.0, critical) : critical;
    parts_.imbalance = critical - parts_.computing;
  }

  void add_transfers() {
    const double ranks = parts_.ranks;
    Transfers& messages = parts_.transfers[""];
    for (const CallTimes& call : run_.calls) {
      const double seconds = in_seconds(call.moving_data) * scale_ / ranks;
      if (names_a_collective(call.call)) {
        parts_.transfers[call.call] = {.seconds = seconds,
                                       .operations = static_cast<double>(call.count) / ranks,
                                       .bytes = static_cast<double>(call.bytes) / ranks /
                                                (reduces_for_all(call.call) ? ranks : 1)};
      } else {
        messages.seconds += seconds;
      }
    }
    for (const auto& [place, code] : parts_.turns) {
      messages.seconds -= place.is_in_mpi() ? code.seconds / ranks : 0;
    }
    messages.seconds = std::max(messages.seconds, 0.0);
    messages.operations = static_cast<double>(run_.messages) / ranks;
    for (const auto& entry : parts_.network.bytes_by_distance) {
      messages.bytes += entry.second / ranks;
    }
    if (messages.bytes == 0) {
      messages.bytes = static_cast<double>(run_.message_bytes) / ranks;
    }
  }

  void add_files() {
    for (const CallTimes& call : run_.calls) {
      parts_.files += in_seconds(call.files) * scale_ / parts_.ranks;
    }
    if (summary_.ledger) {
      const double all = summary_.ledger->share_of(analysis::ledger::Heading::files) * length_;
      const double outside_mpi = std::clamp(all - parts_.files, 0.0, parts_.computing);
      parts_.computing -= outside_mpi;
      parts_.files += outside_mpi;
    }
  }

  /// What is left of the run is the critical path's time in transfers. If the mean rank's is
  /// longer, some of that lies off the path.
  void share_out_the_rest() {
    double rest = length_ - parts_.computing - parts_.imbalance;
    for (const auto& entry : parts_.turns) {
      rest -= entry.second.on_critical_path;
    }
    rest = std::max(rest, 0.0);
    parts_.files = std::min(parts_.files, rest);
    rest -= parts_.files;
    double of_mean_rank = 0;
    for (const auto& entry : parts_.transfers) {
      of_mean_rank += entry.second.seconds;
    }
    double excess = std::max(rest - of_mean_rank, 0.0);
    for (auto& [name, transfers] : parts_.transfers) {
      transfers.seconds *= of_mean_rank > rest ? rest / of_mean_rank : 1;
      if (!name.empty()) {
        transfers.excess = std::clamp(critical_time_in(name) - transfers.seconds, 0.0, excess);
        excess -= transfers.excess;
      }
    }
    parts_.transfers[""].excess = excess;
  }

  double critical_time_in(const std::string& call) const {
    double seconds = 0;
    for (const CriticalCall& critical : run_.critical_calls) {
      seconds += critical.call == call ? in_seconds(critical.time) * scale_ : 0;
    }
    return seconds;
  }

  void add_hub() {
    if (hub_ == nullptr) {
      return;
    }
    const double ordinary =
        hub_kind_ == HubKind::master ? 0 : median_of_ranks(run_, busy_time_of) * scale_;
    const double visible =
        std::min(in_seconds(hub_->on_critical_path) * scale_, parts_.exclusive());
    parts_.hub = {ordinary, std::max(busy_time_of(*hub_) * scale_ - ordinary - visible, 0.0),
                  hub_->bytes};
  }

  const Summary& summary_;
  const Breakdown& run_;
  double length_;
  HubKind hub_kind_;
  bool follows_busiest_rank_;
  const RankTotals* hub_;
  /// From the times on record to those of the size, which differ with repeats and with a gap.
  double scale_;
  RunParts parts_;
};

}  // namespace

double RunParts::exclusive() const {
  double seconds = 0;
  for (const auto& entry : turns) {
    seconds += entry.second.on_critical_path;
  }
  for (const auto& [name, collective] : transfers) {
    seconds += name.empty() ? 0 : collective.seconds + collective.excess;
  }
  return seconds;
}

std::vector<RunParts> divide_into_parts(std::span<const Size> sizes) {
  const std::set<CodePlace> in_turn = code_in_turn(sizes);
  const HubKind hub_kind = kind_of_hub(sizes);
  const double least_outlier = analysis::least_share_of_cause * sizes.back().time().count();
  const bool follows_busiest_rank = hub_kind == HubKind::none && has_steady_busiest_rank(sizes);
  std::vector<RunParts> parts;
  for (const Size& size : sizes) {
    parts.push_back(
        RunDivider(size, hub_kind, follows_busiest_rank).divide(in_turn, least_outlier));
  }
  return parts;
}

}  // namespace landfall::runs::scale
