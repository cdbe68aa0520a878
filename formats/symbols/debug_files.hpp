// Finds a module's debug file, or an unstripped copy of it, by build id. It looks only at this
// machine's files, and judges each by the build id that it holds, whatever its name.
#pragma once

#include <cstdint>
#include <filesystem>
#include <map>
#include <string>
#include <vector>

namespace landfall::formats::symbols {

/// Files and folders to search besides the usual places, separated by colons.
inline constexpr const char* debug_files_variable = "LANDFALL_DEBUG_FILES";

/// How much a file can say of its code. `exports` is what stripping leaves.
enum class Detail : std::uint8_t { nothing, exports, symbols, lines };

struct DebugFile {
  std::filesystem::path path;
  std::string build_id;  ///< Raw bytes.
  Detail detail = Detail::nothing;
  /// The build id, in hex, of the file into which `dwz` has moved a part of the debug information.
  std::string supplement;
};

class DebugFiles {
 public:
  /// Reads the head of every file in and under the paths of debug_files_variable. Needs libdw.
  DebugFiles();

  /// The most detailed file with this build id, given in hex; Detail::nothing if there is none.
  /// The place that the module ran from counts too.
  DebugFile find(const std::string& build_id, const std::filesystem::path& ran_from = {}) const;
  /// For a module for which `find` has no symbols: a sentence on why a file of the same name, which
  /// the user gave, cannot be used. Empty if there is no such file.
  std::string explain_miss(const std::string& build_id, const std::filesystem::path& module) const;
  /// Sentences on the user's paths that could not be read.
  const std::vector<std::string>& warnings() const { return warnings_; }

 private:
  void add_path(const std::filesystem::path& path);
  void add_folder(const std::filesystem::path& folder);
  void add_file(const DebugFile& file);

  std::vector<std::filesystem::path> build_id_trees_;
  std::multimap<std::string, DebugFile> by_build_id_;
  std::map<std::filesystem::path, DebugFile> by_name_;
  std::vector<std::string> warnings_;
};

}  // namespace landfall::formats::symbols
