#include "tests/unit/analysis/scenario.hpp"

#include <fstream>
#include <sstream>

#include "analysis/ranges.hpp"
#include "formats/journal/system/scratch_folder.hpp"
#include "formats/otf2/read/events/window.hpp"
#include "report/json/json.hpp"
#include "tests/unit/analysis/sharded.hpp"

namespace landfall::analysis {
namespace {

Analysis analyse_on_one_and_three_shards(const Trace& whole) {
  constexpr std::size_t count = 3;
  Analysis analysis = analyse(whole);
  const std::string expected = all_outputs(whole, analysis);
  Column<Rank, ShardId> in_turn;
  for (const Rank rank : whole.ranks.ids()) {
    in_turn.emplace_back((rank.index() + 1) % count);
  }
  on_shards(whole, count, in_turn, [&](const Trace& trace, const shards::Exchange& exchange) {
    EXPECT_EQ(all_outputs(trace, analyse(trace, {}, exchange), exchange), expected);
  });
  return analysis;
}

/// What the reader would load for `selection`.
Trace part_of(Trace trace, const Selection& selection) {
  trace.loaded = {selection.time.begin, std::min(selection.time.end, trace.duration)};
  for (const Rank rank : trace.ranks.ids()) {
    Process& process = trace.ranks[rank];
    formats::otf2::cut_to(process, selection.time);
    process.recorded = clipped(process.recorded, trace.loaded);
    if (!selection.includes(rank)) {
      deselect(trace, static_cast<int>(rank.index()));
    }
  }
  return trace;
}

std::optional<findings::Finding> find_kind(const Analysis& analysis, Kind kind) {
  for (const auto* list : {&analysis.findings, &analysis.remarks}) {
    if (const auto found = std::ranges::find(*list, kind, &findings::Finding::kind);
        found != list->end()) {
      return *found;
    }
  }
  return std::nullopt;
}

}  // namespace

std::string all_outputs(const Trace& trace, const Analysis& analysis,
                        const shards::Exchange& exchange) {
  const Statistics statistics =
      gather_statistics(trace, analysis.matching, analysis.split, {}, {}, exchange);
  const formats::journal::ScratchFolder folder(::testing::TempDir());
  const std::filesystem::path path = folder.path() / "summary.json";
  report::Output output(path);
  report::write_summary_json({trace, analysis, statistics}, "trace", {}, output);
  output.finish();

  std::ostringstream text;
  text << std::ifstream(path).rdbuf();
  for (const findings::Finding& finding : analysis.findings) {
    for (const CallRef call : finding.worst.calls) {
      text << "call " << call.id.index() << " of rank " << call.rank.index() << '\n';
    }
    for (const RequestRef request : finding.worst.requests) {
      text << "request " << request.id.index() << " of rank " << request.rank.index() << '\n';
    }
  }
  return text.str();
}

std::vector<Kind> kinds_of(const Trace& trace) {
  return kinds_of(analyse_on_one_and_three_shards(trace));
}

Finding only_finding(const Trace& trace, Kind kind) {
  const Analysis analysis = analyse_on_one_and_three_shards(trace);
  const auto is_cause = [](const findings::Finding& one) { return !one.caused_by; };
  if (std::ranges::count_if(analysis.findings, is_cause) != 1 ||
      analysis.findings.front().kind != kind) {
    throw std::logic_error("the findings are " + ::testing::PrintToString(kinds_of(analysis)));
  }
  const findings::Finding& finding = analysis.findings.front();
  for (const findings::Instance& instance : {finding.worst, finding.typical}) {
    // One step shows that a rank is late or writes, but not that it does so as a rule.
    if (kind != Kind::load_imbalance && kind != Kind::file_io) {
      EXPECT_TRUE(find_kind(analyse(part_of(trace, instance.excerpt)), kind)) << "in the excerpt";
    }
  }
  return {trace, finding};
}

Finding any_finding(const Trace& trace, Kind kind) {
  const std::optional<findings::Finding> found =
      find_kind(analyse_on_one_and_three_shards(trace), kind);
  if (!found) {
    throw std::logic_error("there is no " + std::string(name_of(kind)));
  }
  return {trace, *found};
}

void initialise(TraceBuilder& builder, int ranks) {
  for (int rank = 0; rank < ranks; ++rank) {
    builder[rank].call("MPI_Init", 0ms);
  }
}

Trace finalised(TraceBuilder& builder, int ranks) {
  for (int rank = 0; rank < ranks; ++rank) {
    builder[rank].call("MPI_Finalize", builder[rank].now() + 1ms);
  }
  return builder.finish();
}

void iterate(TraceBuilder& builder, int size, int rounds, const char* name, std::uint64_t bytes,
             Duration cost, const std::function<Duration(int rank, int round)>& work) {
  for (int round = 0; round < rounds; ++round) {
    Time last{};
    for (int rank = 0; rank < size; ++rank) {
      last = std::max(last, builder[rank].compute(work(rank, round)).now());
    }
    for (int rank = 0; rank < size; ++rank) {
      builder[rank].line(40).collective(name, last + cost, {.bytes = bytes});
    }
  }
}

}  // namespace landfall::analysis
