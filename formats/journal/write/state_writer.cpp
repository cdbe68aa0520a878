#include "formats/journal/write/state_writer.hpp"

#include <unistd.h>

#include <algorithm>

namespace landfall::formats::journal {

StateWriter::StateWriter(const PinnedPath& path) {
  file_.emplace(File::create(path.resolve()), path, File::open_to_write);
  grow();
  state_ = new (unused_.data()) StateHead;
  unused_ = unused_.subspan(sizeof(StateHead) / sizeof(LiveRequest));
  write_back();
}

void StateWriter::set_threads(std::uint64_t count) {
  threads_ = count;
  state_->threads.publish(count);
}

void StateWriter::grow() {
  const std::size_t bytes = size_ > 0 ? size_ : static_cast<std::size_t>(sysconf(_SC_PAGESIZE));
  file_->use([&](const File& file) {
    file.reserve(size_, bytes);
    blocks_.emplace_back(file, size_, bytes);
  });
  is_mapping_refused_ = is_mapping_refused_ || blocks_.back().is_refused();
  size_ += bytes;
  unused_ = {static_cast<LiveRequest*>(blocks_.back().data()), bytes / sizeof(LiveRequest)};
}

LiveRequest& StateWriter::new_entry() {
  const std::lock_guard lock(mutex_);
  if (unused_.empty()) {
    grow();
  }
  LiveRequest& entry = unused_.front();
  unused_ = unused_.subspan(1);
  return entry;
}

std::vector<RequestNumber> StateWriter::held_requests() {
  const std::lock_guard lock(mutex_);
  std::vector<RequestNumber> numbers;
  for (const Mapping& block : blocks_) {
    const std::span entries(static_cast<LiveRequest*>(block.data()),
                            block.size() / sizeof(LiveRequest));
    const std::size_t first =
        &block == blocks_.data() ? sizeof(StateHead) / sizeof(LiveRequest) : 0;
    for (LiveRequest& entry : entries.subspan(first)) {
      numbers.push_back(entry.request.load());
    }
  }
  std::ranges::sort(numbers);
  return numbers;
}

std::uint64_t StateWriter::size() {
  const std::lock_guard lock(mutex_);
  return size_;
}

void StateWriter::switch_recording(bool on) {
  const auto word_of = [](bool is_on) {
    return CheckedWord::of(
               static_cast<std::uint64_t>(is_on ? Phase::recording : Phase::switched_off))
        .word;
  };
  std::uint64_t before = word_of(!on);
  std::atomic_ref(state_->phase.word).compare_exchange_strong(before, word_of(on));
}

void StateWriter::mark_stopped(Tick time, std::string_view reason) {
  if (Stop before = Stop::none; stop_.compare_exchange_strong(before, Stop::being_noted)) {
    stopped_.phase = CheckedWord::of(static_cast<std::uint64_t>(Phase::stopped));
    stopped_.alive_at = CheckedWord::of(time);
    stopped_.threads = CheckedWord::of(threads_);
    reason.copy(stopped_.stop_reason.data(), stopped_.stop_reason.size());
    stopped_.stop_reason_fingerprint = fingerprint_of_reason(stopped_);
    stop_ = Stop::noted;
  } else if (before == Stop::being_noted) {
    return;
  }
  state_->stop_reason = stopped_.stop_reason;
  state_->stop_reason_fingerprint = stopped_.stop_reason_fingerprint;
  state_->alive_at.publish(stopped_.alive_at.value());
  set_phase(Phase::stopped);
  try {
    if (file_ && (is_mapping_refused_ || why_mappings_were_abandoned() != nullptr)) {
      file_->use_in_handler(
          [&](const File& file) { file.try_write_at(0, &stopped_, sizeof stopped_); });
    }
  } catch (const Error&) {
    // The file is gone, and so there is no one to tell.
  }
}

void StateWriter::write_back() {
  if (!is_mapping_refused_) {
    return;
  }
  const std::lock_guard lock(mutex_);
  std::vector<std::uint64_t> words;
  for (const Mapping& block : blocks_) {
    // Other threads go on storing, and the kernel's copy could tear a word.
    for (std::uint64_t& word :
         std::span(static_cast<std::uint64_t*>(block.data()), block.size() / sizeof(words[0]))) {
      words.push_back(std::atomic_ref(word).load(std::memory_order_acquire));
    }
  }
  if (file_) {
    file_->use([&](const File& file) {
      // This copy may be older than what mark_stopped has written.
      if (stop_ == Stop::none) {
        file.write_at(0, words.data(), words.size() * sizeof(words[0]));
      }
    });
  }
}

void StateWriter::close() {
  blocks_.clear();
  file_.reset();
}

}  // namespace landfall::formats::journal
