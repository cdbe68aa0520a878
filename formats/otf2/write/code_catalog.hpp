// The sites and call paths of many ranks, each kept once. Code is known by its module and offset,
// so it is the same wherever it was loaded.
#pragma once

#include <cstdint>
#include <map>
#include <vector>

#include "formats/journal/layout/definitions.hpp"

namespace landfall::formats::otf2::write {

class CodeCatalog {
 public:
  /// Returns the number here of each of the other's sites.
  std::vector<std::uint32_t> merge(const journal::Code& other);
  const journal::Code& code() const { return code_; }

 private:
  std::uint32_t number_of(const journal::Module& module);

  journal::Code code_;
  std::map<journal::Module, std::uint32_t> modules_;
  std::map<journal::PythonFunction, std::uint32_t> python_functions_;
  std::map<journal::Frame, std::uint32_t> frames_;
  std::map<journal::Site, std::uint32_t> sites_;
};

}  // namespace landfall::formats::otf2::write
