#include "formats/otf2/read/definitions/late_names.hpp"

#include "formats/journal/system/environment.hpp"
#include "formats/otf2/read/definitions/text.hpp"
#include "formats/symbols/debug_files.hpp"
#include "formats/symbols/libdw.hpp"

namespace landfall::formats::otf2 {
namespace {

using symbols::Detail;
using WantedModules = std::map<ModuleBuild, BareAddresses>;

/// The least that a debug file must have to add anything to the archive's names.
Detail least_useful_detail(const BareAddresses& addresses) {
  return !addresses.some_lack_a_function  ? Detail::lines
         : addresses.some_have_a_function ? Detail::symbols
                                          : Detail::exports;
}

LateNames::Module read_names(const symbols::DebugFiles& files, const symbols::DebugFile& file,
                             const BareAddresses& addresses) {
  symbols::SourceLines source(
      {.path = file.path, .build_id = file.build_id}, [](const journal::Module&) { return -1; },
      symbols::SourceLines::Wanted::lines, files.find(file.supplement).path);
  LateNames::Module module{.had_debug_information = source.has_debug_information()};
  for (const std::uint64_t offset : addresses.offsets) {
    for (symbols::SourceLine& line : module.lines[offset] = source.at(offset)) {
      line.function = valid_utf8(line.function);
      line.file = valid_utf8(line.file);
    }
  }
  return module;
}

LateNames search_debug_files(const WantedModules& wanted) {
  LateNames names;
  if (symbols::libdw() == nullptr) {
    if (!journal::variable(symbols::debug_files_variable).empty()) {
      names.warnings.emplace_back("Debug files cannot be read, since libdw.so.1 is not installed.");
    }
    return names;
  }
  const symbols::DebugFiles files;
  names.warnings = files.warnings();
  for (const auto& [module, addresses] : wanted) {
    const symbols::DebugFile file = files.find(module.build_id, module.path);
    if (file.detail >= least_useful_detail(addresses)) {
      names.modules[module] = read_names(files, file, addresses);
    }
    if (file.detail < Detail::symbols && addresses.some_lack_a_function) {
      if (std::string miss = files.explain_miss(module.build_id, module.path); !miss.empty()) {
        names.warnings.push_back(std::move(miss));
      }
    }
  }
  return names;
}

void warn_of_lost_files(const WantedModules& wanted, LateNames& names) {
  constexpr std::size_t most_named = 3;
  std::string files;
  std::size_t count = 0;
  for (const auto& [module, addresses] : wanted) {
    if (addresses.file_was_lost && !names.modules.contains(module)) {
      files += ++count > most_named ? "" : (count > 1 ? ", " : "") + module.path;
    }
  }
  if (count > most_named) {
    files += " and " + std::to_string(count - most_named) + " more";
  }
  if (count > 0) {
    names.warnings.push_back("Code in " + files +
                             " is shown without names, because the file that ran was not found. "
                             "It may have been replaced or removed, or be on another host.");
  }
}

}  // namespace

LateNames find_late_names(const WantedModules& wanted, const shards::Exchange& exchange) {
  if (wanted.empty()) {
    return {};
  }
  LateNames names =
      exchange.from_first(exchange.is_first() ? search_debug_files(wanted) : LateNames());
  warn_of_lost_files(wanted, names);
  for (std::string& warning : names.warnings) {
    warning = valid_utf8(warning);
  }
  return names;
}

}  // namespace landfall::formats::otf2
