// What the writer and the reader of an index must agree on.
#pragma once

#include "index/index.hpp"

namespace landfall::index {

inline constexpr const char* head_name = "head";
inline constexpr const char* data_extension = ".rows";

/// A line that names the build, a checksum, and the packed head.
std::string head_file_of(const Head& head);
/// Throws Unusable.
Head parse_head(std::string_view file);

/// Visits what a data file has of a rank, besides its Process, its ProcessIndex and its partners.
template <class Analysis>
void visit_tables_of(Analysis& analysis, model::Rank rank, auto&& visit) {
  visit(analysis.matching.unpaired[rank], analysis.matching.links[rank],
        analysis.split.wait_states[rank], analysis.critical_path.segments[rank],
        analysis.delays[rank]);
}

/// Visits what the file of the operations begins with. The DrawingTables' means follow.
template <class Matching>
void visit_operations(Matching& matching, auto&& visit) {
  visit(matching.operation, matching.first_member, matching.members, matching.first_keys,
        matching.shared, matching.arrivals);
}

/// Moves the processes of `files` into `figures` and `drawing`. The operations are still missing.
void take_processes(std::span<const std::unique_ptr<DataFile>> files, Figures& figures,
                    scene::DrawingTables& drawing);

/// Where the reader looks for debug files now.
std::string present_debug_files();

}  // namespace landfall::index
