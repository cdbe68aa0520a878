// Looks up code in a module's symbols and debug information, with elfutils' libdw.
#pragma once

#include <cstdint>
#include <filesystem>
#include <memory>
#include <string>
#include <vector>

#include "formats/journal/layout/definitions.hpp"

namespace landfall::formats::symbols {

/// What is not known is empty.
struct SourceLine {
  std::string function;
  std::string file;
  std::uint32_t line = 0;

  void fields(auto& visit) { visit(function, file, line); }
};

class SourceLines {
 public:
  /// `functions_only` reads just the symbols. That is much quicker where the debug information is
  /// compressed, as distributions ship it, since it has to be decompressed whole.
  enum class Wanted { lines, functions_only };

  /// Finds nothing if libdw is missing, or if the file that ran is. See ModuleFile for
  /// `supplement`.
  SourceLines(const journal::Module& module, const journal::OpenMapped& open_mapped, Wanted wanted,
              const std::filesystem::path& supplement = {});
  ~SourceLines();

  /// Whether libdw is there, but the file that ran was not found.
  bool lacks_file() const;
  bool has_debug_information() const;

  /// The function that holds the code, then each that is inlined into the one before. Never empty.
  std::vector<SourceLine> at(std::uint64_t offset);

 private:
  class Index;
  std::unique_ptr<Index> index_;
};

}  // namespace landfall::formats::symbols
