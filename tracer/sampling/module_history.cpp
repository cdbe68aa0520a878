#include "tracer/sampling/module_history.hpp"

#include <algorithm>
#include <utility>

#include "tracer/clock.hpp"
#include "tracer/stacks/module_files.hpp"
#include "tracer/stacks/unwind_tables.hpp"

namespace landfall::tracer {
namespace {

namespace journal = formats::journal;

constexpr std::size_t most_unloaded = 256;

}  // namespace

void ModuleHistory::refresh() {
  // The loader's lock is never taken under ours: a thread that holds it may call MPI.
  const journal::Tick before = now();
  const std::uint64_t changes = count_module_changes();
  std::unique_lock lock(mutex_);
  if (changes <= changes_) {
    refreshed_at_ = std::max(refreshed_at_, before);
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
      loaded_.push_back({module, refreshed_at_, UINT64_MAX});
    } else {
      loaded_.push_back(std::move(*same));
      earlier.erase(same);
    }
  }
  for (MappedModule& gone : earlier) {
    last_unloading_ = gone.until = before;
    note_unloading(gone.module);
    unloaded_.push_back(std::move(gone));
  }
  while (unloaded_.size() > most_unloaded) {
    unloaded_.pop_front();
  }
  publish_unwind_tables(modules);
  changes_ = changes;
  refreshed_at_ = before;
}

void ModuleHistory::note_file_of(std::uintptr_t bias) {
  const std::lock_guard lock(mutex_);
  for (MappedModule& one : loaded_) {
    if (one.module.bias == bias && one.module.build_id.empty() && !one.file) {
      one.file = file_of_loaded(one.module);
    }
  }
}

std::optional<ModuleHistory::Match> ModuleHistory::module_at(std::uintptr_t address, Tick time) {
  const std::lock_guard lock(mutex_);
  const auto find_in = [&](auto& modules) -> MappedModule* {
    const auto found = std::ranges::find_if(modules, [&](const MappedModule& one) {
      return one.module.contains(address) && one.since <= time && time <= one.until;
    });
    return found != modules.end() ? &*found : nullptr;
  };
  MappedModule* holder = find_in(loaded_);
  holder = holder != nullptr ? holder : find_in(unloaded_);
  if (holder == nullptr) {
    return std::nullopt;
  }
  if (!holder->file) {
    holder->file = holder->until == UINT64_MAX ? file_of_loaded(holder->module)
                                               : file_of_unloaded(holder->module);
  }
  return Match{*holder->file, holder->module.bias, owner_by_name(holder->module)};
}

}  // namespace landfall::tracer
