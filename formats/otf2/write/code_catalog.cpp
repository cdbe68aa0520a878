#include "formats/otf2/write/code_catalog.hpp"

#include <algorithm>
#include <filesystem>

namespace landfall::formats::otf2::write {
namespace {

using Numbers = std::vector<std::uint32_t>;

/// Appends `entry` to `entries` unless its key has a number already.
template <class Entry>
std::uint32_t intern(const Entry& key, const Entry& entry, std::map<Entry, std::uint32_t>& numbers,
                     std::vector<Entry>& entries) {
  const auto [known, is_new] = numbers.try_emplace(key, entries.size());
  if (is_new) {
    entries.push_back(entry);
  }
  return known->second;
}

}  // namespace

std::uint32_t CodeCatalog::number_of(const journal::Module& module) {
  // Each host may have its own copy, in another folder and with another date.
  const journal::Module copied{.path = std::filesystem::path(module.path).filename(),
                               .build_id = module.build_id};
  journal::Module dated = module;
  dated.inode = module.size != 0 ? 0 : module.inode;
  return intern(module.build_id.empty() ? dated : copied, module, modules_, code_.modules);
}

Numbers CodeCatalog::merge(const journal::Code& other) {
  code_.depth = std::max(code_.depth, other.depth);
  Numbers modules;
  for (const journal::Module& module : other.modules) {
    modules.push_back(number_of(module));
  }
  Numbers python_functions;
  for (const journal::PythonFunction& function : other.python_functions) {
    python_functions.push_back(
        intern(function, function, python_functions_, code_.python_functions));
  }
  Numbers frames;
  const auto renumbered = [&](std::uint32_t caller) {
    return journal::is_frame(caller) ? frames[caller] : caller;
  };
  for (journal::Frame frame : other.frames) {
    frame.caller = renumbered(frame.caller);
    frame.source = (frame.is_python() ? python_functions : modules)[frame.source];
    frames.push_back(intern(frame, frame, frames_, code_.frames));
  }
  Numbers sites;
  for (journal::Site site : other.sites) {
    site.caller = renumbered(site.caller);
    site.module = site.is_stack() ? site.module : modules[site.module];
    sites.push_back(intern(site, site, sites_, code_.sites));
  }
  return sites;
}

}  // namespace landfall::formats::otf2::write
