// The samples of all of a rank's threads. Their file has the format of entries.hpp. It has its own
// Code, since the sampler's thread, which writes it, shares no descriptors with the others.
#pragma once

#include <cstdint>
#include <filesystem>
#include <map>
#include <string>
#include <string_view>
#include <vector>

#include "formats/journal/layout/code.hpp"
#include "formats/journal/layout/records.hpp"

namespace landfall::formats::journal {

struct SampledThread {
  /// A worker has no journal, as it has not called MPI. Workers that live one after another can
  /// have the same number.
  enum class Kind : std::uint8_t { with_journal, worker };

  Kind kind = Kind::with_journal;
  std::uint32_t number = 0;  ///< Of its journal, or among the workers.

  void fields(auto& visit) { visit(kind, number); }
  friend auto operator<=>(SampledThread, SampledThread) = default;
};

/// What a thread was doing at one moment outside MPI.
struct StackSample {
  static constexpr std::uint16_t no_stack = 0xffff;

  Tick time = 0;
  std::uint32_t weight_us = 0;     ///< How much time it stands for.
  std::uint16_t stack = no_stack;  ///< A Site of the log's Code.
  Activity activity = Activity::program;

  void fields(auto& visit) { visit(time, weight_us, stack, activity); }
};

struct SampleBatch {
  static constexpr char tag = 'B';
  SampledThread thread;
  std::vector<StackSample> samples;

  void fields(auto& visit) { visit(thread, samples); }
};

/// The rank was alive at this time, and its samples up to then stand before this entry.
struct SampledUntil {
  static constexpr char tag = 'U';
  Tick time = 0;

  void fields(auto& visit) { visit(time); }
};

struct SampleLog {
  Code code;
  std::map<SampledThread, std::vector<StackSample>> threads;  ///< Each in order of time.
  Tick until = 0;
  std::string damage;         ///< Why the rest of the file was not read; empty if all was.
  bool is_cut_short = false;  ///< The damage is that the file ends inside an entry.

  /// Every number in the result is in range.
  static SampleLog parse(std::string_view bytes, const std::filesystem::path& file);
  /// Empty if the rank has no such file in `folder`.
  static SampleLog read(const std::filesystem::path& folder, std::uint32_t rank);

  /// Merges neighbouring samples until about `most` are left. One of each group, drawn at random by
  /// weight, gets the weight of all, so every sum keeps its expected value. Each thread's newest
  /// sample stays.
  void thin_to(std::size_t most, std::uint64_t seed);
};

}  // namespace landfall::formats::journal
