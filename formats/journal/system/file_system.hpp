// What a file system lets one host know of a file that another host has open.
#pragma once

#include <string>
#include <string_view>

#include "formats/journal/system/file.hpp"

namespace landfall::formats::journal {

struct Mount {
  std::string type;
  std::string source;
  std::string options;
};

/// Empty if /proc does not tell.
Mount mount_of(const File& file);

struct Sharing {
  bool has_common_locks = false;
  bool has_fresh_contents = false;  ///< Stores into a mapped file can be read at once.

  friend bool operator==(const Sharing&, const Sharing&) = default;
};

/// By the type and the options of a mount. A type that is not known promises nothing.
Sharing sharing_of_mount(std::string_view type, std::string_view options);
Sharing sharing_of(const File& file);

}  // namespace landfall::formats::journal
