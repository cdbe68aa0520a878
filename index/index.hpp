// A trace's index: its events, their analysis and their drawing tables in files that can be mapped.
// It is a cache, tied to the trace and to the build that wrote it. See
// docs/contributors/formats.md.
#pragma once

#include <memory>
#include <thread>

#include "analysis/replay/prediction.hpp"
#include "index/data_file.hpp"
#include "index/figures.hpp"
#include "index/location.hpp"
#include "report/call_tree.hpp"
#include "scene/bar_chart.hpp"

namespace landfall::index {

/// Results that the first view needs, and that would otherwise take a pass over all events.
struct Prepared {
  report::RangeTimes working;  ///< Of Efficiency::working.
  scene::BarChart steps;
  analysis::Prediction standard_what_ifs;
};

/// The contents of the file `head`, which is written last and read first.
struct Head {
  std::string trace_file;  ///< Without its folder.
  std::string trace_name;  ///< Location::name, when it was written.
  std::uint64_t stamp = 0;
  /// LANDFALL_DEBUG_FILES at writing. The index keeps the names found then, so it is not used with
  /// another value.
  std::string debug_files;
  Figures figures;
  Prepared prepared;
  scene::DrawingTables drawing;  ///< Without its processes.
  std::vector<DataFileEntry> processes;
  DataFileEntry operations;
};

class Index {
 public:
  /// Reads the head. Null if the trace has no index. Throws Unusable.
  static std::unique_ptr<Index> open(const Location& location);
  Index(std::filesystem::path folder, Head head);

  /// Gives the trace and the analysis their tables, and so makes them those of one whole shard.
  /// Returns the drawing tables. All of these refer to this object. Unless this user has written
  /// the files and nothing has touched them since, it first reads and checks all of them. Throws
  /// Unusable, and is then of no more use.
  scene::DrawingTables map_tables(const model::Progress& progress);

  Head head;

 private:
  std::filesystem::path folder_;
  std::vector<std::unique_ptr<DataFile>> files_;
  std::jthread resident_limit_;
};

/// Removes the index's files, and its folder if nothing else is in it.
void remove_index(const std::filesystem::path& folder);

/// Replaces the index at `location`. `run` must be of the default selection, and `stamp` from
/// before it was read. Returns the bytes written. Collective, and all shards must see the folder.
std::uint64_t write_index(const Location& location, std::uint64_t stamp,
                          const analysis::AnalysedRun& run, analysis::Prediction standard_what_ifs,
                          const model::Progress& progress, const shards::Exchange& exchange);

}  // namespace landfall::index
