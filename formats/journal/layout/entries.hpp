// The file format of a rank's definitions and samples: a Signature, and then entries. Each entry is
// a tag, a packed struct and (since version 2) a checksum of both. Entries are numbered separately
// for each tag.
#pragma once

#include <filesystem>
#include <string>
#include <string_view>

#include "formats/journal/layout/code.hpp"
#include "formats/journal/layout/file_layout.hpp"
#include "formats/journal/layout/packing.hpp"

namespace landfall::formats::journal {

/// Throws Error unless the condition holds.
void require_valid(bool condition);
std::uint32_t checksum_of(std::string_view entry, std::uint64_t version);

std::string packed_signature();

template <class Entry>
std::string packed_entry(const Entry& entry) {
  const std::string bytes = pack(Entry::tag, entry);
  return bytes + pack(checksum_of(bytes, format_version));
}

/// Gives out an entry only once its checksum holds.
class Entries {
 public:
  /// Throws Error unless `bytes`, all of `file`, begin with a readable Signature.
  Entries(std::string_view bytes, const std::filesystem::path& file);

  /// Trailing newlines are ignored, since some ways of copying add them and no entry begins with
  /// one.
  bool done() const { return input_.rest().find_first_not_of("\r\n") == std::string_view::npos; }
  char next_tag() const { return input_.rest().front(); }

  template <class Entry>
  Entry next() {
    const std::string_view start = input_.rest();
    require_valid(input_.next<char>() == Entry::tag);
    Entry entry;
    read_fields(entry);
    const std::string_view bytes = start.substr(0, start.size() - input_.rest().size());
    if (signature_.has_checksums() &&
        input_.next<std::uint32_t>() != checksum_of(bytes, signature_.version)) {
      throw Error(fails_its_checksum);
    }
    return entry;
  }

 private:
  template <class Entry>
  void read_fields(Entry& entry) {
    if constexpr (requires { entry.fields_of_version_1(input_); }) {
      if (signature_.version == 1) {
        return entry.fields_of_version_1(input_);
      }
    }
    if constexpr (requires { entry.fields_of_version_2(input_); }) {
      if (signature_.version == 2) {
        return entry.fields_of_version_2(input_);
      }
    }
    input_(entry);
  }

  Unpacker input_;
  Signature signature_;
};

/// Adds the next entry, which must be a part of Code, and checks the numbers in it.
void read_code_entry(Entries& input, Code& into);

}  // namespace landfall::formats::journal
