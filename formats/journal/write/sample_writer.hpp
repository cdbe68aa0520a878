// Writes a rank's samples file, and keeps it within a size by thinning what it has.
#pragma once

#include <cstdint>
#include <map>
#include <string>
#include <vector>

#include "formats/journal/layout/entries.hpp"
#include "formats/journal/layout/sample_log.hpp"

namespace landfall::formats::journal {

/// For use by one thread, whose descriptors no other thread can close. Failures throw Error.
class SampleWriter {
 public:
  SampleWriter(const std::filesystem::path& folder, std::uint32_t rank);

  /// Returns the number of a part of Code.
  template <class Entry>
  std::uint32_t define(const Entry& entry) {
    code_ += packed_entry(entry);
    return counts_[Entry::tag]++;
  }

  void add(SampledThread thread, const StackSample& sample) { pending_[thread].push_back(sample); }
  /// Writes all that is new, and marks the samples as complete up to `until`. A file that has
  /// outgrown `most_bytes` is replaced by a thinned one.
  void flush(Tick until, std::uint64_t most_bytes);

  std::uint64_t size() const { return size_; }
  /// Of the definitions, which are never thinned.
  std::uint64_t code_bytes() const { return code_.size(); }

 private:
  void append(const std::string& bytes);
  void thin(std::uint64_t bytes_for_samples);

  File folder_;
  std::uint32_t rank_;
  File file_;
  std::uint64_t size_ = 0;
  std::string code_ = packed_signature();
  std::size_t code_written_ = 0;
  std::map<char, std::uint32_t> counts_;
  std::map<SampledThread, std::vector<StackSample>> pending_;
};

}  // namespace landfall::formats::journal
