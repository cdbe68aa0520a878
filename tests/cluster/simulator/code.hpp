// The regions and calling contexts of a simulated run's archive.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <tuple>

#include "formats/numbering.hpp"
#include "formats/otf2/write/definition_writer.hpp"

namespace landfall::cluster {

class Code {
 public:
  Code(std::string program, bool is_plain);

  std::uint32_t region(std::string_view name) { return regions_(name); }
  /// A line of a function, under the context of that function's caller.
  std::uint32_t context(std::uint32_t caller, std::uint32_t function, int line) {
    return contexts_({caller, function, line});
  }

  void write(formats::otf2::write::DefinitionWriter& out) const;

 private:
  std::string program_;
  bool is_plain_;
  formats::Numbering<std::string_view> regions_;
  formats::Numbering<std::tuple<std::uint32_t, std::uint32_t, int>> contexts_;
};

}  // namespace landfall::cluster
