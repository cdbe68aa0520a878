#include "formats/journal/read/state_snapshot.hpp"

#include <cstddef>
#include <cstring>
#include <optional>
#include <utility>

namespace landfall::formats::journal {

StateSnapshot read_state(const std::filesystem::path& path, RequestList requests) {
  const File file = File::open(path);
  StateHead state{.signature_again = {.magic = {}}};
  const std::size_t bytes_read = file.read_at(0, &state, sizeof state);
  const std::size_t head_bytes =
      state.signature.has_census() ? sizeof state : offsetof(StateHead, signature_again);
  if (bytes_read < head_bytes) {
    throw Error(path, "it is empty or cut short");
  }
  state.signature.check(path);
  // One read can load its words in any order. So keep these three words, and read again what a
  // running rank has published before them.
  const StateHead earlier = state;
  file.read_at(0, &state, head_bytes);
  state.phase = earlier.phase;
  state.census.level = earlier.census.level;
  state.census.scanned_at = earlier.census.scanned_at;
  if ((state.signature.has_census() || state.signature_again.is_readable()) &&
      std::memcmp(&state.signature, &state.signature_again, sizeof(Signature)) != 0) {
    throw Error(path, fails_its_checksum);
  }
  const bool is_checked = state.signature.has_checksums();
  const auto value = [&](CheckedWord stored) {
    if (is_checked && !stored.is_intact()) {
      throw Error(path, fails_its_checksum);
    }
    return is_checked ? stored.value() : stored.word;
  };

  StateSnapshot snapshot{Phase{value(state.phase)}, value(state.alive_at), value(state.threads)};
  if (snapshot.phase > Phase::switched_off || snapshot.threads > most_threads) {
    throw Error(path, "it is garbled");
  }
  if (state.signature.has_census()) {
    std::optional<ThreadCensus> census = ThreadCensus::of(state.census);
    if (!census) {
      throw Error(path, fails_its_checksum);
    }
    snapshot.census = std::move(*census);
  }
  if (snapshot.phase == Phase::stopped) {
    if (is_checked && state.stop_reason_fingerprint != fingerprint_of_reason(state)) {
      throw Error(path, fails_its_checksum);
    }
    const char* reason = state.stop_reason.data();
    snapshot.stop_reason.assign(reason, strnlen(reason, state.stop_reason.size()));
  }
  if (requests == RequestList::unwanted) {
    return snapshot;
  }
  const std::size_t count = (file.size() - head_bytes) / sizeof(LiveRequest);
  const auto read_entries = [&] {
    std::vector<LiveRequest> entries(count);
    file.read_at(head_bytes, entries.data(), count * sizeof(LiveRequest));
    return entries;
  };
  // For the same reason, read the entries twice. The times of one that was reused in between belong
  // to another request.
  const std::vector<LiveRequest> before = read_entries();
  const std::vector<LiveRequest> entries = read_entries();
  for (std::size_t index = 0; index < count; ++index) {
    const LiveRequest& entry = entries[index];
    if (entry.request.word == before[index].request.word) {
      snapshot.requests.push_back({value(entry.request), value(entry.handle),
                                   value(entry.completed), value(entry.not_before)});
    }
  }
  return snapshot;
}

}  // namespace landfall::formats::journal
