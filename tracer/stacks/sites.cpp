#include "tracer/stacks/sites.hpp"

#include <algorithm>
#include <array>
#include <thread>

#include "formats/numbering.hpp"
#include "formats/otf2/names.hpp"
#include "tracer/clock.hpp"
#include "tracer/stacks/module_files.hpp"

namespace landfall::tracer {
namespace {

namespace journal = formats::journal;
using formats::find_or_define;

struct Bound {
  std::size_t entries;  ///< Frames and sites.
  std::size_t outer_frames;
};

/// An entry costs some 700 bytes by the end of the conversion, and the tracer aims to add at most
/// 32 MB to a rank. Once paths have no outer frames, the size of the code limits the number of
/// sites.
constexpr std::array bounds{Bound{28'000, 5}, Bound{35'000, 0}};

}  // namespace

Sites::Sites(journal::DefinitionsWriter& definitions, std::uint32_t depth)
    : definitions_(definitions), depth_(depth), began_ns_(read_ns(CLOCK_MONOTONIC)) {
  definitions_.add(journal::CallDepth{depth});
  if (depth > 1 && !python_.version().empty() && !python_.is_readable()) {
    warn("python", "The frames of this Python " + python_.version() +
                       " cannot be read, so call paths have the interpreter's native frames "
                       "instead. Landfall reads the standard builds of " +
                       Python::readable_versions() + '.');
  }
}

void Sites::list_modules_if_changed() {
  if (const std::uint64_t changes = count_module_changes(); changes != module_changes_) {
    std::vector<LoadedModule> modules = loaded_modules();
    const std::lock_guard lock(mutex_);
    if (changes > module_changes_) {
      loaded_ = LoadedCode(std::move(modules));
      numbers_of_loaded_.clear();
      module_changes_ = changes;
    }
  }
}

Sites::Defined Sites::define(const char* function, Caller caller) {
  list_modules_if_changed();
  const std::lock_guard lock(mutex_);
  keep_within_bounds();
  return define_path(function,
                     read_call_path(caller, outer_frames_left_, loaded_, python_, interpreter_));
}

std::optional<Sites::Defined> Sites::define_file_call(const char* function, Caller caller) {
  constexpr std::size_t most_entries = 8000;
  constexpr std::int64_t free_ns = 100'000'000;
  constexpr std::int64_t run_time_per_cost = 100;
  // Enough frames to notice a signal handler, however small the call depth is.
  constexpr std::size_t least_frames = 24;
  // Do not block on the mutex. With an older libgcc its holder may be waiting for the loader's
  // lock, which this thread may hold.
  constexpr int most_tries = 100'000;

  const std::int64_t began_ns = read_ns(CLOCK_MONOTONIC);
  list_modules_if_changed();
  std::unique_lock lock(mutex_, std::try_to_lock);
  for (int tries = 0; !lock && tries < most_tries && !lock.try_lock(); ++tries) {
    std::this_thread::yield();
  }
  if (!lock || entries_of_file_calls_ >= most_entries ||
      spent_on_file_calls_ns_ > free_ns + (began_ns - began_ns_) / run_time_per_cost) {
    return std::nullopt;
  }
  const std::int64_t cpu_ns = read_ns(CLOCK_THREAD_CPUTIME_ID);
  CallPath path = read_call_path(caller, std::max(outer_frames_left_, least_frames), loaded_,
                                 python_, interpreter_);
  path.is_cut = path.is_cut || path.outer.size() > outer_frames_left_;
  path.outer.resize(std::min(path.outer.size(), outer_frames_left_));
  const std::size_t entries = frames_.size() + sites_.size();
  Defined defined = path.may_be_in_handler ? Defined{without_path(function), std::move(path.marks)}
                                           : define_path(function, std::move(path));
  entries_of_file_calls_ += frames_.size() + sites_.size() - entries;
  spent_on_file_calls_ns_ += read_ns(CLOCK_THREAD_CPUTIME_ID) - cpu_ns;
  return defined;
}

std::uint32_t Sites::known_without_path(const char* function) {
  const std::lock_guard lock(without_path_mutex_);
  const auto known = sites_without_path_.find({function, false});
  return known != sites_without_path_.end() ? known->second : journal::no_number;
}

bool Sites::has_no_path(std::uint32_t site) {
  const std::lock_guard lock(without_path_mutex_);
  return std::ranges::any_of(sites_without_path_, [site](const auto& entry) {
    return entry.second == site && !entry.first.second;
  });
}

std::uint32_t Sites::site_without_path(const char* function, bool is_under_import) {
  const std::lock_guard lock(without_path_mutex_);
  return find_or_define(sites_without_path_, {function, is_under_import}, [&] {
    journal::Site site = journal::Site::of_stack(journal::unrecorded_frames);
    site.function = function;
    if (is_under_import) {
      site.caller = definitions_.add(journal::Frame{
          .kind = journal::Frame::Kind::python,
          .source = definitions_.add(journal::PythonFunction{"import", "<frozen importlib>"})});
    }
    return definitions_.add(site);
  });
}

Sites::Defined Sites::define_path(const char* function, CallPath path) {
  std::uint32_t outer = path.is_cut && depth_ > 1 ? journal::unrecorded_frames : journal::no_number;
  std::ranges::reverse(path.outer);
  for (const CallPath::Frame& frame : path.outer) {
    outer = number_of(frame, outer);
  }
  const Code code = code_before(path.caller);
  const std::uint32_t site = find_or_define(sites_, {function, code, outer}, [&] {
    return definitions_.add(journal::Site{function, code.module, code.offset, outer});
  });
  return {site, std::move(path.marks), path.is_in_python};
}

void Sites::forget_unloaded() {
  const std::vector<LoadedModule> loaded = loaded_modules();
  const std::lock_guard lock(mutex_);
  numbers_of_loaded_.clear();
  std::erase_if(module_numbers_, [&](const auto& entry) {
    const auto& [path, build_id] = entry.first;
    return build_id.empty() && std::ranges::count(loaded, path, &LoadedModule::path) == 0;
  });
}

Sites::Code Sites::code_before(std::uintptr_t return_address) {
  const LoadedModule* module = loaded_.module_at(return_address);
  return {find_or_define(numbers_of_loaded_, module, [&] { return number_of(module); }),
          return_address - 1 - (module != nullptr ? module->bias : 0)};
}

std::uint32_t Sites::number_of(const LoadedModule* module) {
  if (module == nullptr) {
    return number_of(generated_code());
  }
  return find_or_define(module_numbers_, {module->path, module->build_id},
                        [&] { return number_of(file_of_loaded(*module)); });
}

std::uint32_t Sites::number_of(const journal::Module& file) {
  return find_or_define(file_numbers_, file, [&] { return definitions_.add(file); });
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
        find_or_define(python_functions_, function, [&] { return definitions_.add(function); });
    entry.position = *line;
  } else {
    const Code code = code_before(std::get<CallPath::ReturnAddress>(frame));
    entry.source = code.module;
    entry.position = code.offset;
  }
  // A new frame always leads to a new site, and is written together with that.
  return find_or_define(frames_, entry, [&] { return definitions_.add_with_next(entry); });
}

void Sites::keep_within_bounds() {
  for (const Bound bound : bounds) {
    if (frames_.size() + sites_.size() - entries_of_file_calls_ >= bound.entries &&
        outer_frames_left_ > bound.outer_frames) {
      outer_frames_left_ = bound.outer_frames;
      warn("paths",
           "The program has too many distinct call paths to keep, so the later ones were "
           "cut to " +
               (bound.outer_frames > 0 ? std::to_string(bound.outer_frames + 1) + " frames"
                                       : "the immediate caller") +
               ". Times and counts are not affected.");
    }
  }
}

void Sites::warn(const char* topic, const std::string& sentence) {
  definitions_.add(
      journal::Property{formats::otf2::rank_property::warning + std::string(topic), sentence});
}

}  // namespace landfall::tracer
