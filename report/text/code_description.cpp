#include "report/text/code_description.hpp"

#include "analysis/ranges.hpp"
#include "analysis/rates.hpp"
#include "report/text/computing.hpp"
#include "report/text/phrases.hpp"
#include "scene/thread_code.hpp"
#include "scene/time_parts.hpp"
#include "scene/time_scale.hpp"

namespace landfall::report {

using namespace model;
using namespace scene;

namespace {

constexpr std::size_t most_functions_listed = 8;
constexpr std::size_t most_functions_in_brief = 3;
/// Enough for shares to a percent, and quick enough for a tooltip.
constexpr std::size_t most_samples_counted = 10'000;
/// Of a longer chain, the middle is left out.
constexpr std::size_t links_listed_at_each_end = 20;

bool has_line(const Definitions& definitions, SiteId site) {
  return site.valid() && !definitions.sites[site].file.empty();
}

/// Lists what the samples in the span show. Returns the costliest line of the first function.
SiteId add_what_ran(Description& description, const TraceIndex& index, const Span& span) {
  const Trace& trace = index.trace();
  const Thread& thread = index.process(span.process).threads[span.thread];
  const std::span<const Sample> samples = analysis::samples_in(thread, span.range);
  const std::size_t count = samples.size();
  if (count == 0) {
    description.details.push_back(
        {"samples", trace.run.sample_rate == 0
                        ? "the trace has none"
                        : "none here; there is one in every " +
                              format_duration(analysis::sampling_period(trace.run))});
    return {};
  }
  analysis::Profile profile;
  const std::size_t counted = std::min(count, most_samples_counted);
  for (std::size_t turn = 0; turn < counted; ++turn) {
    profile.add(samples.subspan(turn * count / counted, 1));
  }
  const std::vector<analysis::Occupation> all =
      analysis::occupations_of(trace.definitions, profile);
  for (std::size_t at = 0; at < std::min(all.size(), most_functions_listed); ++at) {
    std::string text = format_percent(analysis::share(all[at].time, profile.times.total())) + ' ' +
                       occupation_phrase(trace, all[at]);
    if (has_line(trace.definitions, all[at].site)) {
      text += ", most at " + trace.definitions.sites[all[at].site].place();
    }
    description.details.push_back({at == 0 ? format_count(count, "sample") : "",
                                   std::move(text),
                                   {},
                                   at < most_functions_in_brief,
                                   all[at].site});
  }
  return all.empty() ? SiteId() : all.front().site;
}

void add_time_without_cpu(Description& description, const Thread& thread, TimeRange range) {
  if (thread.scheduler.size() > 1) {
    const analysis::RunQueue queue(thread.scheduler);
    const Duration most = queue.at_most(range);
    description.details.push_back(
        {"without a CPU",
         most == Duration::zero()
             ? "none"
             : fmt::format("about {}, and at most {}", format_duration(queue.estimate(range)),
                           format_duration(most))});
  }
}

/// "in PCG::solve"; in Python, "between a.py:12 and a.py:19". Empty if nothing is known.
std::string place_of_cause(const TraceIndex& index, const analysis::WaitChain& chain) {
  const Item cause = cause_of(index, chain);
  if (const auto* const call = std::get_if<CallRef>(&cause)) {
    return (chain.origin.kind == analysis::Origin::Kind::in_call ? "in " : "between polls of ") +
           name_of(index, *call);
  }
  const auto* const gap = std::get_if<Span>(&cause);
  if (gap == nullptr) {
    return {};
  }
  const ThreadCode code(index, gap->process, gap->thread);
  const ThreadCode::Piece piece = code.at(gap->range.middle());
  if (const auto sampled = code.sampled_function(piece); sampled.valid()) {
    return index.code().phrase_of(sampled);
  }
  if (const auto [usual, share] = code.usual_function(piece); share > 0.5) {
    return "at a place that is mostly " + index.code().name_of(usual);
  }
  if (std::string lines = code.python_lines(piece); !lines.empty()) {
    return lines;
  }
  const auto running = code.running_function(piece);
  return running.valid() ? index.code().phrase_of(running) : "";
}

/// In a deadlock, the last call waits for the first.
bool is_cycle(const analysis::WaitChain& chain) {
  return chain.links.back().late == chain.links.front().call;
}

std::string cause_text(const TraceIndex& index, const analysis::WaitChain& chain) {
  using Kind = analysis::Origin::Kind;
  const CallRef late = chain.links.back().late;
  if (is_cycle(chain)) {
    return chain.links.size() == 1 ? "Deadlock: " + format_rank(late.rank) + " waits for itself"
                                   : fmt::format("Deadlock: {} wait for each other in a cycle",
                                                 format_count(chain.links.size(), "rank"));
  }
  if (chain.leaves_loaded_part) {
    return "The chain goes on before the loaded part";
  }
  if (!late.valid()) {
    return index.is_partial() ? "The other side does not come within the loaded part"
                              : "The trace never shows the other side coming";
  }
  const std::string rank = capitalised(format_rank(late.rank));
  const std::string time = format_duration(chain.excess_of_kind);
  std::string place = place_of_cause(index, chain);
  if (!place.empty()) {
    const bool is_nearly_all = 10 * chain.excess >= 9 * chain.excess_of_kind;
    place = ", " + (is_nearly_all ? "" : format_duration(chain.excess) + " of it ") + place;
  }
  switch (chain.origin.kind) {
    case Kind::computing:
      return fmt::format("{} spent {} longer outside MPI{}", rank, time, place);
    case Kind::in_call:
      return fmt::format("{} spent {} longer on MPI's work{}", rank, time, place);
    case Kind::stall:
      return fmt::format("{} was outside MPI while the transfer needed it{}", rank, place);
    case Kind::without_cpu:
      return fmt::format("{} waited {} longer for a CPU", rank, time);
    case Kind::unrecorded:
      return fmt::format("{} spent {} longer in the tracer, or with recording off", rank, time);
    case Kind::start_up:
      return fmt::format("{} left MPI_Init {} later", rank, time);
    default:
      return rank + " was late; the trace does not show why";
  }
}

Detail detail_of(const TraceIndex& index, const analysis::WaitChain::Link& link) {
  return {
      format_rank(link.call.rank),
      fmt::format(
          "{} {}{} in {}", link.is_stall ? "was stalled" : "waited",
          (index.trace().ranks[link.call.rank].is_unfinished(link.call.id) ? "at least " : "") +
              format_duration(link.wait.length()),
          link.late.valid() ? (link.is_stall ? " by " : " for ") + format_rank(link.late.rank) : "",
          name_of(index, link.call)),
      link.call, true, source_of(index, link.call)};
}

}  // namespace

SiteId source_of(const TraceIndex& index, CallRef call) {
  const Definitions& definitions = index.trace().definitions;
  const PathId path = index.trace().ranks[call.rank].calls.path[call.id];
  SiteId source = definitions.caller(path);
  for (const SiteId site : index.frames().of(path)) {
    source = has_line(definitions, site) ? site : source;
  }
  const SiteId users = analysis::users_frame(definitions, path);
  return users.valid() && definitions.sites[users].kind == SiteKind::python ? users : source;
}

void add_stack(Description& description, const Definitions& definitions, PathId path) {
  const std::vector<SiteId> frames = definitions.frames(path);
  for (auto site = frames.rbegin(); site != frames.rend(); ++site) {
    description.details.push_back({site == frames.rbegin() ? "call path" : "",
                                   frame_label(definitions.sites[*site]),
                                   {},
                                   false,
                                   *site});
  }
  if (definitions.is_cut(path)) {
    description.details.push_back({"", "outer frames were not recorded", {}, false});
  }
}

void add_gap(Description& description, const TraceIndex& index, const Span& gap) {
  const Rank rank = index.rank_of(gap.process);
  const Thread& thread = index.process(gap.process).threads[gap.thread];
  const ThreadCode code(index, gap.process, gap.thread);
  const ThreadCode::Piece piece = code.at(gap.range.middle());
  for (const auto& [name, id] : {std::pair("after", piece.before), {"before", piece.after}}) {
    if (id.valid()) {
      description.details.push_back({name, name_of(index, {rank, id}), CallRef{rank, id}});
    }
  }
  if (const CodeId node = index.code().of_call(piece.path); node.valid()) {
    description.details.push_back({"under", index.code().name_of(node)});
  }
  const SiteId costliest = add_what_ran(description, index, gap);
  if (const auto [usual, share] = code.usual_function(piece);
      usual.valid() && !code.sampled_function(piece).valid()) {
    description.details.push_back(
        {"in all such gaps", format_percent(share) + ' ' + index.code().name_of(usual)});
  }
  add_time_without_cpu(description, thread, gap.range);
  if (const Duration pauses = analysis::time_within(thread.pauses, gap.range); pauses.count() > 0) {
    description.details.push_back({"in the tracer", format_duration(pauses), {}, false});
  }
  const CallRef beside{rank, piece.after.valid() ? piece.after : piece.before};
  description.site = has_line(index.trace().definitions, costliest) || !beside.valid()
                         ? costliest
                         : source_of(index, beside);
  add_stack(description, index.trace().definitions, piece.path);
}

void add_function(Description& description, const TraceIndex& index, const Span& code) {
  const TimeParts parts = parts_within(index, code.process, code.range);
  for (const TimePart part : all_parts) {
    if (parts[part] > Duration::zero() && code.thread == index.of(code.process).main_thread) {
      description.details.push_back({std::string(name_of(part)), format_duration(parts[part])});
    }
  }
  add_what_ran(description, index, code);

  // The line is that of the call at the moment pointed at, or else of the next one.
  const Definitions& definitions = index.trace().definitions;
  const CallId call = ThreadCode(index, code.process, code.thread).at(code.pointed_at).after;
  PathId path = index.process(code.process).calls.path[call];
  while (path.valid() &&
         (index.code().of_call(path) != code.code ||
          !analysis::is_readable(definitions.sites[definitions.paths[path].site]))) {
    path = definitions.paths[path].parent;
  }
  description.site = definitions.caller(path);
  add_stack(description, definitions, path);
}

void add_sample(Description& description, const TraceIndex& index, const Span& sample) {
  const Definitions& definitions = index.trace().definitions;
  const ThreadCode thread(index, sample.process, sample.thread);
  const Sample& taken = thread.samples()[sample.index];
  description.site = definitions.caller(analysis::charged_frame(definitions, taken.frame));
  std::vector<Detail>& details = description.details;
  details.push_back({"sampled at", format_time(taken.time, std::chrono::microseconds(1))});
  details.push_back({"stands for", format_duration(taken.weight)});
  if (has_line(definitions, description.site)) {
    details.push_back({"line", definitions.sites[description.site].place()});
  }
  if (description.site.valid()) {
    details.push_back({"module", definitions.sites[description.site].module, {}, false});
  }
  if (const CodeId node = index.code().of_call(thread.at(taken.time).path); node.valid()) {
    details.push_back({"under", index.code().name_of(node),
                       item_at(index, sample.process, sample.thread, taken.time)});
  }
  add_stack(description, definitions, taken.frame);
}

Item cause_of(const TraceIndex& index, const analysis::WaitChain& chain) {
  const CallRef late = chain.links.back().late;
  return chain.example == TimeRange()
             ? Item()
             : item_at(index, process_of(late.rank),
                       index.trace().ranks[late.rank].thread_of(late.id), chain.example.middle());
}

Description describe(const TraceIndex& index, const analysis::WaitChain& chain) {
  Description description{cause_text(index, chain), {}, source_of(index, chain.links.front().call)};
  std::vector<Detail>& details = description.details;
  const std::size_t count = chain.links.size();
  for (std::size_t at = 0; at < count; ++at) {
    if (at < links_listed_at_each_end || at + links_listed_at_each_end >= count) {
      details.push_back(detail_of(index, chain.links[at]));
    } else if (at == links_listed_at_each_end) {
      details.push_back({"", format_count(count - 2 * links_listed_at_each_end, "more wait")});
    }
  }
  if (const Item cause = cause_of(index, chain); is_something(cause)) {
    Description inner = describe(index, cause);
    details.push_back({"began with", inner.title, cause});
    std::copy_if(inner.details.begin(), inner.details.end(), std::back_inserter(details),
                 [](const Detail& detail) { return detail.in_brief; });
    std::ranges::copy_if(inner.details, std::back_inserter(details), [](const Detail& detail) {
      return !detail.in_brief && detail.site.valid();
    });
    description.site = inner.site;
  }
  return description;
}

}  // namespace landfall::report
