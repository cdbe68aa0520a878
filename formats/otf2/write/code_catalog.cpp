#include "formats/otf2/write/code_catalog.hpp"

#include <algorithm>
#include <filesystem>

#include "formats/numbering.hpp"

namespace landfall::formats::otf2::write {
namespace {

using Numbers = std::vector<std::uint32_t>;

}  // namespace

std::uint32_t CodeCatalog::number_of(const journal::Module& module) {
  // Each host may have its own copy, in another folder and with another date.
  const journal::Module copied{.path = std::filesystem::path(module.path).filename(),
                               .build_id = module.build_id};
  journal::Module dated = module;
  dated.inode = module.size != 0 ? 0 : module.inode;
  return find_or_define(modules_, module.build_id.empty() ? dated : copied,
                        [&] { return append_definition(code_.modules, module); });
}

Numbers CodeCatalog::merge(const journal::Code& other) {
  code_.depth = std::max(code_.depth, other.depth);
  Numbers modules;
  for (const journal::Module& module : other.modules) {
    modules.push_back(number_of(module));
  }
  Numbers python_functions;
  for (const journal::PythonFunction& function : other.python_functions) {
    python_functions.push_back(find_or_define(python_functions_, function, [&] {
      return append_definition(code_.python_functions, function);
    }));
  }
  Numbers frames;
  const auto renumbered = [&](std::uint32_t caller) {
    return journal::is_frame(caller) ? frames[caller] : caller;
  };
  for (journal::Frame frame : other.frames) {
    frame.caller = renumbered(frame.caller);
    frame.source = (frame.is_python() ? python_functions : modules)[frame.source];
    frames.push_back(
        find_or_define(frames_, frame, [&] { return append_definition(code_.frames, frame); }));
  }
  Numbers sites;
  for (journal::Site site : other.sites) {
    site.caller = renumbered(site.caller);
    site.module = site.is_stack() ? site.module : modules[site.module];
    sites.push_back(
        find_or_define(sites_, site, [&] { return append_definition(code_.sites, site); }));
  }
  return sites;
}

}  // namespace landfall::formats::otf2::write
