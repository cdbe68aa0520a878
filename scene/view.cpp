#include "scene/view.hpp"

#include "analysis/ranges.hpp"
#include "model/wording.hpp"
#include "scene/culprits.hpp"
#include "scene/row_list.hpp"
#include "scene/steps.hpp"
#include "scene/time_scale.hpp"

namespace landfall::scene {

using namespace model;

namespace {

/// More open ranks than this leave each too little height for its lanes.
constexpr std::size_t most_opened_at_first = 4;
constexpr std::size_t most_opened_with_code = 2;
/// With more ranks than this, their rows are too thin to show any detail.
constexpr std::size_t most_ranks_unfolded = 64;
/// Fewer hosts than this would leave the plot empty, and hide more than they show.
constexpr std::size_t fewest_hosts_folded = 4;
constexpr double margin_around_run = 0.01;
constexpr double margin_around_finding = 0.08;
/// The range of an instance in `next_worst` is only its wait, so a wide margin shows what led to
/// it.
constexpr double margin_around_wait = 1.5;
/// A jump zooms in if its target would take less than 1/200 of the view.
constexpr int smallest_visible_part = 200;
// A jump's target is shown with this many calls on each side and, outside the steps, with 1/100 of
// the run.
constexpr std::size_t calls_around_target = 16;
constexpr int run_around_target = 100;

TimeRange centred(TimeRange on, Duration length) {
  const Time begin = on.begin - (length - on.length()) / 2;
  return {begin, begin + length};
}

TimeRange surroundings(const TraceIndex& index, ProcessId process, TimeRange target) {
  const std::optional<std::size_t> step = step_at(index, target.begin);
  TimeRange range =
      hull(target, step ? steps_of(index)[*step]
                        : centred(target, index.bounds().length() / run_around_target));
  if (const ThreadId thread = index.of(process).main_thread; thread.valid()) {
    const CallTrack calls = index.calls_of(process, thread);
    const ItemRange at = index.of(process).threads[thread].calls.overlapping(calls, target);
    const std::size_t first = at.first - std::min(at.first, calls_around_target);
    const std::size_t end = std::min(calls.size(), at.last + calls_around_target);
    if (first < end) {
      range = hull(range, {calls.range(first).end, calls.range(end - 1).begin});
    }
  }
  return range;
}

std::size_t receives_of(const TraceIndex& index, Rank rank) {
  std::size_t count = 0;
  for (const Lane& lane : index.of(process_of(rank)).lanes.group(LaneKind::receives).lanes) {
    count += lane.requests.size();
  }
  return count;
}

/// The rank at which the request's message arrives; invalid if it is no message.
Rank receiver_of(const TraceIndex& index, RequestRef request) {
  if (index.trace().ranks[request.rank].requests.traits[request.id].kind == RequestKind::receive) {
    return request.rank;
  }
  const RequestRef partner = partner_of(index, request);
  return partner.valid() ? partner.rank : Rank();
}

}  // namespace

View default_view(const TraceIndex& index, std::size_t runs) {
  View view{.time = index.bounds(),
            .fit_rows = runs > 1 || index.order().size() > most_rows_unsqueezed};
  const TimeRange working = index.analysis().efficiency.working;
  if (working.overlap(view.time) > Duration::zero()) {
    view.time =
        confined(analysis::clipped(padded(working, margin_around_run), view.time), view.time);
  }
  if (const std::size_t hosts = index.groups(Folding::host).size();
      index.order().size() * runs > most_ranks_unfolded && hosts >= fewest_hosts_folded &&
      hosts * 2 <= index.order().size()) {
    view.rows.folding = Folding::host;
  }
  if (index.order().size() * runs <=
      (index.code().levels() > 0 ? most_opened_with_code : most_opened_at_first)) {
    view.opened.insert(index.order().begin(), index.order().end());
  }
  return view;
}

View view_of(const TraceIndex& index, Evidence evidence, View view) {
  const analysis::findings::Instance& instance = instance_of(index, evidence);
  const analysis::findings::Finding& finding = index.analysis().findings[evidence.finding];
  view.evidence = evidence;
  const bool is_framed = &instance == &finding.worst || &instance == &finding.typical;
  view.time =
      confined(padded(instance.range, is_framed ? margin_around_finding : margin_around_wait),
               index.bounds());
  view.chain.reset();
  view.selected = {};
  view.function.clear();
  view.measured.reset();
  view.scroll = 0;
  view.opened.clear();
  for (const RequestRef request : instance.requests) {
    const RequestRef partner = partner_of(index, request);
    const bool enough = instance.requests.size() > most_opened_at_first && !view.opened.empty();
    if (enough || view.opened.size() >= most_opened_at_first) {
      break;
    }
    view.opened.insert(process_of(request.rank));
    if (partner.valid()) {
      view.opened.insert(process_of(partner.rank));
    }
  }
  for (const CallRef call : instance.calls) {
    const CallRole role = index.trace().region_of(call).role;
    const bool shows_code = index.code().levels() > 0 && view.opened.size() < most_opened_with_code;
    if ((is_one_sided(role) || is_file(role) || shows_code) &&
        view.opened.size() < most_opened_at_first) {
      view.opened.insert(process_of(call.rank));
    }
  }
  using analysis::findings::Kind;
  const bool about_a_collective =
      finding.kind == Kind::collective_imbalance || finding.kind == Kind::slow_collective;
  if (about_a_collective && !instance.calls.empty()) {
    view.selected = instance.calls.front();
  }
  pin_culprits(index, finding, instance, view);
  return view;
}

View view_of(const TraceIndex& index, Chain chain, View view) {
  const analysis::WaitChain& waits = chain.waits;
  TimeRange range = chain.is_cycle ? waits.links.front().wait : waits.interval;
  for (const analysis::WaitChain::Link& link : waits.links) {
    range = hull(range, link.wait);
  }
  view.time = confined(padded(range, margin_around_finding), index.bounds());
  view.measured.reset();
  view.scroll = 0;
  view.fit_rows = true;
  view.opened.clear();
  if (const CallRef late = waits.links.back().late; late.valid() && !chain.is_cycle) {
    view.opened.insert(process_of(late.rank));
  }
  pin_chain(index, waits, view);
  view.chain = std::move(chain);
  return view;
}

std::optional<Chain> cycle_of(const TraceIndex& index) {
  const auto blocked_call = [&index](Rank rank) {
    for (const Thread& thread : index.trace().ranks[rank].threads) {
      if (thread.ends_inside_call) {
        return CallRef{rank, thread.calls.last.previous()};
      }
    }
    // A rank that polls may have ended between two polls, so its last call stands for the wait.
    const Process& process = index.trace().ranks[rank];
    const ThreadId main = index.of(process_of(rank)).main_thread;
    const bool has_calls = main.valid() && !process.threads[main].calls.empty();
    return CallRef{rank, has_calls ? process.threads[main].calls.last.previous() : CallId()};
  };
  for (const analysis::findings::Finding& finding : index.analysis().findings) {
    const auto* const deadlock = std::get_if<analysis::findings::Deadlock>(&finding.figures);
    if (deadlock == nullptr || deadlock->cycle.empty()) {
      continue;
    }
    const std::vector<Rank>& ranks = deadlock->cycle;
    Chain chain{.caption = "Deadlock: " + (ranks.size() == 1
                                               ? format_rank(ranks.front()) + " waits for itself"
                                               : "each of " + format_count(ranks.size(), "rank") +
                                                     " waits for the next"),
                .is_cycle = true};
    for (std::size_t at = 0; at < ranks.size(); ++at) {
      const CallRef call = blocked_call(ranks[at]);
      if (!call.valid()) {
        return std::nullopt;
      }
      chain.waits.links.push_back({call, index.trace().ranks[call.rank].calls.range(call.id),
                                   blocked_call(ranks[(at + 1) % ranks.size()])});
    }
    return chain;
  }
  return std::nullopt;
}

TimeRange range_to_show(const TraceIndex& index, ProcessId process, TimeRange target,
                        TimeRange visible, std::optional<TimeRange> origin) {
  // Of an origin that is only partly in view, that part is enough.
  const bool keeps_origin = origin && touches(*origin, visible);
  const TimeRange wanted =
      keeps_origin ? hull(target, analysis::clipped(*origin, visible)) : target;
  if (target.length() < visible.length() / smallest_visible_part) {
    const TimeRange closer =
        padded(hull(wanted, surroundings(index, process, target)), margin_around_finding);
    if (2 * closer.length() < visible.length()) {
      return closer;
    }
  }
  if (visible.contains(wanted.begin) && visible.contains(wanted.end)) {
    return visible;
  }
  return centred(wanted,
                 std::max(visible.length(), padded(wanted, margin_around_finding).length()));
}

std::vector<const analysis::findings::Instance*> instances_of(
    const analysis::findings::Finding& finding) {
  std::vector instances{&finding.typical};
  if (finding.worst.range != finding.typical.range) {
    instances.push_back(&finding.worst);
  }
  for (const analysis::findings::Instance& instance : finding.next_worst) {
    instances.push_back(&instance);
  }
  return instances;
}

const analysis::findings::Instance& instance_of(const TraceIndex& index, Evidence evidence) {
  return *instances_of(index.analysis().findings.at(evidence.finding)).at(evidence.instance);
}

ProcessId foremost_process(const analysis::findings::Instance& instance) {
  if (!instance.requests.empty()) {
    return process_of(instance.requests.front().rank);
  }
  return instance.calls.empty() ? ProcessId() : process_of(instance.calls.front().rank);
}

Rank receiver_of_interest(const TraceIndex& index, const View& view) {
  std::vector<Rank> candidates;
  if (const auto* request = std::get_if<RequestRef>(&view.selected)) {
    candidates.push_back(receiver_of(index, *request));
  }
  candidates.push_back(index.rank_of(process_of(view.selected)));
  if (view.evidence) {
    for (const RequestRef request : instance_of(index, *view.evidence).requests) {
      candidates.push_back(receiver_of(index, request));
    }
  }
  for (const Rank rank : candidates) {
    if (rank.valid() && receives_of(index, rank) > 0) {
      return rank;
    }
  }
  Rank busiest;
  std::size_t most = 0;
  for (const Rank rank : index.trace().ranks.ids()) {
    if (const std::size_t count = receives_of(index, rank); count > most) {
      most = count;
      busiest = rank;
    }
  }
  return busiest;
}

}  // namespace landfall::scene
