// What the text summary and the HTML page say, as sentences and tables of plain, unescaped text.
#pragma once

#include <cstddef>
#include <span>
#include <string>
#include <vector>

#include "analysis/code/telling_frames.hpp"
#include "analysis/compare/comparison.hpp"
#include "report/findings/finding_text.hpp"
#include "report/text/table.hpp"

namespace landfall::report {

/// A label, and what there is to say under it.
struct Line {
  std::string label;
  std::string text;
};

/// Whether the run, or some rank's record, ended early. A record can do so even in another tool's
/// trace, which does not say how the run ended.
bool is_incomplete(const model::Trace& trace);

/// Whether the figures are those of all ranks, and of all the time.
bool covers_the_run(const analysis::AnalysedRun& run);

// About one run. Tables leave out MPI_Init and MPI_Finalize, whose time is in `overview`.

/// "lmp: 4 ranks on 2 hosts, 1.23 s, 600 steps, Open MPI 4.1.4, exact completion timing"
std::string headline(const analysis::AnalysedRun& run);
/// Sentences that qualify all else: the run is incomplete, only a part is loaded, timing is coarse.
std::vector<std::string> notices(const analysis::AnalysedRun& run);
/// For a trace that has a gap: where it is, and what the figures cover.
std::string gap_notice(const model::Trace& trace);
/// Where the time went, efficiencies, overlap, messages and the critical path.
std::vector<Line> overview(const analysis::AnalysedRun& run);
/// The lines of the overview that report a problem: unmatched messages, or missing samples.
std::vector<Line> irregularities(const analysis::AnalysedRun& run);
/// What stands in the place of findings: "No findings", qualified unless the whole of a finished
/// run was examined. Its text may be empty.
Line without_findings(const analysis::AnalysedRun& run);

/// "from MPI_Send at halo.c:58 to MPI_Recv at halo.c:61"
std::string stretch_name(const analysis::TellingFrames& frames, analysis::CallSite first,
                         analysis::CallSite last);
/// "computing from MPI_Send at halo.c:58 to MPI_Recv at halo.c:61"
std::string piece_name(const analysis::TellingFrames& frames, const analysis::PathPiece& step);
/// The critical path's steps, those that read alike joined. The longest first.
std::vector<std::pair<std::string, analysis::PathPiece>> named_pieces(
    const analysis::AnalysedRun& run);

/// Says that the tables hold sums over ranks. Empty for one rank.
std::string note_on_sums(const analysis::AnalysedRun& run);
Table calls(const analysis::AnalysedRun& run, std::size_t most_rows);
/// By call path. Paths that read alike are one row.
Table call_sites(const analysis::AnalysedRun& run, std::size_t most_rows);
/// Empty unless the trace has a gap.
Table calls_of_whole_run(const analysis::AnalysedRun& run, std::size_t most_rows);
Table completions(const analysis::AnalysedRun& run, std::size_t most_rows);
/// Where not all fit, those with the most and the least time in MPI.
Table ranks(const analysis::AnalysedRun& run, std::size_t most_rows);
/// Without the steps that are under a thousandth of it.
Table critical_path(const analysis::AnalysedRun& run, std::size_t most_rows);
Table message_sizes(const analysis::AnalysedRun& run);
Table circumstances(const model::Trace& trace);
Table settings(const model::Trace& trace);
/// The first has one column, of sentences.
std::vector<Table> evidence(const FindingText& finding, std::size_t most_rows);

// About two runs. Times in calls are means per rank, which hold for different numbers of ranks.

/// "B takes 12% more time than A: 1.12 s against 1 s from Init to Finalize."
std::string verdict(const analysis::AnalysedRun& a, const analysis::AnalysedRun& b);
/// The same for two times. Unless the runs `are_whole`, those are only lower bounds.
std::string verdict(model::Seconds a, model::Seconds b, bool are_whole);
/// Sentences on why a difference may mislead.
std::vector<std::string> caveats(const model::Trace& a, const model::Trace& b);
/// The same, and why the steps are not compared.
std::vector<std::string> caveats(const analysis::AnalysedRun& a, const analysis::AnalysedRun& b,
                                 const analysis::Comparison& comparison);
/// "came", "went" or "stayed"
std::string_view change_name(const analysis::FindingChange& change);
/// Site::label, or nothing for an invalid id.
std::string site_label(const model::Trace& trace, model::SiteId site);
/// What differs, findings that came or went, and the changes in totals, calls and call sites.
/// Findings that come from saved summaries need `titles`, one for each of the comparison's.
std::vector<Table> changes(const analysis::AnalysedRun& a, const analysis::AnalysedRun& b,
                           const analysis::Comparison& comparison, std::size_t most_rows,
                           std::span<const std::string> titles = {});

}  // namespace landfall::report
