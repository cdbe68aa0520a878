#include "formats/journal/read/head_snapshot.hpp"

#include <algorithm>
#include <bit>
#include <span>

#include "formats/journal/layout/file_layout.hpp"
#include "formats/journal/system/file.hpp"

namespace landfall::formats::journal {
namespace {

using Status = ThreadHead::Status;

/// A running rank can change its head while it is read, which looks like damage until the next try.
constexpr int tries = 100;

Status read_status(const File& file) {
  Status status;
  if (file.read_at(0, &status, sizeof status) != sizeof status) {
    throw Error(file.path(), "it is empty or cut short");
  }
  status.signature.check(file.path());
  return status;
}

/// Fewer than `count` where the file ends.
template <class Word>
std::vector<Word> read_words(const File& file, std::size_t offset, std::size_t count) {
  std::vector<Word> words(count);
  words.resize(file.read_at(offset, words.data(), count * sizeof(Word)) / sizeof(Word));
  return words;
}

void read_lists(const File& file, std::size_t handles, std::size_t words, HeadSnapshot& head) {
  head.awaited = read_words<std::uint64_t>(file, offsetof(ThreadHead, awaited),
                                           std::min(handles, most_awaited));
  head.window =
      read_words<std::uint32_t>(file, offsetof(ThreadHead, window), std::min(words, window_words));
  if (head.window.size() < std::min(words, window_words)) {
    head.damage = "it is cut short";
  }
}

bool matches_handles(LengthAndChecksum checksum, std::span<const std::uint64_t> handles) {
  LengthAndChecksum own;
  for (const std::uint64_t handle : handles) {
    own.add_wide(handle);
  }
  return own.bits == checksum.bits;
}

HeadSnapshot read_checked_head(const File& file, const Status& status) {
  if (!status.blocks.is_intact()) {
    throw Error(file.path(), fails_its_checksum);
  }
  HeadSnapshot head{.path = file.path(), .flushed = status.blocks.value()};
  const LengthAndChecksum checksum = status.checksums[head.flushed % 2];
  read_lists(file, status.awaited.count(), checksum.count(), head);

  const Status after = read_status(file);
  if (after.blocks.word != status.blocks.word) {
    // The rank has reused the window meanwhile, but all that it held is now a block.
    return {.path = file.path(), .flushed = head.flushed + 1};
  }
  if (after.checksums[head.flushed % 2].bits != checksum.bits) {
    head.awaited.clear();  // They may be a later call's.
  } else if (!matches_handles(status.awaited, head.awaited)) {
    head.awaited.clear();
    head.damage = fails_its_checksum;
  }
  if (status.poll_enter.is_intact() && status.poll_site.is_intact()) {
    head.poll_enter = status.poll_enter.value();
    head.poll_site = status.poll_site.value();
  } else {
    head.damage = fails_its_checksum;
  }
  if (!checksum.matches(LengthAndChecksum::of(head.window))) {
    head.window.clear();
    head.damage = head.damage != nullptr ? head.damage : fails_its_checksum;
  }
  return head;
}

HeadSnapshot read_version_1_head(const File& file, const Version1Status& status) {
  if (status.written - status.flushed > window_bytes || status.flushed > status.written) {
    return {.path = file.path(), .has_checksums = false, .damage = "its head is garbled"};
  }
  HeadSnapshot head{.path = file.path(),
                    .has_checksums = false,
                    .flushed = status.flushed,
                    .poll_enter = status.poll_enter,
                    .poll_site = status.poll_site};
  read_lists(file, status.awaited_count, (status.written - status.flushed) / 4, head);

  const auto after = std::bit_cast<Version1Status>(read_status(file));
  if (after.written != status.written) {
    head.awaited.clear();
  }
  if (after.flushed > status.flushed && after.written >= after.flushed) {
    head.flushed = status.written;
    head.window.clear();
  }
  return head;
}

}  // namespace

HeadSnapshot read_head(const std::filesystem::path& path) {
  const File file = File::open(path);
  for (int attempt = 1;; ++attempt) {
    const Status status = read_status(file);
    HeadSnapshot head = status.signature.has_checksums()
                            ? read_checked_head(file, status)
                            : read_version_1_head(file, std::bit_cast<Version1Status>(status));
    if (head.damage == nullptr || attempt == tries) {
      return head;
    }
  }
}

}  // namespace landfall::formats::journal
