#include "tracer/sampling/sampled_code.hpp"

#include <algorithm>

#include "tracer/clock.hpp"
#include "tracer/stacks/module_files.hpp"

namespace landfall::tracer {
namespace {

namespace journal = formats::journal;

/// This many take 3 MB. Later ones get no site, but a program's hot addresses come up early.
constexpr std::size_t most_addresses = 65'536;
constexpr std::size_t most_unloaded = 256;

}  // namespace

void SampledCode::look_at_modules() {
  // The loader's lock is never taken under ours: a thread that holds it may call MPI.
  const journal::Tick before = now();
  const std::uint64_t changes = count_module_changes();
  std::unique_lock lock(mutex_);
  if (changes <= changes_) {
    looked_at_ = std::max(looked_at_, before);
    return;
  }
  lock.unlock();
  const std::vector<LoadedModule> modules = loaded_modules();
  lock.lock();
  if (changes <= changes_) {
    return;
  }
  std::vector<MappedModule> earlier = std::exchange(loaded_, {});
  for (const LoadedModule& module : modules) {
    const auto same = std::ranges::find_if(earlier, [&](const MappedModule& known) {
      return known.module.begin == module.begin && known.module.path == module.path &&
             known.module.build_id == module.build_id;
    });
    if (same == earlier.end()) {
      loaded_.push_back({module, module.is_tracer(), looked_at_, UINT64_MAX});
    } else {
      loaded_.push_back(std::move(*same));
      earlier.erase(same);
    }
  }
  for (MappedModule& gone : earlier) {
    gone.until = before;
    note_unloading(gone.module);
    unloaded_.push_back(std::move(gone));
  }
  for (; unloaded_.size() > most_unloaded; unloaded_.pop_front()) {
    forgotten_until_ = unloaded_.front().until;
  }
  changes_ = changes;
  looked_at_ = before;
}

void SampledCode::note_file_of(std::uintptr_t bias) {
  const std::lock_guard lock(mutex_);
  for (MappedModule& one : loaded_) {
    if (one.module.bias == bias && one.module.build_id.empty() && !one.file) {
      one.file = file_of_loaded(one.module);
    }
  }
}

void SampledCode::identify(journal::Sample& sample, std::uintptr_t address) {
  const std::lock_guard lock(mutex_);
  const auto find_in = [&](auto& modules) -> MappedModule* {
    const auto found = std::ranges::find_if(modules, [&](const MappedModule& one) {
      return one.module.contains(address) && one.since <= sample.time && sample.time <= one.until;
    });
    return found != modules.end() ? &*found : nullptr;
  };
  MappedModule* home = find_in(loaded_);
  home = home != nullptr ? home : find_in(unloaded_);
  if (home == nullptr) {
    if (sample.time > forgotten_until_) {
      // Generated code is all one site, since its addresses mean nothing after the process ends.
      if (generated_code_ == journal::Sample::no_site) {
        generated_code_ = sites_.define_code(generated_code(), 0);
      }
      sample.site = generated_code_;
    }
  } else if (home->is_tracer) {
    sample.activity = journal::Activity::tracer;
  } else if (const auto known = home->sites.find(address); known != home->sites.end()) {
    sample.site = known->second;
  } else if (addresses_ < most_addresses) {
    ++addresses_;
    if (!home->file) {
      home->file =
          home->until == UINT64_MAX ? file_of_loaded(home->module) : file_of_unloaded(home->module);
    }
    sample.site = home->sites[address] =
        sites_.define_code(*home->file, address - home->module.bias);
  }
}

}  // namespace landfall::tracer
