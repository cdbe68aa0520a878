// Names the addresses that had no source line when their archive was written, from the debug files
// that are at hand now.
#pragma once

#include <cstdint>
#include <map>
#include <set>
#include <string>
#include <vector>

#include "formats/symbols/source_lines.hpp"
#include "shards/exchange.hpp"

namespace landfall::formats::otf2 {

struct ModuleBuild {
  std::string path;
  std::string build_id;  ///< In hex; empty if the archive has none.

  friend auto operator<=>(const ModuleBuild&, const ModuleBuild&) = default;
};

/// The addresses of one module that have no source line.
struct BareAddresses {
  std::set<std::uint64_t> offsets;
  bool some_have_a_function = false;
  bool some_lack_a_function = false;
  bool file_was_lost = false;  ///< The writer did not find the file that ran.
};

struct LateNames {
  struct Module {
    /// By offset, as symbols::SourceLines::at gives them.
    std::map<std::uint64_t, std::vector<symbols::SourceLine>> lines;
    bool had_debug_information = false;
  };

  std::map<ModuleBuild, Module> modules;  ///< Those for which a file was found.
  std::vector<std::string> warnings;
};

/// Collective. Only the first shard looks: hosts differ in their files, and all shards must end up
/// with the same definitions.
LateNames find_late_names(const std::map<ModuleBuild, BareAddresses>& wanted,
                          const shards::Exchange& exchange);

}  // namespace landfall::formats::otf2
