#include "formats/otf2/write/calling_contexts.hpp"

#include <algorithm>
#include <array>
#include <cctype>
#include <charconv>
#include <filesystem>

#include "formats/otf2/names.hpp"
#include "formats/otf2/write/definition_writer.hpp"
#include "formats/otf2/write/source_lines.hpp"

namespace landfall::formats::otf2::write {
namespace {

constexpr std::uint32_t no_name = 0;
/// A tool's wrapper calls MPI itself or through a helper or two.
constexpr std::size_t most_wrapper_frames = 4;

/// "mpi_send" for MPI_Send and for what Fortran and other tools call it: PMPI_Send, mpi_send_f08_.
std::string plain_mpi_name(std::string name) {
  std::ranges::transform(name, name.begin(), [](unsigned char letter) {
    return static_cast<char>(std::tolower(letter));
  });
  name.erase(0, name.starts_with("pmpi_") ? 1 : 0);
  name.erase(name.find_last_not_of('_') + 1);
  name.erase(std::min(name.find("_f08"), name.size()));
  return name;
}

std::string module_and_offset(const std::string& module, std::uint64_t offset) {
  std::array<char, 16> digits{};
  char* end = std::to_chars(digits.data(), digits.data() + digits.size(), offset, 16).ptr;
  return std::filesystem::path(module).filename().string() + "+0x" +
         std::string(digits.data(), end);
}

}  // namespace

CallingContexts::CallingContexts(const journal::Code& code,
                                 const journal::OpenMapped& open_mapped) {
  names_("");
  const Lookup lookup = look_up(code, open_mapped);
  for (const journal::Site& site : code.sites) {
    of_sites_.push_back(context_of(path_of(site, code, lookup)));
  }
}

std::string CallingContexts::warning() const {
  constexpr std::size_t most_named = 3;
  std::string files;
  std::size_t count = 0;
  for (const std::string& file : lost_files_) {
    files += ++count > most_named ? "" : (count > 1 ? ", " : "") + file;
  }
  if (count > most_named) {
    files += " and " + std::to_string(count - most_named) + " more";
  }
  return count == 0 ? ""
                    : "Code in " + files +
                          " is shown without names, because the file that ran was not found. It "
                          "may have been replaced or removed, or be on another host.";
}

CallingContexts::Lookup CallingContexts::look_up(const journal::Code& code,
                                                 const journal::OpenMapped& open_mapped) {
  Lookup lookup;
  for (const journal::Frame& frame : code.frames) {
    if (!frame.is_python()) {
      lookup[{frame.source, frame.position}];
    }
  }
  for (const journal::Site& site : code.sites) {
    lookup[{site.module, site.offset}];
  }
  // One module is open at a time, since its debug information can be large.
  for (auto entry = lookup.begin(); entry != lookup.end();) {
    const std::uint32_t module = entry->first.first;
    SourceLines source(code.modules[module], open_mapped);
    if (source.lacks_file() && code.modules[module].is_file()) {
      lost_files_.insert(code.modules[module].path);
    }
    for (; entry != lookup.end() && entry->first.first == module; ++entry) {
      auto& [address, frames] = *entry;
      for (const SourceLine& line : source.at(address.second)) {
        frames.push_back({frames.empty() ? Kind::ordinary : Kind::inlined, names_(line.function),
                          names_(line.file), line.line, names_(code.modules[module].path),
                          address.second});
      }
    }
  }
  return lookup;
}

/// From the innermost frame outwards.
std::vector<CallingContexts::Frame> CallingContexts::path_of(const journal::Site& site,
                                                             const journal::Code& code,
                                                             const Lookup& lookup) {
  std::vector<Frame> path;
  const auto add_code = [&](std::uint32_t module, std::uint64_t offset) {
    const std::vector<Frame>& frames = lookup.at({module, offset});
    path.insert(path.end(), frames.rbegin(), frames.rend());
  };
  add_code(site.module, site.offset);
  if (site.function.empty()) {
    return path;
  }
  if (code.depth == 1) {
    return {path.front()};
  }
  std::uint32_t caller = site.caller;
  for (; journal::is_frame(caller); caller = code.frames[caller].caller) {
    const journal::Frame& frame = code.frames[caller];
    if (frame.is_python()) {
      const journal::PythonFunction& function = code.python_functions[frame.source];
      path.push_back({Kind::python, names_(function.name), names_(function.file),
                      static_cast<std::uint32_t>(frame.position), names_("python")});
    } else {
      add_code(frame.source, frame.position);
    }
  }

  const std::size_t bindings = count_bindings(path, site.function);
  for (std::size_t index = 0; index < bindings; ++index) {
    path[index].kind = Kind::binding;
  }
  if (path.size() > bindings + code.depth || caller == journal::unrecorded_frames) {
    path.resize(std::min(path.size(), bindings + code.depth));
    path.push_back({Kind::cut});
  }
  return path;
}

/// How many of the innermost frames only hand the call on: mpi4py's, those of the C++ binding in
/// MPI's header, and another tool's wrapper of the same function, with whatever that calls.
std::size_t CallingContexts::count_bindings(const std::vector<Frame>& path,
                                            const std::string& function) const {
  const std::string wanted = plain_mpi_name(function);
  std::size_t count = 0;
  for (std::size_t index = 0; index < path.size() && path[index].kind != Kind::python; ++index) {
    const std::string& name = names_[path[index].function];
    const bool is_binding = name.starts_with("MPI::") ||
                            names_[path[index].module].find("/mpi4py/MPI.") != std::string::npos;
    if (is_binding ? index == count
                   : index < count + most_wrapper_frames && plain_mpi_name(name) == wanted) {
      count = index + 1;
    }
  }
  return count;
}

std::uint32_t CallingContexts::context_of(const std::vector<Frame>& path) {
  std::uint32_t context = journal::no_number;
  for (std::size_t index = path.size(); index-- > 0;) {
    Frame frame = path[index];
    if (index > 0 && frame.file != no_name) {
      // A line is one caller, however many copies of its code the compiler has made.
      const std::uint64_t offset = std::exchange(frame.offset, 0);
      frame.offset = offsets_of_lines_.try_emplace(frame, offset).first->second;
    }
    context = contexts_({context, frames_(frame)});
  }
  return context;
}

std::string CallingContexts::region_name(const Frame& frame) const {
  return frame.kind == Kind::cut     ? "(outer frames not recorded)"
         : frame.function != no_name ? names_[frame.function]
                                     : module_and_offset(names_[frame.module], frame.offset);
}

void CallingContexts::write(DefinitionWriter& out, std::uint32_t first_region) const {
  static_assert(journal::no_number == OTF2_UNDEFINED_CALLING_CONTEXT);
  Numbering<std::string> regions;
  Numbering<std::pair<std::uint32_t, std::uint32_t>> lines;
  for (std::uint32_t id = 0; id < contexts_.size(); ++id) {
    const Frame& frame = frames_[contexts_[id].frame];
    const std::string name = region_name(frame);
    const std::uint32_t known_regions = regions.size();
    const std::uint32_t region = first_region + regions(name);
    if (regions.size() > known_regions) {
      out.write_region(region, name, OTF2_REGION_ROLE_FUNCTION, OTF2_PARADIGM_SAMPLING);
    }
    OTF2_SourceCodeLocationRef line = OTF2_UNDEFINED_SOURCE_CODE_LOCATION;
    if (frame.file != no_name) {
      const std::uint32_t known_lines = lines.size();
      line = lines({frame.file, frame.line});
      if (lines.size() > known_lines) {
        out.write(OTF2_GlobalDefWriter_WriteSourceCodeLocation, line, names_[frame.file],
                  frame.line);
      }
    }
    out.write(OTF2_GlobalDefWriter_WriteCallingContext, id, region, line, contexts_[id].parent);

    const auto property = OTF2_GlobalDefWriter_WriteCallingContextProperty;
    const auto write_text = [&](const char* key, const std::string& text) {
      if (!text.empty()) {
        out.write(property, id, key, OTF2_TYPE_STRING, out.string_value(text));
      }
    };
    constexpr std::array kinds{"", frame_kind::inlined, frame_kind::python, frame_kind::binding,
                               frame_kind::cut};
    write_text(site_property::frame_kind, kinds[static_cast<std::size_t>(frame.kind)]);
    write_text(site_property::function, names_[frame.function]);
    if (frame.kind != Kind::cut) {
      write_text(site_property::module, names_[frame.module]);
      out.write(property, id, site_property::offset, OTF2_TYPE_UINT64,
                OTF2_AttributeValue{.uint64 = frame.offset});
    }
  }
}

}  // namespace landfall::formats::otf2::write
