#include "tests/fuzz/support/indexed_run.hpp"

#include "index/index.hpp"
#include "tests/reader/support/archive_writer.hpp"

namespace landfall::fuzz {

IndexedRun::IndexedRun() : folder_(std::filesystem::temp_directory_path()) {
  archives::ArchiveWriter archive(source().path, {.ranks = 1});
  archive[0].call(10, 20, "MPI_Init");
  archive.finish();
  location_ = index::Location::of(source().path).value();
}

void IndexedRun::write(const model::Trace& trace, const shards::Exchange& exchange) const {
  const analysis::Analysis analysis = analysis::analyse(trace, {}, exchange);
  const analysis::Statistics statistics =
      analysis::gather_statistics(trace, analysis.matching, analysis.split, {}, {}, exchange);
  index::write_index(
      location_, location_.stamp(), {trace, analysis, statistics},
      analysis::predict(trace, analysis, analysis::standard_what_ifs(), {}, exchange), {},
      exchange);
}

}  // namespace landfall::fuzz
