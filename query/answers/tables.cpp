// The tables of calls, pairs and ranks, and the pages of a finding's evidence and of the run.
#include "analysis/compare/comparison.hpp"
#include "query/answers/answers.hpp"
#include "query/session.hpp"
#include "report/findings/evidence.hpp"
#include "report/text/circumstances.hpp"
#include "report/text/phrases.hpp"
#include "report/text/report.hpp"
#include "report/text/site_names.hpp"

namespace landfall::query {
namespace {

/// The table of the matrix lists this many of the pairs that exchange the most bytes.
constexpr std::size_t most_pairs = 1000;
/// A page's tables are cut to this length, as it lays out all its rows at once.
constexpr std::size_t most_rows_on_a_page = 200;

/// The functions whose own time differs most. These come first, as they say where to look.
TableContents largest_changes(const Tree& bottom_up) {
  constexpr std::size_t most_functions = 5;
  TableContents contents{{"What changed most, per rank", "A", "B", "Change"}};
  std::vector<report::CallTreeId> functions = bottom_up.nodes.front().children;
  std::ranges::stable_sort(functions, std::greater(), [&](report::CallTreeId id) {
    const auto& sides = bottom_up.nodes[id].sides;
    return std::chrono::abs(sides[1].parts.total() - sides[0].parts.total());
  });
  for (const report::CallTreeId id : functions) {
    const report::CallTreeNode& node = bottom_up.nodes[id];
    const model::Duration a = node.sides[0].parts.total();
    const model::Duration b = node.sides[1].parts.total();
    if (a != b && contents.rows.size() < most_functions) {
      Cell change = cell_of(std::chrono::abs(b - a));
      change.text.insert(0, b > a ? "+" : "-");
      const model::CallRef call = node.sides[1].longest_call;
      contents.rows.push_back(
          {{{node.label}, {report::time_cell(a), 0}, {report::time_cell(b), 0}, change},
           call.valid() ? scene::Item(call) : scene::Item()});
    }
  }
  return contents;
}

}  // namespace

TableContents answer(Study& study, const ListCalls& request, const model::Progress& progress) {
  const model::Definitions& definitions = study.trace().definitions;
  const analysis::TellingFrames& telling = study.drawing(progress).frames();
  const auto times = study.times_in(request.scope, progress);
  TableContents contents{{"Call", "Called at", "Count", "Time", "Waiting for a peer", "Stalled",
                          "Other messages", "Own work", "Unknown", "Longest", "File I/O", "Bytes"}};
  for (const analysis::PathRow& row : times->statistics.paths) {
    const analysis::CallTotals& totals = row.totals;
    contents.rows.push_back(
        {{{definitions.regions[row.site.region].name},
          {report::place_name(telling, row.site.path, report::SiteDetail::named)},
          count_cell(totals.count),
          cell_of(totals.time()),
          cell_of(totals.parts.late_peer),
          cell_of(totals.parts.stalled),
          cell_of(totals.parts.other_messages),
          cell_of(totals.parts.own_work),
          cell_of(totals.parts.unknown),
          cell_of(totals.longest),
          cell_of(totals.parts.io),
          bytes_cell(totals.bytes)},
         totals.longest_call.valid() ? scene::Item(totals.longest_call) : scene::Item()});
  }
  return contents;
}

TableContents answer(Study& study, const ListPairs& request, const model::Progress& progress) {
  using analysis::MatrixCell;
  const auto times = study.times_in(request.scope, progress);
  const std::vector<MatrixCell>& cells = matrix_of(times->statistics, request.traffic);
  std::vector<MatrixCell> busiest(std::min(cells.size(), most_pairs));
  std::partial_sort_copy(cells.begin(), cells.end(), busiest.begin(), busiest.end(),
                         [](const MatrixCell& first, const MatrixCell& second) {
                           return first.traffic.bytes > second.traffic.bytes;
                         });
  constexpr std::array counted{"Messages", "Transfers", "Shares"};
  TableContents contents{{cells.size() > most_pairs ? "Sender (busiest pairs)" : "Sender",
                          "Receiver", counted.at(static_cast<std::size_t>(request.traffic)),
                          "Bytes"}};
  for (const MatrixCell& cell : busiest) {
    contents.rows.push_back({{rank_cell(cell.sender), rank_cell(cell.receiver),
                              count_cell(cell.traffic.messages), bytes_cell(cell.traffic.bytes)},
                             scene::process_of(cell.receiver)});
  }
  return contents;
}

TableContents answer(Study& study, const ListRanks& /*request*/,
                     const model::Progress& /*progress*/) {
  const model::Trace& trace = study.trace();
  TableContents contents{{"Rank", "Host", "Allowed", "Computing", "In MPI", "Ending"}};
  for (const model::Rank rank : trace.ranks.ids()) {
    const model::Process& process = trace.ranks[rank];
    const analysis::RankTime& time = study.analysis().efficiency.ranks[rank];
    if (process.selected) {
      contents.rows.push_back({{rank_cell(rank),
                                {std::string(trace.definitions.host_name(process.placement.host))},
                                {report::describe_cpus(process.placement)},
                                cell_of(time.computing),
                                cell_of(time.in_mpi),
                                {std::string(report::ending_of(process))}},
                               scene::process_of(rank)});
    }
  }
  return contents;
}

Page answer(Study& study, const DescribeEvidence& request, const model::Progress& progress) {
  const scene::TraceIndex& index = study.drawing(progress);
  const report::FindingText text =
      report::text_of(index.trace(), index.analysis().findings.at(request.evidence.finding));
  Page page{{Paragraph{text.title, Tone::title},
             Paragraph{report::joined(report::evidence_sentences(text), " ")}}};
  for (const report::Table& table : report::evidence_tables(text, most_rows_on_a_page)) {
    page.blocks.emplace_back(contents_of(table));
  }
  TableContents calls{{"This instance", "Rank", "Length"}};
  for (const model::CallRef call : scene::instance_of(index, request.evidence).calls) {
    const model::Process& process = index.trace().ranks[call.rank];
    Cell length = cell_of(process.calls.range(call.id).length());
    if (process.is_unfinished(call.id)) {
      length.text.insert(0, "at least ");
    }
    calls.rows.push_back({{{report::name_of(index, call)}, rank_cell(call.rank), length}, call});
  }
  page.blocks.emplace_back(std::move(calls));
  return page;
}

Page answer(Study& study, const DescribeRun& /*request*/, const model::Progress& /*progress*/) {
  return {{contents_of(report::circumstances(study.trace())),
           contents_of(report::settings(study.trace())),
           Paragraph{study.source().name(), Tone::faint}}};
}

Page compare(Session& a, Session& b, const model::Progress& progress) {
  const index::Figures of_a = unpack_figures(a.ask(GetFigures(), progress));
  const index::Figures of_b = unpack_figures(b.ask(GetFigures(), progress));
  const analysis::Comparison comparison = analysis::compare(of_a.run(), of_b.run());
  const Tree tree = compare_call_trees(a, {of_a.analysis.efficiency.working}, b,
                                       {of_b.analysis.efficiency.working},
                                       report::TreeDirection::bottom_up, progress);
  Page page{{largest_changes(tree)}, report::caveats(of_a.run(), of_b.run(), comparison)};
  for (const report::Table& table :
       report::changes(of_a.run(), of_b.run(), comparison, most_rows_on_a_page)) {
    page.blocks.emplace_back(contents_of(table));
  }
  return page;
}

}  // namespace landfall::query
