#pragma once

#include <cerrno>
#include <cstdlib>
#include <filesystem>
#include <string>

#include "formats/journal/system/file.hpp"

namespace landfall::formats::journal {

/// A new, private folder that is removed with all that is still in it.
class ScratchFolder {
 public:
  static constexpr const char* prefix = ".landfall-";

  explicit ScratchFolder(const std::filesystem::path& parent) {
    std::string name = parent / (prefix + std::string("XXXXXX"));
    if (mkdtemp(name.data()) == nullptr) {
      throw Error(parent, errno);
    }
    path_ = name;
  }

  ScratchFolder(const ScratchFolder&) = delete;
  ScratchFolder& operator=(const ScratchFolder&) = delete;

  ~ScratchFolder() {
    std::error_code ignored;
    std::filesystem::remove_all(path_, ignored);
  }

  const std::filesystem::path& path() const { return path_; }

 private:
  std::filesystem::path path_;
};

}  // namespace landfall::formats::journal
