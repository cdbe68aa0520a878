#include "tracer/host/binding.hpp"

#include <algorithm>

#include "formats/otf2/names.hpp"

namespace landfall::tracer {
namespace {

/// Running counts a tenth as much as waiting, since a healthy rank on a shared machine can wait for
/// a tenth as long as it runs.
constexpr std::uint64_t running_per_wait = 10;
constexpr std::size_t most_bindings = 8;

}  // namespace

Binding::Binding(formats::journal::DefinitionsWriter& definitions) : definitions_(definitions) {
  if (at_start_.read()) {
    seen_.push_back({at_start_});
    record(at_start_);
  }
}

void Binding::record(const CpuSet& cpus) {
  for (const auto& [name, value] : describe_binding(cpus)) {
    definitions_.add(formats::journal::Property{name, value});
  }
}

void Binding::note(std::uint64_t running_ns, std::uint64_t run_queue_ns) {
  const std::unique_lock lock(mutex_, std::try_to_lock);
  if (!lock || seen_.empty() || !scratch_.read()) {
    return;
  }
  auto current = std::ranges::find(seen_, scratch_, &Seen::cpus);
  if (current == seen_.end()) {
    if (seen_.size() == most_bindings) {
      seen_.erase(std::ranges::min_element(seen_.begin() + 1, seen_.end(), {}, &Seen::weight));
    }
    current = seen_.insert(seen_.end(), {scratch_});
  }
  current->weight += run_queue_ns + running_ns / running_per_wait;
  // The margin keeps two bindings that take turns from filling the journal.
  if (current->weight > seen_.front().weight + seen_.front().weight / 4) {
    std::iter_swap(current, seen_.begin());
    definitions_.add(
        formats::journal::Property{formats::otf2::rank_property::cpus_at_start, at_start_.text()});
    record(scratch_);
  }
}

}  // namespace landfall::tracer
