#include "query/study.hpp"

#include <fmt/format.h>

#include "analysis/ranges.hpp"
#include "analysis/replay/graph.hpp"
#include "analysis/steps/narrowing.hpp"
#include "formats/excerpt.hpp"
#include "formats/load.hpp"
#include "formats/otf2/read/check/footprint.hpp"
#include "formats/room.hpp"
#include "model/command_line.hpp"
#include "model/wording.hpp"
#include "report/charts.hpp"
#include "report/text/steps.hpp"

namespace landfall::query {

using namespace model;

namespace {

/// The hint suggests an index if opening took this long, and the trace has so many calls that a
/// busy machine is not the only reason.
constexpr auto slow_opening = std::chrono::seconds(2);
constexpr std::size_t least_calls_worth_an_index = 1'000'000;

std::uint64_t memory_for_analysis(const Process& process) {
  return formats::otf2::memory_for({.enters = process.calls.size(),
                                    .requests = process.requests.size(),
                                    .collectives = process.collectives.size()});
}

std::uint64_t memory_for_replay(const Process& process) {
  return 2 * process.calls.size() * sizeof(Time) +
         (process.requests.size() + 3 * process.collectives.size()) *
             sizeof(analysis::replay::Need);
}

/// A mapped trace can be larger than the memory for any work on it. Throws formats::TooLarge.
void require_room_for(const Source& source, const Trace& mapped, const Selection& part,
                      std::uint64_t (*memory_for)(const Process&)) {
  std::vector<formats::Demand> demands;
  std::uint64_t bytes = 0;
  for (const Rank rank : mapped.ranks.ids()) {
    const Process& process = mapped.ranks[rank];
    if (!part.includes(rank) || process.calls.size() == 0) {
      continue;
    }
    std::uint64_t calls = 0;
    for (const Thread& thread : process.threads) {
      calls += process.calls.overlapping(thread.calls, part.time).size();
    }
    demands.push_back({rank, analysis::clipped(process.recorded, part.time),
                       memory_for(process) / process.calls.size() * calls});
    bytes += demands.back().bytes;
  }
  formats::require_room(source.path, part, bytes, [&demands] { return demands; }, {});
}

}  // namespace

Study::Study(Source source, Needs needs, const Progress& progress, const shards::Exchange& exchange)
    : source_(std::move(source)), exchange_(exchange), may_draw_(needs != Needs::figures) {
  const bool wants_stored_results = source_.is_whole() && source_.steps.marker.empty();
  if (needs == Needs::figures && !wants_stored_results) {
    needs = Needs::events;
  }
  if (exchange.is_first() &&
      (needs == Needs::figures || (needs == Needs::events && exchange.is_alone()))) {
    open_index(needs, progress);
  }
  if (wants_stored_results && exchange.any(index_ != nullptr)) {
    is_analysed_ = true;
    is_idle_ = index_ == nullptr;
    figures_ = is_idle_ ? &own_ : &index_->head.figures;
    exchange_ = {};
  } else {
    load(progress);
    check_selection();
  }
}

Study::Study(Source source, Trace trace) : source_(std::move(source)), own_{std::move(trace)} {}

void Study::open_index(Needs needs, const Progress& progress) {
  const std::optional<index::Location> location = index::Location::of(source_.path);
  try {
    index_ = location ? index::Index::open(*location) : nullptr;
    if (index_ == nullptr) {
      return;
    }
    has_index_ = true;
    // The trace's own files are read, without a warning, in two cases. The index of a run whose
    // middle was dropped has only the newest part. And a part cut from the index must equal one
    // read from the files, which holds only for some traces.
    const Trace& whole = index_->head.figures.trace;
    if (source_.is_whole() ? whole.gap && source_.selection.spans_gap
                           : !formats::has_exact_excerpts(whole)) {
      index_.reset();
    } else if (needs == Needs::events) {
      stored_drawing_ = index_->map_tables(progress);
    }
  } catch (const index::Unusable& problem) {
    index_.reset();
    notes_.push_back(
        fmt::format("the index {} {}, so it is passed over; `landfall index {}` renews it",
                    location->folder.string(), problem.what(), trace_word(source_.path)));
  }
}

void Study::load(const Progress& progress) {
  stored_drawing_.reset();
  const auto load_part = [&](const Selection& part) {
    if (index_ == nullptr) {
      return formats::load_trace(source_.path, part, progress, exchange_);
    }
    Trace& whole = index_->head.figures.trace;
    require_room_for(source_, whole, part, memory_for_analysis);
    return source_.is_whole() ? std::move(whole) : formats::excerpt_of(whole, part, progress);
  };
  try {
    auto [trace, steps] =
        analysis::load_steps(load_part, source_.selection, source_.steps, progress, exchange_);
    own_.trace = std::move(trace);
    chosen_steps_ = std::move(steps);
  } catch (const analysis::NoSuchSteps& error) {
    throw UsageError(report::explain(error, source_.steps, source_.name()));
  }
}

void Study::check_selection() {
  const Selection& selection = source_.selection;
  if (selection.time.begin > trace().duration) {
    throw UsageError(
        fmt::format("--begin: {} ends at {}", source_.name(), format_duration(trace().duration)));
  }
  const auto outside = [this](IdRange<Rank> range) {
    return range.first.index() >= trace().ranks.size();
  };
  if (std::ranges::any_of(selection.ranks, outside)) {
    notes_.push_back(fmt::format("--ranks: {} has only {}", source_.name(),
                                 format_count(trace().ranks.size(), "rank")));
    if (std::ranges::all_of(selection.ranks, outside)) {
      throw UsageError(notes_.back());
    }
  }
  const auto& range = source_.steps.range;
  if (range && chosen_steps_ && chosen_steps_->count <= range->last - range->first) {
    const std::uint64_t count = chosen_steps_->first + chosen_steps_->count - 1;
    notes_.push_back(report::explain({analysis::NoSuchSteps::Cause::range, count}, source_.steps,
                                     source_.name()));
  }
}

void Study::analyse(analysis::Depth depth, const Progress& progress) {
  if (!is_analysed_) {
    own_.analysis =
        analysis::analyse(trace(), progress, exchange_, chosen_steps_, depth, may_draw_);
    is_analysed_ = true;
  }
}

std::size_t Study::calls() const {
  std::size_t calls = 0;
  for (const Process& process : trace().ranks) {
    calls += process.calls.size();
  }
  return calls;
}

std::string Study::hint() const {
  const auto time = std::chrono::steady_clock::now() - began_;
  const bool is_running = std::ranges::count(trace().ranks, Ending::running, &Process::ending) > 0;
  if (has_index_ || !notes_.empty() || is_running || !source_.is_whole() || time < slow_opening ||
      calls() * exchange_.size() < least_calls_worth_an_index) {
    return "";
  }
  return fmt::format("opening took {}; after `landfall index {}`{} it is instant",
                     format_duration(time), trace_word(source_.path),
                     source_.host.empty() ? "" : " on " + source_.host);
}

analysis::AnalysedRun Study::run(const Progress& progress) {
  has_statistics_([&] {
    if (figures_ == &own_ && !is_idle_) {
      own_.statistics = analysis::gather_statistics(trace(), analysis().matching, analysis().split,
                                                    {}, progress, exchange_);
    }
  });
  return figures_->run();
}

const scene::TraceIndex& Study::drawing(const Progress& progress) {
  has_drawing_([&] {
    drawing_ = stored_drawing_ ? std::make_unique<scene::TraceIndex>(trace(), analysis(),
                                                                     std::move(*stored_drawing_))
                               : std::make_unique<scene::TraceIndex>(trace(), analysis(), progress);
  });
  return *drawing_;
}

std::shared_ptr<const report::RangeTimes> Study::times_in(TimeRange range,
                                                          const Progress& progress) {
  if (figures_ != &own_ && range == index_->head.prepared.working.range) {
    return {std::shared_ptr<void>(), &index_->head.prepared.working};
  }
  // Several panels ask about one range at once, and wait here for the first.
  const std::lock_guard lock(times_mutex_);
  if (last_times_ == nullptr || last_times_->range != range) {
    last_times_ = std::make_shared<report::RangeTimes>(
        report::times_in(drawing(progress), {range}, progress));
  }
  return last_times_;
}

scene::BarChart Study::chart_of_steps(const Progress& progress) {
  return figures_ != &own_ ? index_->head.prepared.steps
                           : report::chart_of_steps(drawing(progress), progress);
}

const analysis::WaitChains& Study::chains() {
  has_chains_([this] { chains_ = std::make_unique<analysis::WaitChains>(trace(), analysis()); });
  return *chains_;
}

analysis::Prediction Study::predict(const std::vector<analysis::WhatIf>& what_ifs,
                                    const Progress& progress) {
  if (figures_ != &own_ && what_ifs == analysis::standard_what_ifs()) {
    return index_->head.prepared.standard_what_ifs;
  }
  has_graph_([&] {
    if (analysis().graph == nullptr) {
      require_room_for(source_, trace(), {}, memory_for_replay);
      figures_->analysis.graph = {std::make_shared<analysis::replay::Graph>(
          analysis::replay::build_graph(trace(), analysis(), progress, exchange_))};
    }
  });
  return analysis::predict(trace(), analysis(), what_ifs, progress, exchange_);
}

}  // namespace landfall::query
