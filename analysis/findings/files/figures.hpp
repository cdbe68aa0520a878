// The figures of file_io.
#pragma once

#include <cstdint>
#include <string>

#include "analysis/files/file_totals.hpp"
#include "analysis/files/file_work.hpp"

namespace landfall::analysis::findings {

/// One FileWork. Its times are summed over the ranks.
struct FileIo {
  /// What makes it costly. Without any of these, it is what the program has to read or write.
  struct Patterns {
    bool in_steps = false;
    bool same_file = false;   ///< Several ranks each read all of it.
    bool read_again = false;  ///< One rank reads it several times over.
    bool tiny = false;
    bool one_rank = false;  ///< It does the I/O for all.
    bool metadata = false;
    bool syncs = false;
    bool slow = false;  ///< The thread is blocked in its reads and writes.

    bool any() const {
      return in_steps || same_file || read_again || tiny || one_rank || metadata || syncs || slow;
    }
  };

  FileWork work;
  /// Its costliest file, or family of numbered files, and how many files that stands for.
  std::string file;
  std::uint64_t files = 0;
  std::uint64_t other_files = 0;
  FileTotals totals;  ///< Of all its files.
  model::Duration on_text{};
  model::Duration blocked{};  ///< By the samples.
  model::Duration longest{};  ///< The time of the rank that spends most on it.
  double share_of_run = 0;    ///< That of `longest`.
  model::Rank busiest;        ///< The rank with the most time in file calls.
  std::uint64_t ranks_with_calls = 0;
  std::uint64_t steps_with_calls = 0;  ///< On the busiest rank.
  std::uint64_t steps = 0;
  /// Of the files that are only read, and whose sizes are known.
  std::uint64_t size_of_input = 0;
  std::uint64_t read_of_input = 0;
  std::uint64_t most_readers = 0;  ///< Of any one of them.
  bool needs_it_once = false;      ///< It only reads those, so the gain leaves one reading of each.
  /// The MPI function that its own function calls most, on the busiest rank, and how often.
  model::RegionId beside;
  std::uint64_t calls_beside = 0;
  Patterns patterns;
};

}  // namespace landfall::analysis::findings
