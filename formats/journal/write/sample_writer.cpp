#include "formats/journal/write/sample_writer.hpp"

#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <cstdio>
#include <utility>

namespace landfall::formats::journal {

SampleWriter::SampleWriter(const std::filesystem::path& folder, std::uint32_t rank)
    : folder_(File::open(folder)),
      rank_(rank),
      file_(File::create_in(folder_, samples_name(rank))) {}

void SampleWriter::append(const std::string& bytes) {
  if (const int error = file_.try_write_at(size_, bytes.data(), bytes.size()); error != 0) {
    file_.resize(size_);  // Half an entry would look like damage.
    throw Error(file_.path(), error);
  }
  size_ += bytes.size();
}

void SampleWriter::flush(Tick until, std::uint64_t most_bytes) {
  std::string bytes = code_.substr(std::exchange(code_written_, code_.size()));
  for (auto& [thread, samples] : std::exchange(pending_, {})) {
    bytes += packed_entry(SampleBatch{thread, std::move(samples)});
  }
  append(bytes + packed_entry(SampledUntil{until}));

  constexpr std::uint64_t least_bytes_for_samples = 8 << 10;
  const std::uint64_t for_samples =
      std::max(most_bytes - std::min(most_bytes, code_bytes()), least_bytes_for_samples);
  if (size_ > code_bytes() + for_samples) {
    thin(for_samples / 2);
  }
}

void SampleWriter::thin(std::uint64_t bytes_for_samples) {
  SampleLog log = SampleLog::parse(file_.read_all(), file_.path());
  if (!log.damage.empty()) {
    throw Error(log.damage);
  }
  log.thin_to(bytes_for_samples / pack(StackSample()).size(), log.until);

  // Write a new file and rename it, so that a reader or a kill always finds a whole one.
  const std::string draft = thinned_samples_name(rank_);
  file_ = File::create_in(folder_, draft);
  size_ = 0;
  try {
    append(code_);
    for (auto& [thread, samples] : log.threads) {
      append(packed_entry(SampleBatch{thread, std::move(samples)}));
    }
    append(packed_entry(SampledUntil{log.until}));
    if (renameat(folder_.descriptor(), draft.c_str(), folder_.descriptor(),
                 samples_name(rank_).c_str()) != 0) {
      throw Error(file_.path(), errno);
    }
  } catch (const Error&) {
    unlinkat(folder_.descriptor(), draft.c_str(), 0);
    throw;
  }
}

}  // namespace landfall::formats::journal
