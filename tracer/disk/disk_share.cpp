#include "tracer/disk/disk_share.hpp"

#include <unistd.h>

#include <algorithm>
#include <cstdlib>
#include <optional>
#include <sstream>
#include <utility>

#include "formats/hash.hpp"
#include "formats/journal/layout/packing.hpp"
#include "formats/journal/system/environment.hpp"
#include "formats/journal/write/thread_writer.hpp"

namespace landfall::tracer {
namespace {

namespace fs = std::filesystem;
namespace journal = formats::journal;
using namespace std::chrono_literals;
using journal::FreeSpace;

/// When a note is older than this, a rank asks the file system again. Ranks take turns in that,
/// since they all find the note old at the same moment.
constexpr std::chrono::nanoseconds life_of_a_note = 1s;
constexpr std::uint32_t askers_per_turn = 4;
/// Limits a job to a thousand reads of the note in a second.
constexpr std::chrono::nanoseconds time_per_reader = 1ms;
/// The wait is this many times as long as a check took. So checks cost a thousandth of the run, and
/// a slow server is asked less often.
constexpr int wait_per_check = 1000;
constexpr std::chrono::nanoseconds longest_wait_for_slowness = 10s;

/// The files that belong to no rank: the job's folders and tokens, and the archive's global files.
constexpr std::uint64_t files_of_a_job = 20;

struct FreeSpaceNote {
  std::int64_t wall_ns = 0;
  FreeSpace free;

  void fields(auto& visit) { visit(wall_ns, free); }
};

std::int64_t note_time_ns() {
  return std::chrono::nanoseconds(std::chrono::system_clock::now().time_since_epoch()).count();
}

std::string packed_with_checksum(const FreeSpaceNote& note) {
  const std::string bytes = journal::pack(note);
  return bytes + journal::pack(formats::fingerprint(bytes));
}

/// Nothing if there is none, or if another rank is just writing it.
std::optional<FreeSpaceNote> read_note(const fs::path& path) {
  if (std::error_code ignored; !fs::exists(path, ignored)) {
    return std::nullopt;
  }
  try {
    const std::string bytes = journal::File::open(path).read_all();
    const auto note = journal::unpack<FreeSpaceNote>(bytes);
    return packed_with_checksum(note) == bytes ? std::optional(note) : std::nullopt;
  } catch (const journal::Error&) {
    return std::nullopt;
  }
}

void write_note(const fs::path& path, const FreeSpace& free) {
  const std::string bytes = packed_with_checksum({note_time_ns(), free});
  try {
    std::error_code ignored;
    const auto open =
        fs::exists(path, ignored) ? journal::File::open_to_write : journal::File::create;
    open(path).write_at(0, bytes.data(), bytes.size());
  } catch (const journal::Error&) {
    // The others then ask for themselves.
  }
}

/// An upper bound, from the launcher's variables.
std::uint32_t ranks_on_this_host(std::uint32_t world_size) {
  long ranks = 0;
  for (const char* name : {"OMPI_COMM_WORLD_LOCAL_SIZE", "MPI_LOCALNRANKS", "PALS_LOCAL_SIZE"}) {
    ranks = std::max(ranks, std::atol(journal::variable(name).c_str()));
  }
  // Slurm's tasks may be another launcher's daemons. Its list reads like "32(x3),16".
  if (ranks == 0 && journal::variable("SLURM_STEP_NUM_TASKS") == std::to_string(world_size)) {
    std::istringstream counts(journal::variable("SLURM_STEP_TASKS_PER_NODE"));
    for (std::string count; std::getline(counts, count, ',');) {
      ranks = std::max(ranks, std::atol(count.c_str()));
    }
  }
  return ranks > 0 && ranks < world_size ? static_cast<std::uint32_t>(ranks) : world_size;
}

fs::path nearest_existing(const fs::path& folder) {
  std::error_code ignored;
  fs::path path = fs::absolute(folder, ignored);
  while (!fs::exists(path, ignored) && path.has_relative_path()) {
    path = path.parent_path();
  }
  return path;
}

}  // namespace

DiskUse DiskShare::least_to_record() {
  using formats::journal::ThreadWriter;
  constexpr std::uint64_t unmapped_files = 16 << 10;
  const auto state_file = static_cast<std::uint64_t>(getpagesize());
  return {state_file + ThreadWriter::head_bytes_on_disk(ThreadWriter::smallest_window_bytes) +
              unmapped_files,
          6};
}

DiskShare::DiskShare(const journal::JobFolder& job, std::uint32_t rank, std::uint32_t world_size,
                     std::uint32_t jobs)
    : rank_(rank),
      world_size_(world_size),
      jobs_(jobs),
      percent_(journal::parse_disk_share(journal::variable(journal::disk_share_variable))
                   .value_or(journal::default_disk_share)) {
  if (is_unlimited()) {
    return;
  }
  disks_.push_back({job.pinned(), job.free_space_note(0), world_size});
  if (const std::string other = journal::variable(journal::journal_folder_variable);
      !other.empty()) {
    disks_.push_back(
        {nearest_existing(other), job.free_space_note(1), ranks_on_this_host(world_size)});
  }
  check();
}

bool DiskShare::is_unlimited() const {
  return percent_ == journal::whole_disk;
}

std::uint64_t DiskShare::share_of(std::uint64_t free) const {
  return free > FreeSpace::unlimited / journal::whole_disk ? FreeSpace::unlimited
                                                           : free * percent_ / journal::whole_disk;
}

std::uint32_t DiskShare::ranks_on(const Disk& disk) const {
  return disk.free.is_local ? disk.ranks_if_local : world_size_;
}

DiskUse DiskShare::for_ranks(const Disk& disk) const {
  const std::uint64_t files = share_of(disk.free.files);
  return {share_of(disk.free.bytes), files - std::min(files, files_of_a_job * jobs_)};
}

DiskPart DiskShare::part() const {
  DiskPart part{.share = static_cast<double>(percent_) / journal::whole_disk};
  for (const Disk& disk : disks_) {
    part.bytes = std::min(part.bytes, for_ranks(disk).bytes / ranks_on(disk));
    part.files = std::min(part.files, for_ranks(disk).files / ranks_on(disk));
  }
  part.may_hide_quota = !disks_.empty() && disks_.back().free.may_hide_quota();
  return part;
}

bool DiskShare::has_room_to_record() const {
  return std::ranges::all_of(disks_, [this](const Disk& disk) {
    return rank_ % ranks_on(disk) < std::min(for_ranks(disk).bytes / least_to_record().bytes,
                                             for_ranks(disk).files / least_to_record().files);
  });
}

void DiskShare::check_disk(Disk& disk) const {
  if (!disk.free.is_local) {
    const std::optional<FreeSpaceNote> note = read_note(disk.note.resolve());
    disk.free = note ? note->free : disk.free;
    const std::int64_t time = note_time_ns();
    const bool is_fresh = note && std::abs(time - note->wall_ns) < life_of_a_note.count();
    const std::uint32_t turns = (world_size_ - 1) / askers_per_turn + 1;
    const bool has_turn = time / life_of_a_note.count() % turns == rank_ % turns;
    if (checks_ == 0 ? note.has_value() : is_fresh || !has_turn) {
      return;
    }
  }
  const bool asks_quotas = checks_ == 0 || disk.free.tells_quotas || !disk.free.is_local;
  disk.free = journal::free_space_in(
      disk.folder.resolve(), asks_quotas ? journal::Quotas::asked : journal::Quotas::skipped);
  if (!disk.free.is_local) {
    write_note(disk.note.resolve(), disk.free);
  }
}

std::chrono::nanoseconds DiskShare::check() {
  const auto began = std::chrono::steady_clock::now();
  bool is_networked = false;
  for (Disk& disk : disks_) {
    check_disk(disk);
    is_networked = is_networked || !disk.free.is_local;
  }
  // Go by the shorter of the last two checks, since one may have been interrupted.
  const std::chrono::nanoseconds took = std::chrono::steady_clock::now() - began;
  const std::chrono::nanoseconds usual = std::min(took, std::exchange(last_check_took_, took));
  // All ranks make their first two checks as they start. The next wait depends on the rank, which
  // spreads out the later ones.
  const std::uint32_t readers = ++checks_ == 2 ? rank_ : world_size_;
  return std::max<std::chrono::nanoseconds>(
      std::min(usual * wait_per_check, longest_wait_for_slowness),
      time_per_reader * (is_networked ? readers : 0));
}

DiskUse DiskShare::left_for_archive(DiskUse journals) const {
  if (is_unlimited()) {
    return {FreeSpace::unlimited, FreeSpace::unlimited};
  }
  const fs::path output = disks_.front().folder.resolve();
  const FreeSpace free = journal::free_space_in(output);
  const auto device_of = [](const fs::path& folder) {
    return journal::FileIdentity::of(folder).value_or(journal::FileIdentity()).device;
  };
  const DiskUse held =
      device_of(output) == device_of(disks_.back().folder.resolve()) ? journals : DiskUse();
  const auto left = [this](std::uint64_t is_free, std::uint64_t is_held) {
    const std::uint64_t share = share_of(std::max(is_free, is_free + is_held)) / jobs_;
    return share - std::min(share, is_held);
  };
  return {left(free.bytes, held.bytes), left(free.files, held.files)};
}

std::string DiskShare::advice() const {
  return "A job takes at most " + std::to_string(percent_) +
         "% of the free space: put the trace on another disk with -o, or raise --disk-share";
}

}  // namespace landfall::tracer
