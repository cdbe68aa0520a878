#include "tracer/finalize/archive_space.hpp"

#include <algorithm>

#include "formats/otf2/write/archive_writer.hpp"

namespace landfall::tracer {
namespace {

struct ArchiveDemand {
  DiskUse journal;
  std::uint64_t files = 0;  ///< Of the archive.

  void fields(auto& visit) { visit(journal, files); }
};

/// Added to each journal's size, since even an empty one takes a few disk blocks in the archive.
constexpr std::uint64_t least_journal_bytes = 8 << 10;

}  // namespace

std::uint64_t bytes_for_own_archive(const PrivateCommunicator& world, const Membership& member) {
  const ArchiveDemand own{
      {member.journal_use.bytes + least_journal_bytes, member.journal_use.files},
      2 * std::max<std::uint64_t>(member.archive_threads, 1)};
  ArchiveDemand all;
  for (const ArchiveDemand& demand : world.gather(own)) {
    all.journal.bytes += demand.journal.bytes;
    all.journal.files += demand.journal.files;
    all.files += demand.files;
  }
  double per_journal_byte = 0;
  if (world.tree().is_root()) {
    const DiskUse left = member.disks.left_for_archive(all.journal);
    if (left.files >= all.files) {
      per_journal_byte = static_cast<double>(left.bytes) / static_cast<double>(all.journal.bytes);
    }
  }
  const double bytes =
      world.broadcast(world.tree(), per_journal_byte) * static_cast<double>(own.journal.bytes);
  constexpr std::uint64_t any_size = formats::otf2::write::ArchiveWriter::any_size;
  return bytes < static_cast<double>(any_size) ? static_cast<std::uint64_t>(bytes) : any_size;
}

}  // namespace landfall::tracer
