// file_io: reading and writing outside MPI, with the work that goes with it. See file_work.hpp.
#include <mutex>

#include "analysis/findings/detectors.hpp"
#include "analysis/findings/sampled/sampled_loss.hpp"
#include "analysis/rates.hpp"
#include "model/numbered_names.hpp"

namespace landfall::analysis::findings {
namespace {

using namespace model;

/// Below this mean, a call's time goes with the count. It is well under any stream's buffer.
constexpr std::uint64_t tiny_bytes = 1024;
/// Fewer calls are not worth joining or avoiding.
constexpr std::uint64_t least_tiny_calls = 1000;
constexpr std::uint64_t least_metadata_calls = 100;

/// What one FileWork takes outside MPI.
struct WorkSums {
  struct OfFile {
    FileTotals totals;
    std::uint64_t readers = 0;

    OfFile& operator+=(const OfFile& more) {
      totals += more.totals;
      readers += more.readers;
      return *this;
    }
  };

  std::map<FileId, OfFile> by_file;
  std::map<Rank, FileTotals::Of> in_calls;
  Duration longest{};  ///< On any one rank.
  Duration on_text{};
  Duration blocked{};

  WorkSums& operator+=(const WorkSums& more) {
    add_by_key(by_file, more.by_file);
    add_by_key(in_calls, more.in_calls);
    longest = std::max(longest, more.longest);
    on_text += more.on_text;
    blocked += more.blocked;
    return *this;
  }
};

/// Null if the rank has made no call.
const Thread* main_thread(const Context& context, Rank rank) {
  const Process& process = context.trace.ranks[rank];
  return process.calls.size() > 0 ? &process.threads[main_thread_of(process)] : nullptr;
}

std::map<FileWorkId, WorkSums> sums_on(const Context& context, Rank rank, const Thread& thread) {
  const FileWorks& works = context.analysis.file_works;
  const TimeRange working = context.efficiency.ranks[rank].working;
  std::map<FileWorkId, WorkSums> sums;
  for (const FileCall& call : file_calls_in(thread, working)) {
    WorkSums& work = sums[works.of(call)];
    WorkSums::OfFile& file = work.by_file[call.file];
    file.totals.add(call);
    file.readers = file.totals.reads().bytes > 0 ? 1 : 0;
    work.in_calls[rank] += {call.count, call.bytes, call.range.length()};
    work.longest += call.range.length();
  }
  for (const Sample& sample : samples_in(thread, working)) {
    if (const FileWorkId id = works.of(sample.frame); id.valid()) {
      const bool on_text = is_on_text(context.trace.definitions, sample.frame);
      WorkSums& work = sums[id];
      work.longest += on_text && is_in_system(sample) ? Duration() : sample.weight;
      work.on_text += on_text && !is_in_system(sample) ? sample.weight : Duration();
      work.blocked += on_text && sample.is_asleep ? sample.weight : Duration();
    }
  }
  return sums;
}

std::map<FileWorkId, WorkSums> sum_works(const Context& context) {
  std::map<FileWorkId, WorkSums> sums;
  std::mutex mutex;
  for_each_rank(context.trace, context.progress, looking_for_findings, [&](Rank rank) {
    if (const Thread* thread = main_thread(context, rank)) {
      const std::map<FileWorkId, WorkSums> own = sums_on(context, rank, *thread);
      const std::lock_guard lock(mutex);
      add_by_key(sums, own);
    }
  });
  return shards::sum_by_key(context.exchange, std::move(sums));
}

/// The samples give the work's share of all stretches between the same two calls. That time is then
/// placed in the stretches that have its file calls, and what does not fit there is spread over the
/// rest.
RankTallies tally_work(const Context& context, Rank rank, FileWorkId id, double avoidable) {
  RankTallies found(context);
  const Thread* const thread = main_thread(context, rank);
  if (thread == nullptr) {
    return found;
  }
  const Process& process = context.trace.ranks[rank];
  const FileWorks& works = context.analysis.file_works;
  const TimeRange working = context.efficiency.ranks[rank].working;
  const auto shares =
      sampled_shares(context.trace, rank, *thread, working,
                     [&](const Sample& sample) { return works.of(sample.frame) == id ? 1 : 0; });

  struct Stretch {
    CallId next;
    Duration length{};
    Duration saved{};
  };
  std::map<StretchEnds, std::vector<Stretch>> like_stretches;
  for_each_stretch(context.trace, rank, *thread, working,
                   [&](CallId next, const StretchEnds& ends, TimeRange range) {
                     Stretch stretch{next, time_seen(process, *thread, range)};
                     for (const FileCall& call : file_calls_in(*thread, range)) {
                       stretch.saved += works.of(call) == id ? call.range.length() : Duration();
                     }
                     like_stretches[ends].push_back(stretch);
                   });
  for (auto& [ends, stretches] : like_stretches) {
    const auto sum = [&like = stretches](const auto& time_of) {
      Duration total{};
      for (const Stretch& stretch : like) {
        total += std::invoke(time_of, stretch);
      }
      return total;
    };
    const bool lies_within = works.of(ends.first.path) == id && works.of(ends.second.path) == id;
    const SampledShare& sampled = shares.at(ends);
    const Duration whole = scaled(
        sum(&Stretch::length), sampled.sampled == Duration() && lies_within ? 1 : sampled.share());
    const Duration in_calls = sum(&Stretch::saved);
    for (Stretch& stretch : stretches) {
      stretch.saved = std::min(stretch.length, whole > in_calls && in_calls > Duration()
                                                   ? scaled(whole, share(stretch.saved, in_calls))
                                                   : stretch.saved);
    }
    const Duration rest = whole - sum(&Stretch::saved);
    const double of_the_room =
        rest > Duration()
            ? share(rest, sum([](const Stretch& one) { return one.length - one.saved; }))
            : 0;
    for (const auto& [next, length, placed] : stretches) {
      const TimeRange range = stretch_before(process.calls, next);
      if (const Duration saved = placed + scaled(length - placed, of_the_room);
          saved > Duration()) {
        found.add({}, {{rank, next}, ends.second, range, saved});
        found.savings[{}].push_back(
            {range, next, static_cast<float>(avoidable * share(saved, range.length()))});
      }
    }
  }
  for (const CallId call : works.list[id].is_whole ? thread->calls : IdRange<CallId>()) {
    if (works.of(process.calls.path[call]) == id) {
      found.savings[{}].push_back({.range = process.calls.range(call),
                                   .call = call,
                                   .own_work = static_cast<float>(avoidable)});
    }
  }
  return found;
}

/// Names the costliest family of files, and sums all of them.
void describe_files(const Definitions& definitions, const WorkSums& sums, FileIo& io) {
  struct Family {
    std::set<std::string_view> names;
    FileTotals totals;
  };
  std::map<std::string, Family> families;
  for (const auto& [id, of_file] : sums.by_file) {
    const File& file = definitions.files[id];
    Family& family = families[family_of(file.name)];
    family.names.insert(file.name);
    family.totals += of_file.totals;
    io.totals += of_file.totals;
    if (file.size && of_file.readers > 0 && of_file.totals.writes().calls == 0) {
      io.size_of_input += std::min(*file.size, of_file.totals.reads().bytes);
      io.read_of_input += of_file.totals.reads().bytes;
      io.most_readers = std::max(io.most_readers, of_file.readers);
    }
  }
  // Formatting takes time in proportion to the bytes, so where it dominates, the largest family is
  // the costliest.
  const bool is_by_bytes = sums.on_text > io.totals.all().time;
  const auto& [name, main] = *std::ranges::max_element(families, {}, [&](const auto& entry) {
    const FileTotals::Of all = entry.second.totals.all();
    // A finding about output is named after a file that is written, and one about input after one
    // that is read.
    return std::pair(
        all.bytes == 0 || entry.second.totals.mostly_writes() == io.totals.mostly_writes(),
        is_by_bytes ? static_cast<double>(all.bytes) : in_seconds(all.time));
  });
  io.file = main.names.size() == 1 ? std::string(*main.names.begin()) : name;
  io.files = main.names.size();
  for (const auto& entry : families) {
    io.other_files += entry.first != name ? entry.second.names.size() : 0;
  }
}

/// The number of steps in which the work begins anew. An output that reaches into the next step
/// counts once, unless an unrelated MPI call divides it.
std::uint64_t count_steps_with_calls(const Context& context, Rank rank, FileWorkId id,
                                     std::span<const TimeRange> steps) {
  const FileWorks& works = context.analysis.file_works;
  const Calls& calls = context.trace.ranks[rank].calls;
  const Thread& thread = *main_thread(context, rank);
  const auto is_other = [&](CallId call) { return works.of(calls.path[call]) != id; };
  const auto has_other_call = [&](TimeRange range) {
    const IdRange<CallId> ids = calls.overlapping(thread.calls, range);
    for (const CallId call : ids) {
      if (is_other(call)) {
        return true;
      }
    }
    return false;
  };
  std::uint64_t count = 0;
  std::optional<Time> last;
  for (const TimeRange step : steps) {
    bool has_new = false;
    for (const FileCall& call : file_calls_in(thread, step)) {
      if (works.of(call) == id) {
        has_new = has_new || !last || has_other_call({*last, call.range.begin});
        last = call.range.end;
      }
    }
    count += has_new || (last > step.begin && !has_other_call(step)) ? 1 : 0;
  }
  return count;
}

/// What the busiest rank alone shows. Collective.
void look_at_busiest(const Context& context, FileWorkId id, FileIo& io) {
  const std::optional<Steps>& steps = context.analysis.steps;
  const std::vector<TimeRange> ranges =
      steps ? context.from_rank(steps->rank, [&] { return steps->ranges; })
            : std::vector<TimeRange>();
  io.steps = ranges.size();
  if (steps) {
    io.steps_with_calls = context.from_rank(
        io.busiest, [&] { return count_steps_with_calls(context, io.busiest, id, ranges); });
  }
  std::tie(io.beside, io.calls_beside) = context.from_rank(io.busiest, [&] {
    const Definitions& definitions = context.trace.definitions;
    const Calls& calls = context.trace.ranks[io.busiest].calls;
    std::map<CallSite, std::uint64_t> counts;
    for (const CallId call : main_thread(context, io.busiest)->calls) {
      ++counts[{calls.region[call], calls.path[call]}];
    }
    std::pair<RegionId, std::uint64_t> most;
    for (const auto& [site, count] : counts) {
      if (count > most.second && site.path.valid() && io.work.function.valid() &&
          is_same_function(definitions,
                           definitions.paths[charged_frame(definitions, site.path)].site,
                           definitions.paths[io.work.function].site)) {
        most = {site.region, count};
      }
    }
    return most;
  });
}

/// Whether `amount` is at least one and a half times what doing it once would take.
bool is_repeated(std::uint64_t amount, std::uint64_t once) {
  return once > 0 && 2 * amount >= 3 * once;
}

FileIo::Patterns patterns_of(const Context& context, const FileIo& io, Duration time,
                             const FileTotals::Of& on_busiest) {
  const FileTotals::Of transfers = io.totals.transfers();
  const FileTotals::Of syncs = io.totals[FileOperation::sync];
  const FileTotals::Of all = io.totals.all();
  const auto dominates = [&](Duration part) { return share(part, time) >= dominant_share; };
  const bool is_input = 2 * io.read_of_input > transfers.bytes;
  FileIo::Patterns patterns{
      .in_steps = io.steps_with_calls >= least_for_a_pattern,
      .same_file =
          is_input && io.most_readers > 1 && is_repeated(io.read_of_input, io.size_of_input),
      .read_again = is_input && is_repeated(io.read_of_input, io.size_of_input * io.most_readers),
      .tiny = transfers.calls >= least_tiny_calls &&
              transfers.bytes < tiny_bytes * transfers.calls && dominates(transfers.time),
      .one_rank = context.trace.ranks.size() > 1 && is_nearly_all(on_busiest.time, all.time) &&
                  (all.bytes > 0 ? is_nearly_all(on_busiest.bytes, all.bytes)
                                 : is_nearly_all(on_busiest.calls, all.calls)),
      .metadata = io.totals.metadata().calls >= least_metadata_calls &&
                  dominates(io.totals.metadata().time),
      .syncs = dominates(syncs.time)};
  const bool is_blocked =
      context.trace.run.sample_rate > 0
          ? dominates(io.blocked - syncs.time)
          : dominates(transfers.time) &&
                static_cast<double>(transfers.bytes) < slow_file_rate * in_seconds(transfers.time);
  patterns.slow = is_blocked && dominates(transfers.time) && !patterns.tiny;
  return patterns;
}

std::optional<Finding> report_work(Context& context, FileWorkId id, const WorkSums& sums) {
  FileIo io{.work = context.analysis.file_works.list[id],
            .on_text = sums.on_text,
            .blocked = sums.blocked,
            .ranks_with_calls = sums.in_calls.size()};
  describe_files(context.trace.definitions, sums, io);
  const auto [busiest, on_busiest] = *std::ranges::max_element(
      sums.in_calls, {}, [](const auto& entry) { return entry.second.time; });
  io.busiest = busiest;
  // What is read several times over is still needed once.
  const bool is_all_repeated = is_nearly_all(io.read_of_input, io.totals.transfers().bytes) &&
                               is_repeated(io.read_of_input, io.size_of_input) &&
                               io.totals.metadata().calls < least_metadata_calls;
  const double avoidable = is_all_repeated ? 1 - static_cast<double>(io.size_of_input) /
                                                     static_cast<double>(io.read_of_input)
                                           : 1;
  std::optional<Finding> finding = report_if_worthwhile(
      context,
      tally_ranks(context, [&](Rank rank) { return tally_work(context, rank, id, avoidable); }),
      Kind::file_io);
  if (!finding) {
    return std::nullopt;
  }
  look_at_busiest(context, id, io);
  io.needs_it_once = is_all_repeated;
  io.patterns = patterns_of(context, io, finding->time, on_busiest);
  io.longest = sums.longest;
  io.share_of_run = std::min(1.0, share(sums.longest, context.run_time()));
  finding->culprits = io.patterns.one_rank ? std::vector{busiest} : std::vector<Rank>();
  finding->gain_is_upper_bound = true;
  // I/O without a pattern is what the program has to do, and is only a remark. So is I/O on one
  // rank, which most programs have, unless the gain is large.
  FileIo::Patterns others = io.patterns;
  others.one_rank =
      io.patterns.one_rank && finding->gain >= context.threshold(least_share_in_doubt);
  finding->is_remark = !others.any();
  if (finding->is_remark) {
    finding->fix.reset();  // The other causes are to be judged with this work still there.
  }
  finding->figures = std::move(io);
  return finding;
}

}  // namespace

std::vector<Finding> find_file_io(Context& context) {
  if (context.analysis.file_works.list.empty()) {
    return {};
  }
  std::vector<std::pair<FileWorkId, WorkSums>> costly;
  for (auto& entry : sum_works(context)) {
    if (!entry.second.by_file.empty() &&
        entry.second.longest >=
            std::max(context.threshold(least_share_of_cause), beyond_all_hiccups)) {
      costly.emplace_back(std::move(entry));
    }
  }
  std::ranges::stable_sort(costly, std::greater(),
                           [](const auto& entry) { return entry.second.longest; });
  costly.resize(std::min(costly.size(), most_of_a_kind));
  std::vector<Finding> findings;
  for (const auto& [id, sums] : costly) {
    if (std::optional<Finding> finding = report_work(context, id, sums)) {
      findings.push_back(*std::move(finding));
    }
  }
  return findings;
}

}  // namespace landfall::analysis::findings
