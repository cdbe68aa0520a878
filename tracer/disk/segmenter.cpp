#include "tracer/disk/segmenter.hpp"

#include "formats/journal/layout/segments.hpp"
#include "formats/otf2/names.hpp"
#include "tracer/session.hpp"

namespace landfall::tracer {

void Segmenter::flush() {
  journal::check_mappings();
  const std::uint64_t bytes = sizeof(journal::LengthAndChecksum) + journal_.window().size_bytes();
  session_.space.take({.bytes = bytes});
  if (digest_) {
    digest_->add(journal_.window());
  }
  try {
    journal_.flush();
  } catch (const journal::Error& error) {
    if (!error.is_lack_of_space || !session_.space.give_back()) {
      throw;
    }
    journal_.flush();
  }
  stream_bytes_ += bytes;
  is_segment_due_ = digest_ ? stream_bytes_ >= session_.space.bytes_per_segment()
                            : session_.space.is_past_start();
}

void Segmenter::begin_segment(Tick time, journal::RequestNumber last_posted) {
  std::vector<std::uint32_t> records;
  if (digest_) {
    records = digest_->records(time);
  } else {
    session_.member.definitions->add(
        journal::Property{formats::otf2::rank_property::may_drop, "1"});
    digest_ = std::make_unique<journal::Digest>(
        time, last_posted, session_.space.most_channels(),
        [&state = session_.state] { return state.held_requests(); });
  }
  constexpr std::uint64_t block_of_the_disk = 4096;
  const std::uint64_t bytes = journal::bytes_of_segment(records) + block_of_the_disk;
  session_.space.take({.bytes = bytes, .files = 1});
  if (auto full = std::exchange(segment_, journal_.begin_segment(records))) {
    session_.space.offer(*std::move(full), digest_bytes_ + stream_bytes_);
  }
  digest_bytes_ = bytes;
  stream_bytes_ = 0;
  is_segment_due_ = false;
}

}  // namespace landfall::tracer
