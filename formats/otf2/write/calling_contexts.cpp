#include "formats/otf2/write/calling_contexts.hpp"

#include <algorithm>
#include <array>
#include <charconv>
#include <filesystem>
#include <iterator>

#include "formats/otf2/bindings.hpp"
#include "formats/otf2/names.hpp"
#include "formats/otf2/write/definition_writer.hpp"
#include "formats/symbols/build_id.hpp"
#include "formats/symbols/source_lines.hpp"
#include "model/code_kinds.hpp"
#include "model/file_calls.hpp"

namespace landfall::formats::otf2::write {
namespace {

constexpr std::uint32_t no_name = 0;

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
    of_sites_.push_back(context_of(path_of(site, code, lookup), site.is_stack()));
    if (!site.function.empty() && !site.is_stack() && code.depth > 1 &&
        !model::file_operation_of(site.function) &&
        frames_[contexts_[of_sites_.back()].frame].build_id != no_name) {
      calls_from_bare_code_.try_emplace(of_sites_.back(), site.function);
    }
  }
}

std::vector<model::Site> CallingContexts::frames_of(std::uint32_t context) const {
  using enum model::SiteKind;
  constexpr std::array kinds{native, inlined, python, binding, cut};
  std::vector<model::Site> frames;
  for (; context != journal::no_number; context = contexts_[context].parent) {
    const Frame& frame = frames_[contexts_[context].frame];
    frames.push_back({names_[frame.function], names_[frame.file], frame.line, names_[frame.module],
                      frame.offset, kinds.at(static_cast<std::size_t>(frame.kind))});
  }
  std::ranges::reverse(frames);
  return frames;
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
    if (!site.is_stack()) {
      lookup[{site.module, site.offset}];
    }
  }
  // One module is open at a time, since its debug information can be large.
  for (auto entry = lookup.begin(); entry != lookup.end();) {
    const std::uint32_t module = entry->first.first;
    const auto end = lookup.lower_bound({module + 1, 0});
    look_up_in(code.modules[module], open_mapped, entry, end);
    entry = end;
  }
  return lookup;
}

void CallingContexts::look_up_in(const journal::Module& module,
                                 const journal::OpenMapped& open_mapped, Lookup::iterator begin,
                                 Lookup::iterator end) {
  // Users do not need the C library's source lines, and decompressing them would add 50 ms to every
  // job.
  using enum symbols::SourceLines::Wanted;
  const bool is_system = model::kind_of_code({.module = module.path}) == model::CodeKind::system;
  symbols::SourceLines source(module, open_mapped, is_system ? functions_only : lines);
  bool needs_no_more = is_system;
  for (auto entry = begin; entry != end; ++entry) {
    auto& [address, frames] = *entry;
    for (const symbols::SourceLine& line : source.at(address.second)) {
      frames.push_back({frames.empty() ? Kind::ordinary : Kind::inlined, names_(line.function),
                        names_(line.file), line.line, names_(module.path), address.second});
      needs_no_more = needs_no_more && !line.function.empty();
    }
  }

  const std::uint32_t build_id = names_(symbols::build_id_in_hex(module.build_id));
  const std::uint32_t searched =
      names_(source.lacks_file() && module.is_file() ? searched::no_file
             : source.has_debug_information()        ? searched::debug_information
                                                     : "");
  for (auto entry = begin; entry != end && !needs_no_more; ++entry) {
    if (std::vector<Frame>& frames = entry->second;
        frames.size() == 1 && frames.front().file == no_name) {
      frames.front().build_id = build_id;
      frames.front().searched = searched;
    }
  }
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
  if (!site.is_stack()) {
    add_code(site.module, site.offset);
    if (site.function.empty()) {
      return path;
    }
    if (code.depth == 1) {
      return {path.front()};
    }
  }
  std::uint32_t caller = site.caller;
  for (; journal::is_frame(caller); caller = code.frames[caller].caller) {
    const journal::Frame& frame = code.frames[caller];
    if (frame.is_python()) {
      const journal::PythonFunction& function = code.python_functions[frame.source];
      path.push_back({Kind::python, names_(function.name), names_(function.file),
                      static_cast<std::uint32_t>(frame.position), names_("python")});
    } else if (frame.kind == journal::Frame::Kind::whole_function) {
      path.push_back(lookup.at({frame.source, frame.position}).front());
      path.back().file = no_name;
      path.back().line = 0;
    } else {
      add_code(frame.source, frame.position);
    }
  }
  if (site.is_stack()) {
    if (caller == journal::unrecorded_frames) {
      path.push_back({Kind::cut});
    }
    return path;
  }

  const std::size_t bindings =
      model::file_operation_of(site.function) ? 0 : count_bindings(path, site.function);
  for (std::size_t index = 0; index < bindings; ++index) {
    path[index].kind = Kind::binding;
  }
  if (path.size() > bindings + code.depth || caller == journal::unrecorded_frames) {
    path.resize(std::min(path.size(), bindings + code.depth));
    path.push_back({Kind::cut});
  }
  return path;
}

std::size_t CallingContexts::count_bindings(const std::vector<Frame>& path,
                                            const std::string& function) const {
  std::vector<FrameNames> native;
  for (std::size_t index = 0; index < path.size() && path[index].kind != Kind::python; ++index) {
    native.push_back({names_[path[index].function], names_[path[index].module]});
  }
  return count_binding_frames(native, function);
}

std::uint32_t CallingContexts::context_of(const std::vector<Frame>& path, bool is_sampled) {
  std::uint32_t context = journal::no_number;
  for (std::size_t depth = 0; depth < path.size(); ++depth) {
    const std::size_t index = path.size() - 1 - depth;
    Frame frame = path[index];
    // A site mostly shares its outer frames with the one before.
    if (index > 0 && depth < last_callers_.size() && last_callers_[depth].first == frame) {
      context = last_callers_[depth].second;
      continue;
    }
    last_callers_.resize(depth);
    if ((index > 0 || is_sampled) && frame.file != no_name) {
      // All copies that the compiler has made of one source line count as one caller.
      const std::uint64_t offset = std::exchange(frame.offset, 0);
      frame.offset = offsets_of_lines_.try_emplace(frame, offset).first->second;
    }
    context = contexts_({context, frames_(frame)});
    if (index > 0) {
      last_callers_.emplace_back(path[index], context);
    }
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
  // Many contexts share a frame, so each frame's region, line and properties are worked out once.
  struct Described {
    std::uint32_t region = 0;
    OTF2_SourceCodeLocationRef line = OTF2_UNDEFINED_SOURCE_CODE_LOCATION;
    std::vector<std::pair<OTF2_StringRef, OTF2_StringRef>> texts;
  };
  const auto describe = [&](const Frame& frame) {
    const std::string name = region_name(frame);
    const std::uint32_t known_regions = regions.size();
    Described described{.region = first_region + regions(name)};
    if (regions.size() > known_regions) {
      out.write_region(described.region, name, OTF2_REGION_ROLE_FUNCTION, OTF2_PARADIGM_SAMPLING);
    }
    if (frame.file != no_name) {
      const std::uint32_t known_lines = lines.size();
      described.line = lines({frame.file, frame.line});
      if (lines.size() > known_lines) {
        out.write(OTF2_GlobalDefWriter_WriteSourceCodeLocation, described.line, names_[frame.file],
                  frame.line);
      }
    }
    const auto add_text = [&](const char* key, const std::string& text) {
      if (!text.empty()) {
        const OTF2_StringRef value = out.string(text);
        described.texts.emplace_back(out.string(key), value);
      }
    };
    constexpr std::array kinds{"", frame_kind::inlined, frame_kind::python, frame_kind::binding,
                               frame_kind::cut};
    add_text(site_property::frame_kind, kinds[static_cast<std::size_t>(frame.kind)]);
    add_text(site_property::function, names_[frame.function]);
    add_text(site_property::build_id, names_[frame.build_id]);
    add_text(site_property::searched, names_[frame.searched]);
    add_text(site_property::module, names_[frame.module]);
    return described;
  };
  std::vector<Described> described;
  std::ranges::transform(frames_.values(), std::back_inserter(described), describe);

  const auto property = OTF2_GlobalDefWriter_WriteCallingContextProperty;
  const OTF2_StringRef offset = out.string(site_property::offset);
  for (std::uint32_t id = 0; id < contexts_.size(); ++id) {
    const auto [parent, frame] = contexts_[id];
    const auto& [region, line, texts] = described[frame];
    out.write(OTF2_GlobalDefWriter_WriteCallingContext, id, region, line, parent);
    for (const auto& [key, text] : texts) {
      out.write(property, id, key, OTF2_TYPE_STRING, OTF2_AttributeValue{.stringRef = text});
    }
    if (const auto call = calls_from_bare_code_.find(id); call != calls_from_bare_code_.end()) {
      out.write(property, id, site_property::call, OTF2_TYPE_STRING,
                out.string_value(call->second));
    }
    if (frames_[frame].kind != Kind::cut) {
      out.write(property, id, offset, OTF2_TYPE_UINT64,
                OTF2_AttributeValue{.uint64 = frames_[frame].offset});
    }
  }
}

}  // namespace landfall::formats::otf2::write
