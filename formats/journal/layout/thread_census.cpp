#include "formats/journal/layout/thread_census.hpp"

namespace landfall::formats::journal {

std::optional<ThreadCensus> ThreadCensus::of(const CensusWords& words) {
  bool is_intact = true;
  const auto value = [&is_intact](CheckedWord word) {
    is_intact = is_intact && word.is_intact();
    return word.value();
  };
  const std::uint64_t level = value(words.level);
  ThreadCensus census{.level = static_cast<ThreadLevel>(level),
                      .program_threads = value(words.program_threads),
                      .scanned_at = value(words.scanned_at),
                      .awake = {value(words.awake)}};
  for (const CheckedWord word : words.journal_threads) {
    census.journal_threads.push_back(static_cast<pid_t>(value(word)));
  }
  for (const CheckedWord word : words.library_threads) {
    census.library_threads.push_back(static_cast<pid_t>(value(word)));
  }
  const bool is_known = level <= static_cast<std::uint64_t>(ThreadLevel::multiple_counted_late);
  return is_intact && is_known ? std::optional(census) : std::nullopt;
}

AwakeThreads ThreadCensus::awake_since(Tick last_move, std::size_t living_with_journals) const {
  if (scanned_at > last_move) {
    return awake;
  }
  // The calling thread is always counted, so zero means that there is no count.
  const bool has_no_more = program_threads != 0 && program_threads <= living_with_journals;
  return has_no_more ? AwakeThreads::all_with_journals() : AwakeThreads();
}

}  // namespace landfall::formats::journal
