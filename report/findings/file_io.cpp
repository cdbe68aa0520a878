// The words of file_io.
#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <array>

#include "analysis/rates.hpp"
#include "analysis/thresholds.hpp"
#include "model/function_names.hpp"
#include "report/findings/kinds.hpp"

namespace landfall::report {
namespace {

using namespace model;
using namespace analysis;
using findings::FileIo;

/// "dump.lammpstrj", "16 files block#.txt", "the standard output"
std::string name_of_files(const FileIo& io) {
  if (io.file.starts_with('(') && io.file.ends_with(')')) {
    return (io.file.starts_with("(standard") ? "the " : "") + io.file.substr(1, io.file.size() - 2);
  }
  return io.files > 1 ? fmt::format("{} {}", format_count(io.files, "file"), io.file) : io.file;
}

/// " under Output::write", " in load_sides (reads.c:16)"
std::string where(const Trace& trace, const FileIo& io) {
  const Definitions& definitions = trace.definitions;
  // Without a symbol, the nearest caller that has one says more.
  for (PathId path = io.work.function; path.valid(); path = definitions.paths[path].parent) {
    if (const Site& site = definitions.innermost(path); !site.function.empty()) {
      return (io.work.is_whole || path != io.work.function ? " under " : " in ") + code_name(site);
    }
  }
  return "";
}

/// The verb for the costliest kind of file call that moves no bytes.
const char* besides_transfers(const FileTotals& totals) {
  using enum FileOperation;
  const std::array<std::pair<Duration, const char*>, 4> kinds{
      {{totals[open].time + totals[stat].time, "Opening and looking for"},
       {totals[close].time, "Closing"},
       {totals[sync].time, "Syncing"},
       {totals[other].time, "Removing, renaming, resizing or locking"}}};
  return std::ranges::max(kinds, {}, [](const auto& kind) { return kind.first; }).second;
}

std::string title_of(const Trace& trace, const FileIo& io) {
  const std::string files = name_of_files(io);
  const bool writes = io.totals.mostly_writes();
  const std::string share = format_percent(io.share_of_run);
  if (io.patterns.read_again) {
    return fmt::format("Reading {} again and again takes {} of the run", files, share);
  }
  if (io.patterns.same_file) {
    return fmt::format(
        "{} the same {}{}",
        io.most_readers == trace.ranks.size() ? "Every rank reads" : "Several ranks read",
        io.files > 1 ? "" : "file, ", files);
  }
  if (io.patterns.tiny) {
    return fmt::format("Tiny {} {} take {} of the run", writes ? "writes to" : "reads from", files,
                       share);
  }
  if (io.patterns.metadata || io.totals.transfers().bytes == 0) {
    return fmt::format("{} {} takes {} of the run", besides_transfers(io.totals), files, share);
  }
  return fmt::format("{} {} takes {} of the run",
                     writes ? "Writing output to" : "Reading input from", files, share);
}

std::string transfers_text(const FileTotals::Of& sum, const char* noun) {
  return fmt::format("{} in {} of {}", format_bytes(sum.bytes), format_count(sum.calls, noun),
                     format_bytes((sum.bytes + sum.calls / 2) / sum.calls));
}

std::string volume_sentence(const Trace& trace, const FileIo& io) {
  const FileTotals& totals = io.totals;
  std::vector<std::string> parts;
  const bool is_one = io.patterns.one_rank || io.ranks_with_calls == 1;
  for (const auto& [sum, verb, noun] : {std::tuple(totals.writes(), "write", "write"),
                                        std::tuple(totals.reads(), "read", "read")}) {
    if (sum.calls > 0 && !is_negligible(sum.bytes, totals.transfers().bytes)) {
      parts.push_back(fmt::format("{}{} {}", verb, is_one ? "s" : "", transfers_text(sum, noun)));
    }
  }
  if (io.patterns.metadata || parts.empty() ||
      (io.patterns.read_again && totals[FileOperation::open].calls > io.files * io.most_readers)) {
    std::vector<std::string> counts;
    for (const auto& [operation, noun] : {std::pair(FileOperation::open, "open"),
                                          {FileOperation::stat, "stat"},
                                          {FileOperation::sync, "sync"},
                                          {FileOperation::other, "other call"}}) {
      if (totals[operation].calls > 0) {
        counts.push_back(format_count(totals[operation].calls, noun));
      }
    }
    parts.push_back(fmt::format(
        "{} {}", is_one ? "makes" : "make",
        counts.empty() ? format_count(totals.all().calls, "call") : joined(counts, " and ")));
  }
  return fmt::format(
      "{} {}{}{}{}.",
      is_one ? capitalised(format_rank(io.busiest)) + (io.patterns.one_rank ? " alone" : "")
             : format_count(io.ranks_with_calls, "rank"),
      fmt::join(parts, " and "), where(trace, io),
      io.other_files > 0 ? ", counting " + format_count(io.other_files, "other file") : "",
      io.patterns.in_steps ? fmt::format(", in {} of {}", format_count(io.steps_with_calls),
                                         format_count(io.steps, "step"))
                           : "");
}

std::string summary_of(const Trace& trace, const Finding& finding, const FileIo& io) {
  std::vector<std::string> sentences{volume_sentence(trace, io)};
  if (io.patterns.same_file || io.patterns.read_again) {
    sentences.push_back(fmt::format(
        "That is {:.{}f} times the {} that the input has.",
        static_cast<double>(io.read_of_input) / static_cast<double>(io.size_of_input),
        io.read_of_input < 10 * io.size_of_input ? 1 : 0, format_bytes(io.size_of_input)));
  }
  if (io.patterns.tiny && !is_negligible(io.calls_beside, io.totals.transfers().calls)) {
    sentences.push_back(fmt::format("Among them it makes {} of {}.",
                                    format_count(io.calls_beside, "call"),
                                    trace.definitions.regions[io.beside].name));
  }
  const double in_calls = std::min(1.0, share(io.totals.all().time, finding.time));
  const double on_text = std::min(1 - in_calls, share(io.on_text, finding.time));
  sentences.push_back(
      on_text >= dominant_share
          ? fmt::format(
                "Of that time, {} goes to {}, and {} to the system calls.", format_percent(on_text),
                io.totals.mostly_writes() ? "formatting and buffering" : "parsing and buffering",
                format_percent(in_calls))
          : fmt::format("The system calls take {} of that time.", format_percent(in_calls)));
  if (const FileTotals::Of syncs = io.totals[FileOperation::sync]; io.patterns.syncs) {
    sentences.push_back(fmt::format("It waits for the disk in {}, for {} in all.",
                                    format_count(syncs.calls, "sync"),
                                    format_duration(syncs.time)));
  }
  if (const FileTotals::Of transfers = io.totals.transfers(); io.patterns.slow) {
    sentences.push_back(
        fmt::format("The reads and writes {} only {}/s on a rank.",
                    io.blocked > Duration::zero() ? "block, and move" : "move",
                    format_bytes(static_cast<std::uint64_t>(static_cast<double>(transfers.bytes) /
                                                            in_seconds(transfers.time)))));
  }
  return joined(sentences, " ");
}

/// Whether the ranks already divide the formatting or parsing, and little else takes time.
bool is_text_work_shared(const Finding& finding, const FileIo& io) {
  return is_most(io.on_text, finding.time) && !is_most(io.longest, finding.time);
}

std::string advice_on(const Finding& finding, const FileIo& io) {
  const bool writes = io.totals.mostly_writes();
  const bool is_stream = io.file.starts_with("(standard");
  const FileIo::Patterns& is = io.patterns;
  if (io.file == python_modules) {
    return "Put Python and its packages on a local disk or into a container image, or import fewer "
           "of them.";
  }
  const std::array<std::pair<bool, const char*>, 11> remedies{
      {{is.read_again, "Read it once, and keep what it holds."},
       {is.same_file,
        "Have each rank read only its own part, or have one read it and broadcast it."},
       {is_stream && writes, "Print less, or into a file of the rank's own."},
       {is.tiny,
        "Read or write many records with one call, through a buffer that is not flushed each "
        "time, and send them in blocks too."},
       {is.metadata,
        "Keep files open instead of opening or looking for them again, and use fewer of them."},
       {is.syncs, "Sync only when a checkpoint is complete."},
       {is.in_steps && writes && !is_stream, "Write less often, and only what has changed."},
       {is.in_steps && !writes && io.totals.reads().bytes > 0 && !is.read_again,
        "Read less often, or ahead of its use on another thread."},
       {share(io.on_text, finding.time) >= dominant_share && !is_stream,
        "If the file is text, a binary format needs far less work."},
       {is.slow && !is_stream, "Use a faster file system, such as a scratch or a local disk."},
       {is.one_rank && !is.tiny && !is_stream && !is_text_work_shared(finding, io),
        "If it is all needed, have each rank do its own part, with MPI-IO or a parallel "
        "library."}}};
  constexpr std::size_t most_remedies = 3;
  std::vector<std::string> sentences;
  for (const auto& [applies, remedy] : remedies) {
    if (applies && sentences.size() < most_remedies) {
      sentences.emplace_back(remedy);
    }
  }
  return sentences.empty() ? "Read or write less, if the program allows it."
                           : joined(sentences, " ");
}

std::string list_of_patterns(const FileIo::Patterns& is) {
  std::vector<std::string> names;
  for (const auto& [holds, name] : {std::pair(is.in_steps, "in_steps"),
                                    {is.same_file, "same_file"},
                                    {is.read_again, "read_again"},
                                    {is.tiny, "tiny_operations"},
                                    {is.one_rank, "one_rank"},
                                    {is.metadata, "opens_and_stats"},
                                    {is.syncs, "syncs"},
                                    {is.slow, "slow_file_system"}}) {
    if (holds) {
      names.emplace_back(name);
    }
  }
  return joined(names, ",");
}

}  // namespace

FindingText phrase(const Trace& trace, const Finding& finding, const FileIo& io) {
  const FileTotals& totals = io.totals;
  const std::string function =
      io.work.function.valid() ? code_name(trace.definitions.innermost(io.work.function)) : "";
  return {.title = title_of(trace, io),
          .summary = summary_of(trace, finding, io),
          .advice = advice_on(finding, io),
          .evidence = {{"patterns", list_of_patterns(io.patterns)},
                       {"file", io.file},
                       {"files", io.files + io.other_files},
                       {"function", function},
                       {"reads", totals.reads().calls},
                       {"read_bytes", totals.reads().bytes},
                       {"writes", totals.writes().calls},
                       {"written_bytes", totals.writes().bytes},
                       {"opens", totals[FileOperation::open].calls},
                       {"stats", totals[FileOperation::stat].calls},
                       {"syncs", totals[FileOperation::sync].calls},
                       {"system_calls_s", totals.all().time},
                       {"formatting_s", io.on_text},
                       {"blocked_s", io.blocked},
                       {"steps_with_io", io.steps_with_calls},
                       {"share_of_run", io.share_of_run}},
          .on_gain = io.needs_it_once            ? "if each byte were read once"
                     : io.totals.mostly_writes() ? "without this output and any waiting for it"
                     : totals.reads().bytes > 0  ? "if this input took no time"
                                                 : "without these calls",
          .remark = fmt::format("{}. {}", title_of(trace, io), volume_sentence(trace, io))};
}

}  // namespace landfall::report
