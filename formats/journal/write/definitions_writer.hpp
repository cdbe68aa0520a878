// Writes a rank's definitions file.
#pragma once

#include <cstdint>
#include <map>
#include <mutex>
#include <string>

#include "formats/journal/layout/definitions.hpp"
#include "formats/journal/system/kept_file.hpp"

namespace landfall::formats::journal {

/// Appends to a new definitions file, from any thread. The file is in use while this lives.
class DefinitionsWriter {
 public:
  DefinitionsWriter(const PinnedPath& path, const Identity& identity);

  /// Returns the entry's number.
  template <class Entry>
  std::uint32_t add(const Entry& entry) {
    return append(Entry::tag, packed_entry(entry));
  }

  /// The same, but the entry is held back until the next `add`, which saves two system calls. Use
  /// it only for an entry that no record can refer to before then.
  template <class Entry>
  std::uint32_t add_with_next(const Entry& entry) {
    return hold(Entry::tag, packed_entry(entry));
  }

  /// All entries that were written whole.
  std::string contents();
  std::uint64_t size();

 private:
  std::uint32_t append(char tag, const std::string& bytes);
  std::uint32_t hold(char tag, const std::string& bytes);

  std::mutex mutex_;
  KeptFile file_;
  std::uint64_t size_ = 0;
  std::string held_;  ///< Entries that have their numbers, and are not written yet.
  std::map<char, std::uint32_t> counts_;
};

}  // namespace landfall::formats::journal
