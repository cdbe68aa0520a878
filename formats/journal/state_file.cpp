#include "formats/journal/state_file.hpp"

#include <unistd.h>

#include <algorithm>
#include <cstring>

namespace landfall::formats::journal {

StateWriter::StateWriter(const std::filesystem::path& path) : file_(File::create(path)) {
  grow();
  state_ = new (unused_.data()) RankState;
  unused_ = unused_.subspan(sizeof(RankState) / sizeof(LiveRequest));
}

void StateWriter::grow() {
  const std::size_t bytes = size_ > 0 ? size_ : static_cast<std::size_t>(sysconf(_SC_PAGESIZE));
  blocks_.push_back(file_.map(size_, bytes));
  size_ += bytes;
  unused_ = {static_cast<LiveRequest*>(blocks_.back().get()), bytes / sizeof(LiveRequest)};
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

void StateWriter::mark_stopped(Tick time, std::string_view reason) {
  reason.copy(state_->stop_reason.data(), state_->stop_reason.size());
  publish(state_->alive_at, time);
  publish(state_->phase, Phase::stopped);
}

void StateWriter::close() {
  blocks_.clear();
  file_ = {};
}

std::string StateSnapshot::stop_reason() const {
  return {state.stop_reason.data(), strnlen(state.stop_reason.data(), state.stop_reason.size())};
}

StateSnapshot read_state(const std::filesystem::path& path) {
  const File file = File::open(path);
  StateSnapshot snapshot;
  if (file.read_at(0, &snapshot.state, sizeof(RankState)) != sizeof(RankState)) {
    throw Error(path, "it is empty or cut short");
  }
  snapshot.state.signature.check(path);
  if (snapshot.state.phase > Phase::finalized || snapshot.state.threads > most_threads) {
    throw Error(path, "it is garbled");
  }
  snapshot.requests.resize((file.size() - sizeof(RankState)) / sizeof(LiveRequest));
  file.read_at(sizeof(RankState), snapshot.requests.data(),
               snapshot.requests.size() * sizeof(LiveRequest));
  return snapshot;
}

}  // namespace landfall::formats::journal
