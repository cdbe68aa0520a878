#include "cli/index.hpp"

#include <fmt/format.h>
#include <unistd.h>

#include <csignal>

#include "cli/exit_status.hpp"
#include "cli/open_trace.hpp"
#include "cli/trace_options.hpp"
#include "formats/journal/job/job_folder.hpp"
#include "formats/room.hpp"
#include "model/wording.hpp"

namespace landfall::cli {
namespace {

/// Fails early if the job is still running or the index cannot be written. Returns the trace's
/// stamp.
std::uint64_t check_and_stamp(const std::filesystem::path& trace, const index::Location& location) {
  if (const auto job = formats::journal::JobFolder::find(trace); job && job->is_running()) {
    throw std::runtime_error(trace.string() +
                             ": its job is still running, so an index would be stale at once");
  }
  const std::filesystem::path folder =
      absolute(exists(location.folder) ? location.folder : location.folder / "..")
          .lexically_normal();
  if (access(folder.c_str(), W_OK) != 0) {
    throw std::system_error(errno, std::generic_category(),
                            "cannot write " + location.folder.string());
  }
  return location.stamp();
}

}  // namespace

int index_trace(const IndexOptions& options, const Team& team) try {
  std::signal(SIGXFSZ, SIG_IGN);
  const query::Source source = TraceOptions{options.trace}.source_here("index");
  const std::optional<index::Location> location = index::Location::of(source.path);
  const std::uint64_t stamp =
      location && team.is_root() ? check_and_stamp(source.path, *location) : 0;
  // If there is no location, the path names no trace, and this throws the error that says why.
  const auto study =
      open_study(source, query::Study::Needs::files, analysis::Depth::findings, team);
  ProgressLine line = team.progress_line();
  const model::Progress progress = team.progress(line);
  // The replays come first, so that the tables for drawing can take the graph's memory.
  analysis::Prediction what_ifs = study->predict(analysis::standard_what_ifs(), progress);
  study->drop_graph();
  const std::uint64_t bytes = index::write_index(location.value(), stamp, study->run(progress),
                                                 std::move(what_ifs), progress, team.exchange());
  line.erase();
  team.tell(fmt::format("index of {} written to {}", model::format_bytes(bytes),
                        location->folder.string()));
  return exit_status::done;
} catch (formats::TooLarge& error) {
  error.shortage.fitting.clear();  // `index` takes no selection.
  throw formats::TooLarge(error.trace, error.shortage, "index", {options.trace});
}

}  // namespace landfall::cli
