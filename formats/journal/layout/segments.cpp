#include "formats/journal/layout/segments.hpp"

#include <algorithm>
#include <charconv>
#include <set>

namespace landfall::formats::journal {
namespace {

std::uint64_t blocks_for(std::span<const std::uint32_t> words) {
  return (words.size() + window_words - 1) / window_words;
}

/// The highest first. A draft's name is no number.
std::set<std::uint64_t, std::greater<>> segment_numbers(const std::filesystem::path& folder) {
  std::set<std::uint64_t, std::greater<>> numbers;
  std::error_code error;
  for (const auto& entry : std::filesystem::directory_iterator(folder, error)) {
    const std::string name = entry.path().filename();
    std::uint64_t number = 0;
    std::from_chars(name.data(), name.data() + name.size(), number);
    if (name == std::to_string(number)) {
      numbers.insert(number);
    }
  }
  return numbers;
}

/// Nothing if it is damaged, or missing as after a crash of the host.
std::optional<SegmentHead> read_segment_head(const File& file, std::uint64_t number) {
  SegmentHead head;
  const bool is_valid = file.read_at(0, &head, sizeof head) == sizeof head &&
                        head.signature.is_readable() && head.signature.has_checksums() &&
                        head.first_block.word == CheckedWord::of(number).word &&
                        head.start_blocks.is_intact() && head.digest_blocks.is_intact() &&
                        head.digest_bytes.is_intact();
  return is_valid ? std::optional(head) : std::nullopt;
}

}  // namespace

std::filesystem::path segments_folder(const std::filesystem::path& thread_file) {
  return std::filesystem::path(thread_file).replace_extension(".later");
}

std::uint64_t bytes_of_segment(std::span<const std::uint32_t> digest) {
  return sizeof(SegmentHead) + blocks_for(digest) * sizeof(LengthAndChecksum) + digest.size_bytes();
}

std::filesystem::path create_segment(const std::filesystem::path& thread_file,
                                     std::uint64_t start_blocks, std::uint64_t first_block,
                                     std::span<const std::uint32_t> digest) {
  const std::filesystem::path folder = segments_folder(thread_file);
  std::error_code error;
  std::filesystem::create_directory(folder, error);
  const File draft = File::create(folder / "draft");
  const SegmentHead head{{},
                         CheckedWord::of(start_blocks),
                         CheckedWord::of(first_block),
                         CheckedWord::of(blocks_for(digest)),
                         CheckedWord::of(bytes_of_segment(digest) - sizeof(SegmentHead))};
  draft.write_at(0, &head, sizeof head);
  for (std::uint64_t offset = sizeof head; !digest.empty();) {
    const auto block = digest.first(std::min(digest.size(), window_words));
    offset += write_block(draft, offset, LengthAndChecksum::of(block), block.data());
    digest = digest.subspan(block.size());
  }
  std::filesystem::path path = folder / std::to_string(first_block);
  std::filesystem::rename(draft.path(), path, error);
  if (error) {
    throw Error(path, error.value());
  }
  return path;
}

std::optional<StoredStream> locate_stream(const std::filesystem::path& thread_file,
                                          std::uint64_t flushed, bool keep_open) {
  const std::filesystem::path folder = segments_folder(thread_file);
  std::vector<Extent> extents;  // The newest first.
  Extent start{thread_file, nullptr, sizeof(ThreadHead), flushed};
  Extent digest;
  std::uint64_t end = flushed;
  for (const std::uint64_t number : segment_numbers(folder)) {
    const std::filesystem::path path = folder / std::to_string(number);
    std::shared_ptr<const File> file;
    try {
      file = std::make_shared<const File>(File::open(path));
    } catch (const Error&) {
      if (std::error_code ignored; std::filesystem::exists(path, ignored)) {
        throw;
      }
      if (extents.empty()) {
        return std::nullopt;
      }
      break;  // It was dropped just now, and so were those before it.
    }
    const std::optional<SegmentHead> head = read_segment_head(*file, number);
    start.length = std::min(start.length, head ? head->start_blocks.value() : number);
    if (number > flushed) {
      continue;
    }
    const std::uint64_t blocks = std::exchange(end, number) - number;
    if (head) {
      digest = {path, keep_open ? file : nullptr, sizeof *head, head->digest_blocks.value()};
      extents.push_back(
          {path, digest.kept_open, sizeof *head + head->digest_bytes.value(), blocks});
    } else {
      digest = {};
      extents = {{.path = path, .kept_open = file, .is_damaged = true}};
    }
  }
  if (extents.empty() && start.length < flushed) {
    return std::nullopt;
  }
  if (digest.length > 0) {
    extents.push_back(digest);
  }
  extents.push_back(start);
  std::reverse(extents.begin(), extents.end());
  return StoredStream{extents, digest.length > 0};
}

}  // namespace landfall::formats::journal
