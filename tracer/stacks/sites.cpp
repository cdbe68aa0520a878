#include "tracer/stacks/sites.hpp"

#include <algorithm>
#include <array>

#include "formats/otf2/names.hpp"
#include "tracer/stacks/module_files.hpp"

namespace landfall::tracer {
namespace {

namespace journal = formats::journal;

struct Bound {
  std::size_t entries;  ///< Frames and sites.
  std::size_t outer_frames;
};

/// An entry costs some 700 bytes by the end of the conversion, and a rank has 32 MB. Without outer
/// frames, the size of the code bounds the sites.
constexpr std::array bounds{Bound{28'000, 5}, Bound{35'000, 0}};

/// The number of `key`, which `define` gives it if it is new.
template <class Key, class Define>
std::uint32_t number_in(std::map<Key, std::uint32_t>& numbers, const Key& key, Define define) {
  const auto place = numbers.lower_bound(key);
  return place != numbers.end() && place->first == key
             ? place->second
             : numbers.emplace_hint(place, key, define())->second;
}

}  // namespace

Sites::Sites(journal::DefinitionsWriter& definitions, std::uint32_t depth)
    : definitions_(definitions), depth_(depth) {
  definitions_.add(journal::CallDepth{depth});
  if (depth > 1 && !python_.version().empty() && !python_.is_readable()) {
    warn("python", "The frames of this Python " + python_.version() +
                       " cannot be read, so call paths have the interpreter's native frames "
                       "instead. Landfall reads the standard builds of " +
                       Python::readable_versions() + '.');
  }
}

Sites::Defined Sites::define(const char* function, Caller caller) {
  const std::lock_guard lock(mutex_);
  if (const std::uint64_t changes = count_module_changes(); changes != module_changes_) {
    modules_ = loaded_modules();
    module_changes_ = changes;
  }
  keep_within_bounds();
  CallPath path = read_call_path(caller, outer_frames_left_, modules_, python_, interpreter_);

  std::uint32_t outer = path.is_cut && depth_ > 1 ? journal::unrecorded_frames : journal::no_number;
  std::ranges::reverse(path.outer);
  for (const CallPath::Frame& frame : path.outer) {
    outer = number_of(frame, outer);
  }
  const Code code = code_before(path.caller);
  const std::uint32_t site = number_in(sites_, {function, code, outer}, [&] {
    return definitions_.add(journal::Site{function, code.module, code.offset, outer});
  });
  return {site, std::move(path.marks), path.is_in_python};
}

void Sites::forget_unloaded() {
  const std::lock_guard lock(mutex_);
  const std::vector<LoadedModule> loaded = loaded_modules();
  std::erase_if(module_numbers_, [&](const auto& entry) {
    const auto& [path, build_id] = entry.first;
    return build_id.empty() && std::ranges::count(loaded, path, &LoadedModule::path) == 0;
  });
}

Sites::Code Sites::code_before(std::uintptr_t return_address) {
  const LoadedModule* module = module_containing(modules_, return_address);
  return {number_of(module), return_address - 1 - (module != nullptr ? module->bias : 0)};
}

std::uint32_t Sites::number_of(const LoadedModule* module) {
  if (module == nullptr) {
    return number_of(generated_code());
  }
  return number_in(module_numbers_, {module->path, module->build_id},
                   [&] { return number_of(file_of_loaded(*module)); });
}

std::uint32_t Sites::number_of(const journal::Module& file) {
  return number_in(file_numbers_, file, [&] { return definitions_.add(file); });
}

std::uint32_t Sites::number_of(const CallPath::Frame& frame, std::uint32_t caller) {
  journal::Frame entry{.caller = caller};
  if (const auto* in_python = std::get_if<Python::Frame>(&frame)) {
    const std::optional<std::uint32_t> line = python_.line_of(*in_python);
    if (!line) {
      return caller;
    }
    const journal::PythonFunction function{python_.name_of(in_python->code),
                                           python_.file_of(in_python->code)};
    entry.kind = journal::Frame::Kind::python;
    entry.source =
        number_in(python_functions_, function, [&] { return definitions_.add(function); });
    entry.position = *line;
  } else {
    const Code code = code_before(std::get<CallPath::ReturnAddress>(frame));
    entry.source = code.module;
    entry.position = code.offset;
  }
  return number_in(frames_, entry, [&] { return definitions_.add(entry); });
}

void Sites::keep_within_bounds() {
  for (const Bound bound : bounds) {
    if (frames_.size() + sites_.size() >= bound.entries &&
        outer_frames_left_ > bound.outer_frames) {
      outer_frames_left_ = bound.outer_frames;
      warn("paths",
           "The program has too many distinct call paths to keep, so the later ones were "
           "cut to " +
               (bound.outer_frames > 0 ? std::to_string(bound.outer_frames + 1) + " frames"
                                       : "the immediate caller") +
               ". A smaller --call-depth cuts all of them alike.");
    }
  }
}

void Sites::warn(const char* topic, const std::string& sentence) {
  definitions_.add(
      journal::Property{formats::otf2::rank_property::warning + std::string(topic), sentence});
}

}  // namespace landfall::tracer
