#include <fmt/format.h>
#include <sys/file.h>
#include <sys/stat.h>

#include <atomic>
#include <future>
#include <random>

#include "analysis/parallel.hpp"
#include "index/layout.hpp"
#include "index/resident_limit.hpp"
#include "report/charts.hpp"
#include "scene/index/overview.hpp"
#include "shards/questions.hpp"

namespace landfall::index {
namespace {

using namespace model;
using analysis::Matching;
using scene::ProcessId;
namespace fs = std::filesystem;

/// A shard writes this many files at once.
constexpr std::size_t most_files_of_a_shard = 4;
constexpr std::size_t least_calls_in_a_file = 1'000'000;

void remove_data_files(const fs::path& folder, const auto& is_meant) {
  std::error_code ignored;
  for (const fs::directory_entry& entry : fs::directory_iterator(folder, ignored)) {
    if (entry.path().extension() == data_extension && is_meant(entry.path().filename())) {
      fs::remove(entry.path(), ignored);
    }
  }
}

/// The files of an index that is being written. They have a random prefix, so an older index stays
/// whole until the new head replaces its own.
class PendingIndex {
 public:
  /// Collective.
  PendingIndex(const Location& location, const shards::Exchange& exchange)
      : folder_(location.folder) {
    if (exchange.is_first()) {
      make_folder(location);
      lock_ = formats::journal::File::open(folder_);
      flock(lock_->descriptor(), LOCK_EX);
    }
    name_ = exchange.from_first(fmt::format("{:08x}-", std::random_device()()));
  }
  PendingIndex(const PendingIndex&) = delete;

  ~PendingIndex() {
    if (!is_published_) {
      remove_files(true);
      std::error_code ignored;
      fs::remove(folder_, ignored);
    }
  }

  fs::path file(const std::string& part) const { return folder_ / (name_ + part + data_extension); }

  /// On one shard. Returns the size of the head.
  std::size_t publish(const Head& head) {
    const std::string bytes = head_file_of(head);
    const auto written = formats::journal::File::create(file(head_name));
    written.write_at(0, bytes.data(), bytes.size());
    written.sync();
    fs::rename(file(head_name), folder_ / head_name);
    is_published_ = true;
    remove_files(false);
    return bytes.size();
  }
  /// Called on all shards but the first, which from then on cleans up for them.
  void hand_over() { is_published_ = true; }

 private:
  void make_folder(const Location& location) const {
    struct stat status {};
    const auto fails = [&] {
      if ((mkdir(folder_.c_str(), ACCESSPERMS) != 0 && errno != EEXIST) ||
          stat((folder_ / "").c_str(), &status) != 0) {
        return true;
      }
      const mode_t mode = status.st_mode & (static_cast<mode_t>(location.readers(status.st_gid)) |
                                            ~mode_t{ACCESSPERMS});
      return mode != status.st_mode && chmod(folder_.c_str(), mode & ALLPERMS) != 0;
    };
    if (fails()) {
      throw std::system_error(errno, std::generic_category(), "cannot write " + folder_.string());
    }
  }

  /// Removes the files of this index, or else those of all earlier ones.
  void remove_files(bool own) const {
    remove_data_files(folder_,
                      [&](const std::string& name) { return name.starts_with(name_) == own; });
  }

  fs::path folder_;
  /// Locked, so that a second `landfall index` waits.
  std::optional<formats::journal::File> lock_;
  std::string name_;
  bool is_published_ = false;
};

/// For each request, its partner's row on the partner's own rank, as a single shard would store it.
Column<RequestId, RequestId> partners_of(const Trace& trace, const Matching& matching, Rank rank) {
  Column<RequestId, RequestId> partners = matching.partner[rank];
  for (const RequestId id : partners.ids()) {
    partners[id] = matching.partner_of(trace, {rank, id}).id;
  }
  return partners;
}

void add_process(const scene::TraceIndex& index, ProcessId id, DataFileWriter& file) {
  const Matching& matching = index.analysis().matching;
  file.add(id, index.of(id), index.process(id));
  if (const Rank rank = index.rank_of(id); rank.valid()) {
    matching.remote[rank].requests.empty() ? file.add(matching.partner[rank])
                                           : file.add(partners_of(index.trace(), matching, rank));
    visit_tables_of(index.analysis(), rank, [&](const auto&... tables) { file.add(tables...); });
  }
}

using FilesUnderWay = std::vector<std::future<DataFileEntry>>;

/// Starts writing this shard's processes. Those outside MPI belong to the shard of the last rank.
/// Each file has a thread of its own, since it often waits for the disk.
FilesUnderWay start_writing_processes(const scene::TraceIndex& index, const PendingIndex& pending,
                                      const Progress& progress) {
  const Trace& trace = index.trace();
  const Rank last = trace.ranks.ids().last.previous();
  std::vector<ProcessId> own;
  std::size_t calls = 0;
  for (const ProcessId id : index.tables().processes.ids()) {
    const Rank rank = index.rank_of(id);
    if (trace.ranks.empty() ? trace.sharding.own == ShardId(0)
                            : trace.is_local(rank.valid() ? rank : last)) {
      own.push_back(id);
      calls += index.process(id).calls.size();
    }
  }
  const std::size_t count =
      std::min({own.size(), calls / least_calls_in_a_file + 1, most_files_of_a_shard});
  const auto done = std::make_shared<std::atomic<std::size_t>>(0);
  const auto write = [&index, &pending, &progress, done,
                      total = own.size()](const std::vector<ProcessId>& processes) {
    DataFileWriter file(pending.file(std::to_string(processes.front().index())));
    for (const ProcessId id : processes) {
      progress.step("Writing the index",
                    static_cast<double>((*done)++) / static_cast<double>(total));
      add_process(index, id, file);
    }
    return file.finish();
  };
  FilesUnderWay files;
  for (std::size_t at = 0; at < count; ++at) {
    const ProcessId* const all = own.data();
    files.push_back(std::async(
        std::launch::async, write,
        std::vector(all + at * own.size() / count, all + (at + 1) * own.size() / count)));
  }
  return files;
}

/// Adds what takes all ranks at once: the collective operations, the mean rows and the chart of
/// the steps.
void complete(const scene::TraceIndex& whole, const PendingIndex& pending, const Progress& progress,
              Head& head) {
  DataFileWriter file(pending.file("operations"));
  visit_operations(whole.analysis().matching, [&](const auto&... tables) { file.add(tables...); });
  const std::vector<scene::MeanCalls>& means = whole.tables().means;
  means.empty() ? file.add(scene::means_of(whole, progress)) : file.add(means);
  head.operations = file.finish();
  head.prepared.steps = report::chart_of_steps(whole, progress);
}

/// Each shard has numbered the operations for itself, so they are matched once more, from the
/// files.
void complete_from_files(const fs::path& folder, const PendingIndex& pending,
                         const Progress& progress, Head& head) {
  std::vector<std::unique_ptr<DataFile>> files;
  for (const DataFileEntry& entry : head.processes) {
    try {
      files.push_back(std::make_unique<DataFile>(folder, entry));
    } catch (const Unusable& problem) {
      throw std::runtime_error(folder.string() + ' ' + problem.what() +
                               "; all processes must see one folder there");
    }
  }
  const std::jthread limit = limit_resident_pages(files);
  Figures whole = head.figures;
  scene::DrawingTables drawing = head.drawing;
  take_processes(files, whole, drawing);
  analysis::match_operations(whole.trace, progress, {}, whole.analysis.matching);
  complete({whole.trace, whole.analysis, std::move(drawing)}, pending, progress, head);
}

}  // namespace

void remove_index(const fs::path& folder) {
  std::error_code ignored;
  fs::remove(folder / head_name, ignored);
  remove_data_files(folder, [](const std::string& /*name*/) { return true; });
  fs::remove(folder, ignored);
}

std::uint64_t write_index(const Location& location, std::uint64_t stamp,
                          const analysis::AnalysedRun& run, analysis::Prediction standard_what_ifs,
                          const Progress& progress, const shards::Exchange& exchange) {
  const auto& [trace, analysis, statistics] = run;
  PendingIndex pending(location, exchange);
  Head head{location.trace.filename(),
            location.name,
            stamp,
            present_debug_files(),
            figures_of(run),
            {.standard_what_ifs = std::move(standard_what_ifs)}};
  if (std::optional<analysis::Steps>& steps = head.figures.analysis.steps) {
    steps->ranges = exchange.broadcast(std::move(steps->ranges), trace.shard_of(steps->rank));
  }
  const scene::TraceIndex index(trace, analysis, progress, exchange);
  head.drawing = {index.tables().code, {}, index.overview(), index.contents()};
  FilesUnderWay under_way = start_writing_processes(index, pending, progress);
  const Progress meanwhile{.stop = progress.stop};
  // A single process has all ranks at hand, and need not wait for the files.
  std::future<void> completion =
      exchange.is_alone()
          ? std::async(std::launch::async, [&] { complete(index, pending, meanwhile, head); })
          : std::async(std::launch::deferred,
                       [&] { complete_from_files(location.folder, pending, progress, head); });
  head.prepared.working =
      report::times_in(trace, analysis, {analysis.efficiency.working}, {}, meanwhile, exchange);

  // No shard may clean up while another still writes.
  std::vector<DataFileEntry> files;
  std::exception_ptr failure;
  for (std::future<DataFileEntry>& file : under_way) {
    try {
      files.push_back(file.get());
    } catch (const std::runtime_error&) {
      failure = failure ? failure : std::current_exception();
    }
  }
  if (exchange.any(failure != nullptr)) {
    std::rethrow_exception(failure ? failure : std::make_exception_ptr(Cancelled()));
  }
  head.processes =
      exchange.reduce(std::move(files), [](auto& all, std::vector<DataFileEntry>&& more) {
        std::ranges::move(more, std::back_inserter(all));
      });
  if (!exchange.is_first()) {
    pending.hand_over();
    return 0;
  }
  completion.get();
  if (location.stamp() != stamp) {
    throw std::runtime_error(location.name + " has changed while it was indexed");
  }
  std::uint64_t bytes = pending.publish(head) + head.operations.size;
  for (const DataFileEntry& entry : head.processes) {
    bytes += entry.size;
  }
  return bytes;
}

}  // namespace landfall::index
