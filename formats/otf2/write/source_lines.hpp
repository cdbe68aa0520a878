// Looks up call sites in a module's symbols and debug information, with elfutils' libdw. That is
// loaded only when asked for, so that a traced job neither needs it nor carries it.
#pragma once

#include <cstdint>
#include <memory>
#include <string>

#include "formats/journal/definitions.hpp"

namespace landfall::formats::otf2::write {

/// What is not known is empty.
struct SourceLine {
  std::string function;
  std::string file;
  std::uint32_t line = 0;
};

class SourceLines {
 public:
  /// Finds nothing if libdw is missing, or the file is no longer the one that ran.
  explicit SourceLines(const journal::Module& module);
  ~SourceLines();

  SourceLine at(std::uint64_t offset) const;

 private:
  struct Session;
  std::unique_ptr<Session> session_;
};

}  // namespace landfall::formats::otf2::write
